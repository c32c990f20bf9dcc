from phreatic.evaluation.measured_trends import area_trends, well_trends
from phreatic.files.netcdf import open_netcdf, read_netcdf
from phreatic.sources.region import Region

from job import Job

job, given, params = Job(snakemake), snakemake.input, snakemake.params
level_m = read_netcdf(given.monthly).level_m
region = Region.of(read_netcdf(given.region)) if given.region else None
months = open_netcdf(given.months).time.values if given.get("months") else params.months
job.save(area_trends(level_m, region, months, params.max_distance_km), snakemake.output.areas)
if path := snakemake.output.get("wells"):
    job.save(well_trends(level_m), path)
