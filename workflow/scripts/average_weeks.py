from phreatic.files.tables import read_table
from phreatic.wells.resample import weekly_means
from phreatic.wells.screen import screen_for_forecasts

from job import Job

job = Job(snakemake)
readings, sites = read_table(snakemake.input.readings), read_table(snakemake.input.sites)
readings, decisions = screen_for_forecasts(readings, sites, snakemake.params.screen)
job.save(weekly_means(readings, sites), snakemake.output.weekly)
job.save(decisions, snakemake.output.decisions)
