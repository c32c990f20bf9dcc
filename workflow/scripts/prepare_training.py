from phreatic.files.netcdf import read_netcdf
from phreatic.files.tables import read_table
from phreatic.reconstruct.plan import prepare_training
from phreatic.sources.region import Region
from phreatic.storage.variables import Drivers
from phreatic.wells.mappable import require_mappable

from job import Job

job, given = Job(snakemake), snakemake.input
region, drivers = Region.of(read_netcdf(given.region)), Drivers.of(read_netcdf(given.drivers))
level_m = read_netcdf(given.monthly).level_m
require_mappable(level_m, read_table(given.sites), region, drivers)
training = prepare_training(region, drivers, level_m, **snakemake.params.settings)
for name, result in training._asdict().items():
    job.save(result, snakemake.output[name])
