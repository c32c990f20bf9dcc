from phreatic.simulate.chain import SimulationPlan, fit_wells

from job import Job

Job(snakemake)
fit_wells(SimulationPlan.load(snakemake.input.plan), snakemake.wildcards.scatteritem).save(
    snakemake.output.fits
)
