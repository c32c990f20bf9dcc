from phreatic.files.netcdf import read_netcdf
from phreatic.sources.grace import read_grace
from phreatic.sources.manifest import data_files

from job import Job

job = Job(snakemake)
files, grid = data_files(snakemake.input.files), read_netcdf(snakemake.input.grid)
job.save(read_grace(files, grid, snakemake.params.unit), snakemake.output[0])
