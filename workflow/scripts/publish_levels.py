import pandas as pd

from phreatic.files.tables import read_table
from phreatic.reconstruct.step6_fit import ReconstructionModel
from phreatic.reconstruct.step7_publish import publish

from job import Job

job, given = Job(snakemake), snakemake.input
other_trends = pd.concat(map(read_table, given.trends))
for name, result in (
    publish(ReconstructionModel.load(given.model), snakemake.params.changes, other_trends)._asdict().items()
):
    job.save(result, snakemake.output[name])
