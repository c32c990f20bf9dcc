import xarray as xr

from phreatic.files.netcdf import read_netcdf
from phreatic.forecast.fitting import COLUMNS, fit_models, gather
from phreatic.forecast.panel import Panel
from phreatic.forecast.store import save_weights

from job import Job

job = Job(snakemake)
params, output = snakemake.params, snakemake.output
network = params.network | {"gpus": snakemake.resources.gpu}
fits = dict(fit_models(params.models, Panel(read_netcdf(snakemake.input.record)), params.seed, network))
changes = xr.concat([fit.changes for fit in fits.values()], "model").assign_coords(model=list(fits))
job.save(changes, output.changes)
for fit, path in zip(fits.values(), output.weights, strict=True):
    save_weights(fit.weights, path)
for table in COLUMNS:
    job.save(gather(fits, table), output[table])
