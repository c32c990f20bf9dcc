from phreatic.files.netcdf import open_netcdf
from phreatic.reconstruct.predictors import months_to_estimate

from job import Job

job = Job(snakemake)
predictors = open_netcdf(snakemake.input.predictors)
months = months_to_estimate(predictors, snakemake.params.training, snakemake.params.retrieval)
job.save(months, snakemake.output[0])
