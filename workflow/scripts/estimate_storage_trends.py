from phreatic.evaluation.areas import area_weights_km2
from phreatic.evaluation.trends import storage_trends
from phreatic.evaluation.volumes import storage_series
from phreatic.files.netcdf import open_netcdf, read_netcdf

from job import Job

job = Job(snakemake)
storage = open_netcdf(snakemake.input.storage)
weights_km2 = area_weights_km2(read_netcdf(snakemake.input.region))
maps, table = storage_trends(storage, weights_km2)
job.save(maps, snakemake.output.maps)
job.save(table, snakemake.output.table)
job.save(storage_series(storage, weights_km2), snakemake.output.series)
