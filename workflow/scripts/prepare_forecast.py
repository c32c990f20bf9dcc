from phreatic.files.netcdf import read_netcdf
from phreatic.forecast.step1_prepare import prepare_record
from phreatic.weather.record import Weather
from phreatic.wells.resample import WeeklyMeans

from job import Job

job, given = Job(snakemake), snakemake.input
weekly = WeeklyMeans.of(read_netcdf(given.weekly))
weather = Weather.read(given.weather) if given.weather else None
record = prepare_record(weekly, weather, **snakemake.params.settings, seed=snakemake.params.seed)
record.save(snakemake.output.record)
job.save(record.wells, snakemake.output.wells)
job.save(record.graph, snakemake.output.graph)
