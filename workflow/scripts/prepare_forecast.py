from phreatic.files.netcdf import read_netcdf
from phreatic.files.tables import read_table
from phreatic.forecast.record import prepare_record

from job import Job

job = Job(snakemake)
weather = read_table(snakemake.input.weather) if snakemake.input.weather else None
record, wells, graph = prepare_record(
    read_netcdf(snakemake.input.weekly), weather, **snakemake.params.settings, seed=snakemake.params.seed
)
job.save(record, snakemake.output.record)
job.save(wells, snakemake.output.wells)
job.save(graph, snakemake.output.graph)
