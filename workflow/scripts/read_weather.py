from phreatic.files.tables import read_table
from phreatic.weather.netcdf import weather_fields
from phreatic.weather.read import read_weather
from phreatic.wells.observations import Wells
from phreatic.wells.wetness import doubted, require_rising_with_rain

from job import Job

job, given = Job(snakemake), snakemake.input
sites = read_table(given.sites)
weather = read_weather(given.files, sites, processes=snakemake.threads, **snakemake.params.layout)
if len(doubted(sites)):
    require_rising_with_rain(Wells(sites, read_table(given.readings)), weather)
job.save(weather_fields(weather), snakemake.output.weather)
