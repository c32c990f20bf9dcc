from phreatic.simulate.chain import SimulationPlan, WellFits, join_fits, simulate_wells
from phreatic.simulate.scenario_files import read_scenarios

from job import Job

job, params = Job(snakemake), snakemake.params
network = SimulationPlan.load(snakemake.input.plan).network
model = join_fits(
    network, [WellFits.load(path) for path in snakemake.input.fits], params.outlook_months, params.seed
)
scenarios = read_scenarios(params.scenarios, network.weather, network.sites)
simulate_wells(model, scenarios, snakemake.wildcards.scatteritem).save(snakemake.output.wells)
