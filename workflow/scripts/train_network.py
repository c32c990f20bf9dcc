from pathlib import Path

from network_job import open_trainer

from phreatic.files.tables import read_table
from phreatic.reconstruct.networks.fitting import train_fits
from phreatic.reconstruct.networks.search import chosen_settings

from job import Job

job = Job(snakemake)
wildcards, candidates = snakemake.wildcards, snakemake.params.candidates
trainer, weights = open_trainer(snakemake), Path(snakemake.output.weights)

settings = dict.fromkeys(trainer.fits, candidates[0])
if snakemake.input.search:
    settings = chosen_settings(read_table(snakemake.input.search[0]), candidates)
label = f"{wildcards.model} ({wildcards.interpolation})"
fits = train_fits(trainer, settings, weights, label, int(wildcards.part), int(wildcards.parts))
job.save(fits, snakemake.output.fits)
