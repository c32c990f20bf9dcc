from phreatic.files.tables import read_table
from phreatic.wells.weekly import screened_weeks

from job import Job

job = Job(snakemake)
readings, sites = read_table(snakemake.input.readings), read_table(snakemake.input.sites)
weekly, decisions = screened_weeks(readings, sites, snakemake.params.screen, snakemake.params.test)
job.save(weekly, snakemake.output.weekly)
job.save(decisions, snakemake.output.decisions)
