from phreatic.files.netcdf import read_netcdf
from phreatic.storage.balance import water_balance

from job import Job

job = Job(snakemake)
storage, drivers = water_balance(
    read_netcdf(snakemake.input.grid),
    [read_netcdf(path) for path in snakemake.input.grace],
    [read_netcdf(path) for path in snakemake.input.land],
    gapfill=snakemake.params.gapfill,
    smoothing_km=snakemake.params.smoothing_km,
    gain_factors=snakemake.params.gain_factors,
)
job.save(storage, snakemake.output.storage)
job.save(drivers, snakemake.output.drivers)
