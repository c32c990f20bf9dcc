import pandas as pd
import xarray as xr

from phreatic.evaluation import paper
from phreatic.evaluation.areas import area_masks, area_weights_km2
from phreatic.files.netcdf import open_netcdf, read_netcdf

from job import Job

job = Job(snakemake)
inputs, (methods, models) = snakemake.input, snakemake.params.choices.values()
region, hidden = read_netcdf(inputs.region), open_netcdf(inputs.fits).hidden_month.sel(fit="paper").values
weights_km2, runs = area_weights_km2(region), zip(inputs.estimates, inputs.levels, strict=True)

pixels, series = [], []
for method, field, target in zip(methods, inputs.fields, inputs.targets, strict=True):
    field = open_netcdf(field).level_anomaly.load()
    estimates = {
        paper.CLIMATOLOGY: paper.climatology_maps(open_netcdf(target).level_anomaly.sel(fit="paper"))
    }
    series.append(paper.basin_series(method, paper.WELLS, field, weights_km2))
    for model in models:
        fits, levels = next(runs)
        estimates[model] = open_netcdf(fits).level_anomaly.sel(fit="paper")
        series.append(paper.basin_series(method, model, read_netcdf(levels).level_anomaly, weights_km2))
    pixels.append(paper.score_pixels(estimates, field, hidden).expand_dims(interpolation=[method]))

pixels = xr.concat(pixels, "interpolation")
job.save(pixels, snakemake.output.pixels)
job.save(paper.score_table(pixels, area_masks(region)), snakemake.output.scores)
job.save(paper.comparison_table(pixels), snakemake.output.tests)
job.save(pd.concat(series), snakemake.output.series)
