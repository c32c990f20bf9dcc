from phreatic.files.netcdf import read_netcdf
from phreatic.forecast.saved import saved_forecaster
from phreatic.weather.record import Weather
from phreatic.wells.resample import WeeklyMeans

from job import Job

job, given, params = Job(snakemake), snakemake.input, snakemake.params
weekly = WeeklyMeans.of(read_netcdf(given.weekly))
weather = Weather.read(given.weather) if given.weather else None
fitted = saved_forecaster(params.forecaster, params.released, weekly, weather, params.settings, params.screen)
job.save(fitted.issue(weekly, weather).table, snakemake.output.forecast)
