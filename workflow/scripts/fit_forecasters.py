from phreatic.forecast.inputs.record import ForecastRecord
from phreatic.forecast.models.catalogue import make_methods
from phreatic.forecast.step2_fit import ForecastTrials, fit_methods

from job import Job

job, params = Job(snakemake), snakemake.params
methods = make_methods(params.models, params.network, params.seed, snakemake.resources.gpu)
trials = fit_methods(ForecastRecord.load(snakemake.input.record), methods, params.ablations, params.seed)
ForecastTrials(trials).save(snakemake.output.trials)
for trial, path in zip(trials, snakemake.output.weights, strict=True):
    trial.model.save(path)
