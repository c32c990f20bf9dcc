import geopandas as gpd

from phreatic.sources.usgs import download_wells

from job import Job

job = Job(snakemake)
outline, params = gpd.read_file(snakemake.input[0]).geometry[0], snakemake.params
sites, levels = download_wells(outline, params.period, params.cache, bool(snakemake.resources.refresh))
job.save(sites, snakemake.output.sites)
job.save(levels, snakemake.output.levels)
