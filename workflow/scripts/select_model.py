from stored_plan import load_plan

from phreatic.files.netcdf import read_netcdf
from phreatic.reconstruct.chain import ModelMaps, choose_model
from phreatic.reconstruct.step4_validate import Validated
from phreatic.spacetime.model import SpaceTimeModel

from job import Job

job, given, params = Job(snakemake), snakemake.input, snakemake.params
networks = [
    ModelMaps(*names, read_netcdf(levels).level_anomaly, read_netcdf(fits).level_anomaly)
    for names, levels, fits in zip(params.networks, given.network_levels, given.network_fits, strict=True)
]
validated = [Validated.load(path) for path in given.validated]
model = choose_model(
    load_plan(snakemake), SpaceTimeModel.load(given.spacetime), validated, params.eligible, networks
)
model.save(snakemake.output.model)
