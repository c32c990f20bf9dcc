from phreatic.forecast.archive import keep_forecast
from phreatic.forecast.chain import select_forecaster
from phreatic.forecast.inputs.record import ForecastRecord
from phreatic.forecast.step2_fit import ForecastTrials

from job import Job

job, params, output = Job(snakemake), snakemake.params, snakemake.output
trials = [trial for path in snakemake.input.trials for trial in ForecastTrials.load(path).trials]
record = ForecastRecord.load(snakemake.input.record)
fitted = select_forecaster(record, trials, params.settings, params.screen)
fitted.save(output.forecaster)
fitted.ensemble.blend.save(output.blend)
for trial, path in zip(trials, output.hindcasts, strict=True):
    job.save(fitted.hindcasts[trial.name].to_frame(), path)
for table in ("hindcast", "scores", "well_scores", "shap", "losses", "search"):
    job.save(getattr(fitted, table), output[table])
job.save(fitted.latest.table, output.forecast)
keep_forecast(params.archive, fitted.latest.table, record.panel.weekly.read_m.to_pandas(), job.save)
