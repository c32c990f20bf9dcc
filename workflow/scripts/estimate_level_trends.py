import pandas as pd

from phreatic.evaluation.areas import area_weights_km2
from phreatic.evaluation.trends import level_trends, model_trends
from phreatic.files.netcdf import open_netcdf, read_netcdf
from phreatic.files.tables import read_table

from job import Job

job, inputs = Job(snakemake), snakemake.input
filled = open_netcdf(inputs.storage).filled.load()
maps, table = level_trends(open_netcdf(inputs.levels), filled, area_weights_km2(read_netcdf(inputs.region)))
levels_m = (read_netcdf(path).level_anomaly for path in inputs.models)
maps["model_trend"] = model_trends(levels_m, snakemake.params.choices, filled)
job.save(read_netcdf(inputs.maps).assign(maps), snakemake.output.maps)
job.save(pd.concat([read_table(inputs.table), table]), snakemake.output.table)
