from stored_plan import load_plan, save_maps

from phreatic.reconstruct.chain import fit_pooled

from job import Job

job = Job(snakemake)
models, spacetime = fit_pooled(load_plan(snakemake))
models.validated.save(snakemake.output.validated)
spacetime.save(snakemake.output.spacetime)
save_maps(job, models.maps, snakemake.params.folder)
