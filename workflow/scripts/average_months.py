from phreatic.files.tables import read_table
from phreatic.wells.aquifers import in_aquifer
from phreatic.wells.hindsight.chain import screen_with_hindsight
from phreatic.wells.observations import Wells
from phreatic.wells.resample import monthly_means

from job import Job

job, params = Job(snakemake), snakemake.params
wells = Wells(read_table(snakemake.input.sites), read_table(snakemake.input.readings))
wells = screen_with_hindsight(wells, params.training, params.screen)
job.save(wells.readings, snakemake.output.readings)
wells = in_aquifer(wells, params.aquifer)
job.save(monthly_means(wells.readings, wells.sites), snakemake.output.monthly)
job.save(wells.decisions, snakemake.output.decisions)
