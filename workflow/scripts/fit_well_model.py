from phreatic.files.netcdf import read_netcdf
from phreatic.reconstruct.well_models import reconstruct_from_wells

from job import Job

job = Job(snakemake)
inputs = {name: read_netcdf(path) for name, path in snakemake.input.items()}
results = reconstruct_from_wells(snakemake.wildcards.model, snakemake.params.methods, **inputs)
for index, datasets in enumerate(results.values()):
    for name, dataset in datasets.items():
        job.save(dataset, snakemake.output[name][index])
