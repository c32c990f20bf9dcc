from phreatic.files.netcdf import open_netcdf
from phreatic.reconstruct.step1_predictors import Predictors, months_to_estimate

from job import Job

job, params = Job(snakemake), snakemake.params
predictors = Predictors.of(open_netcdf(snakemake.input.predictors))
job.save(
    months_to_estimate(predictors, params.training, params.retrieval, params.changes), snakemake.output[0]
)
