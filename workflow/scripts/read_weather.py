from phreatic.files.tables import read_table
from phreatic.weather.legacy import as_rows
from phreatic.weather.netcdf import weather_fields
from phreatic.weather.read import read_weather

from job import Job

job, given = Job(snakemake), snakemake.input
weather = read_weather(
    given.files, read_table(given.sites), processes=snakemake.threads, **snakemake.params.layout
)
job.save(weather_fields(weather), snakemake.output.weather)
job.save(as_rows(weather), snakemake.output.rows)
