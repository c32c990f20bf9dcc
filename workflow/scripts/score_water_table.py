from phreatic.water_table.chain import score_water_table
from phreatic.water_table.step1_networks import Survey

from job import Job

job, params = Job(snakemake), snakemake.params
scores, hidden = score_water_table(Survey.load(snakemake.input.survey), params.confined, params.seed)
job.save(scores, snakemake.output.scores)
job.save(hidden, snakemake.output.hidden)
