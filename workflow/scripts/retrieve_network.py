from functools import reduce
from pathlib import Path

import xarray as xr

from phreatic.files.netcdf import read_netcdf
from phreatic.reconstruct.networks.fitting import NetworkFits
from phreatic.reconstruct.networks.retrieval import retrieve, summarise_training

from job import Job

job = Job(snakemake)
fits = NetworkFits.of(reduce(xr.Dataset.fillna, map(read_netcdf, snakemake.input.parts)))
weights = [path for folder in snakemake.input.weights for path in sorted(Path(folder).glob("*.safetensors"))]
predictors = read_netcdf(snakemake.input.predictors)["value"]
in_training = read_netcdf(snakemake.input.months)["in_reference"]
levels, attention = retrieve(weights, predictors, in_training, snakemake.threads)
job.save(levels, snakemake.output.levels)
job.save(fits.drop_sel(fit="final"), snakemake.output.fits)
job.save(summarise_training(fits, read_netcdf(snakemake.input.fits)["pixels"]), snakemake.output.training)
if attention is not None:
    job.save(attention, snakemake.output.attention)
