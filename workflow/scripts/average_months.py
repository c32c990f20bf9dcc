from phreatic.files.tables import read_table
from phreatic.wells.resample import monthly_means
from phreatic.wells.screen import screen_for_maps

from job import Job

job, params = Job(snakemake), snakemake.params
readings, sites = read_table(snakemake.input.readings), read_table(snakemake.input.sites)
readings, sites, decisions = screen_for_maps(readings, sites, params.training, params.aquifer, params.screen)
job.save(monthly_means(readings, sites), snakemake.output.monthly)
job.save(decisions, snakemake.output.decisions)
