from phreatic.files.tables import read_table
from phreatic.weather.netcdf import weather_fields
from phreatic.weather.read import read_weather

from job import Job

job, given = Job(snakemake), snakemake.input
weather = read_weather(
    given.files, read_table(given.sites), processes=snakemake.threads, **snakemake.params.layout
)
job.save(weather_fields(weather), snakemake.output.weather)
