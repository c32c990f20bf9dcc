from phreatic.files.netcdf import read_netcdf
from phreatic.sources.gldas import read_land
from phreatic.sources.manifest import data_files

from job import Job

job = Job(snakemake)
land = read_land(data_files(snakemake.input.files), read_netcdf(snakemake.input.grid), snakemake.threads)
job.save(land, snakemake.output[0])
