from phreatic.files.netcdf import read_netcdf
from phreatic.reconstruct.publication import publish

from job import Job

job = Job(snakemake)
results = publish(**{name: read_netcdf(path) for name, path in snakemake.input.items()})
for name, result in results.items():
    job.save(result, snakemake.output[name])
