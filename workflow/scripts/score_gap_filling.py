from phreatic.files.netcdf import read_netcdf
from phreatic.storage.gap_scores import score_gap_filling
from phreatic.storage.variables import Storage

from job import Job

job = Job(snakemake)
job.save(score_gap_filling(Storage.of(read_netcdf(snakemake.input[0]))), snakemake.output[0])
