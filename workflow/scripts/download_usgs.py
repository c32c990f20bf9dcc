import geopandas as gpd

from phreatic.sources.usgs import download_wells

from job import Job

job = Job(snakemake)
sites, levels = download_wells(gpd.read_file(snakemake.input[0]).geometry[0], snakemake.params.period)
job.save(sites, snakemake.output.sites)
job.save(levels, snakemake.output.levels)
