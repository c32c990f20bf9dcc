from phreatic.files.netcdf import open_netcdf, read_netcdf
from phreatic.reconstruct.paper.comparison import InterpolationRun, ModelRun, compare_as_paper
from phreatic.reconstruct.step3_folds import Fits
from phreatic.sources.region import Region

from job import Job

job, given, (methods, models) = Job(snakemake), snakemake.input, snakemake.params.choices.values()
files = zip(given.estimates, given.levels, strict=True)


def anomaly_m(path, **selection):
    return open_netcdf(path).level_anomaly.sel(selection).load()


def model_runs():  # one model's maps are in memory at a time
    for model, (fits, levels) in zip(models, files, strict=False):
        yield ModelRun(model, anomaly_m(fits, fit="paper"), anomaly_m(levels))


runs = (
    InterpolationRun(method, anomaly_m(field), anomaly_m(target, fit="paper"), model_runs())
    for method, field, target in zip(methods, given.fields, given.targets, strict=True)
)
comparison = compare_as_paper(runs, Fits.of(open_netcdf(given.fits)), Region.of(read_netcdf(given.region)))
for name, result in (
    comparison._replace(trends=comparison.trends.to_dataset(name="model_trend"))._asdict().items()
):
    job.save(result, snakemake.output[name])
