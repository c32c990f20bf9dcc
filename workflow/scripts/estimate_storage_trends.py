from phreatic.evaluation.areas import area_weights_km2
from phreatic.evaluation.trends import storage_trends
from phreatic.evaluation.volumes import storage_series
from phreatic.files.netcdf import open_netcdf, read_netcdf
from phreatic.sources.region import Region
from phreatic.storage.variables import Storage

from job import Job

job = Job(snakemake)
storage = Storage.of(open_netcdf(snakemake.input.storage))
weights_km2 = area_weights_km2(Region.of(read_netcdf(snakemake.input.region)))
maps, table = storage_trends(storage, weights_km2)
job.save(maps, snakemake.output.maps)
job.save(table, snakemake.output.table)
job.save(storage_series(storage, weights_km2), snakemake.output.series)
