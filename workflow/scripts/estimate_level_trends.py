import pandas as pd
import xarray as xr

from phreatic.evaluation.areas import area_weights_km2
from phreatic.evaluation.trends import level_trends, model_trend
from phreatic.files.netcdf import open_netcdf, read_netcdf
from phreatic.files.tables import read_table

from job import Job

job = Job(snakemake)
inputs, choices = snakemake.input, snakemake.params.choices
filled = open_netcdf(inputs.storage).filled.load()
maps, table = level_trends(open_netcdf(inputs.levels), filled, area_weights_km2(read_netcdf(inputs.region)))

labels = pd.MultiIndex.from_product(choices.values(), names=list(choices))
models = xr.concat([model_trend(read_netcdf(path).level_anomaly, filled) for path in inputs.models], "run")
models = models.assign_coords(xr.Coordinates.from_pandas_multiindex(labels, "run")).unstack().sel(choices)
maps["model_trend"] = models.transpose(*choices, ...)

job.save(read_netcdf(inputs.maps).assign(maps), snakemake.output.maps)
job.save(pd.concat([read_table(inputs.table), table]), snakemake.output.table)
