from phreatic.wells.read import read_wells
from phreatic.wells.sites import layer_bounds

from job import Job

job, given = Job(snakemake), snakemake.input
region = layer_bounds(given.region) if given.region else None
wells = read_wells(given.levels, given.sites, region=region, **snakemake.params.layout)
for name, path in snakemake.output.items():
    job.save(getattr(wells, name), path)
