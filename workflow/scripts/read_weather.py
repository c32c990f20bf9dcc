from phreatic.files.tables import read_table
from phreatic.weather.tables import read_weather

from job import Job

job = Job(snakemake)
wells = read_table(snakemake.input.sites)["well_id"]
job.save(read_weather(snakemake.input.tables, wells, **snakemake.params.layout), snakemake.output.weather)
