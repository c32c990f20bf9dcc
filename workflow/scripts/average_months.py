from phreatic.files.tables import read_table
from phreatic.wells.resample import monthly_means

from job import Job

job = Job(snakemake)
readings, sites = read_table(snakemake.input.readings), read_table(snakemake.input.sites)
job.save(monthly_means(readings, sites), snakemake.output.monthly)
job.save(readings[:0].assign(reason="", action="", job=""), snakemake.output.decisions)
