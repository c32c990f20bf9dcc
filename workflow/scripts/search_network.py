from network_job import open_trainer

from phreatic.reconstruct.networks.search import search_grid

from job import Job

job = Job(snakemake)
label = f"search for {snakemake.wildcards.model} ({snakemake.wildcards.interpolation})"
table = search_grid(open_trainer(snakemake), snakemake.params.candidates, snakemake.params.pixels, label)
job.save(table, snakemake.output[0])
