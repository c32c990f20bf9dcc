from phreatic.wells.read import read_wells

from job import Job

job = Job(snakemake)
sites, readings, decisions = read_wells(snakemake.input.levels, snakemake.input.sites, **snakemake.params.layout)
job.save(sites, snakemake.output.sites)
job.save(readings, snakemake.output.readings)
job.save(decisions, snakemake.output.decisions)
