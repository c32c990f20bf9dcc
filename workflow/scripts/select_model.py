from phreatic.files.netcdf import open_netcdf, read_netcdf
from phreatic.reconstruct.answer import select_answer

from job import Job

job = Job(snakemake)
candidates = snakemake.params.candidates
levels = dict(zip(candidates, map(open_netcdf, snakemake.input.levels), strict=True))
outputs = dict(zip(candidates, map(open_netcdf, snakemake.input.outputs), strict=True))
fits, predictors = read_netcdf(snakemake.input.fits), open_netcdf(snakemake.input.predictors)
answer, validation = select_answer(levels, outputs, fits, predictors)
job.save(answer, snakemake.output.answer)
job.save(validation, snakemake.output.validation)
