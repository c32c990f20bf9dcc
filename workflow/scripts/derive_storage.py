from phreatic.files.netcdf import read_netcdf
from phreatic.sources.gldas import LandModel
from phreatic.sources.grace import Grace
from phreatic.storage.balance import water_balance
from phreatic.storage.stores import read_store

from job import Job

job = Job(snakemake)
grid = read_netcdf(snakemake.input.grid)
lands = [LandModel.of(read_netcdf(path)) for path in snakemake.input.land]
storage, drivers = water_balance(
    grid,
    [Grace.of(read_netcdf(path)) for path in snakemake.input.grace],
    lands,
    {
        name: read_store(path, grid, lands[0], **snakemake.params.layout)
        for name, path in snakemake.params.stores.items()
    },
    gapfill=snakemake.params.gapfill,
    smoothing_km=snakemake.params.smoothing_km,
    gain_factors=snakemake.params.gain_factors,
)
job.save(storage, snakemake.output.storage)
job.save(drivers, snakemake.output.drivers)
