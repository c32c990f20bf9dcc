from stored_plan import load_plan, save_maps

from phreatic.reconstruct.chain import fit_baselines

from job import Job

job = Job(snakemake)
models = fit_baselines(load_plan(snakemake))
models.validated.save(snakemake.output.validated)
save_maps(job, models.maps, snakemake.params.folder)
