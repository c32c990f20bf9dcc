from phreatic.files.tables import read_table
from phreatic.sources.manifest import data_files
from phreatic.weather.rasters import sample_weather

from job import Job

job = Job(snakemake)
weather = sample_weather(
    data_files(snakemake.input.files),
    read_table(snakemake.input.sites),
    snakemake.params.source,
    snakemake.params.lag_days,
    snakemake.threads,
)
job.save(weather, snakemake.output[0])
