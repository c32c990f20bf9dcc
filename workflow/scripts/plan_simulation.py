from stored_wells import load_wells

from phreatic.simulate.chain import plan_simulation
from phreatic.weather.record import Weather

from job import Job

Job(snakemake)
wells, weather = load_wells(snakemake.input), Weather.read(snakemake.input.weather)
plan_simulation(wells, weather, **snakemake.params.settings).save(snakemake.output.plan)
