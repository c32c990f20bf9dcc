from phreatic.simulate.chain import SimulationPlan, WellFits, join_fits, tell
from phreatic.simulate.results import SimulatedWells, result_files

from job import Job

job, given, params = Job(snakemake), snakemake.input, snakemake.params
fits = [WellFits.load(path) for path in given.fits]
model = join_fits(SimulationPlan.load(given.plan).network, fits, params.outlook_months, params.seed)
model.save(snakemake.output.simulator)
tell(model)
files, changes = result_files(
    model, [batch for path in given.wells for batch in SimulatedWells.load(path).batches]
)
for name, result in files.items():
    job.save(result, snakemake.output[name])
for result, path in zip(changes, snakemake.output.changes, strict=True):
    job.save(result, path)
