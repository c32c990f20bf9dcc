from phreatic.files.netcdf import read_netcdf
from phreatic.reconstruct.fits import locate_wells, plan_fits
from phreatic.reconstruct.predictors import build_predictors

from job import Job

job = Job(snakemake)
params, region = snakemake.params, read_netcdf(snakemake.input.region)
predictors = build_predictors(read_netcdf(snakemake.input.drivers), params.predictors, params.training)
wells = locate_wells(read_netcdf(snakemake.input.monthly), region, params.training)
job.save(plan_fits(wells, region, predictors, params.max_distance_km, params.seed), snakemake.output.fits)
job.save(predictors, snakemake.output.predictors)
