from phreatic.files.netcdf import read_netcdf
from phreatic.forecast.store import load_weights
from phreatic.forecast.update import update_forecast

from job import Job

job = Job(snakemake)
folder = snakemake.params.folder
forecast = update_forecast(
    read_netcdf(snakemake.input.record), lambda name: load_weights(f"{folder}/{name}/weights.safetensors")
)
job.save(forecast, snakemake.output.forecast)
