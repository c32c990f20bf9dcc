import pandas as pd
import xarray as xr

from phreatic.files.netcdf import read_netcdf
from phreatic.files.tables import read_table
from phreatic.forecast.outlook import outlook
from phreatic.forecast.panel import Panel
from phreatic.forecast.selection import assess, fit_blend, score_table
from phreatic.forecast.store import save_weights

from job import Job

job = Job(snakemake)
output, panel = snakemake.output, Panel(read_netcdf(snakemake.input.record))
fits = xr.concat([read_netcdf(path) for path in snakemake.input.changes], "model")
changes = dict(zip(fits["model"].values, fits["hindcast"].values, strict=True))
blend, changes["blend"] = fit_blend(panel, {name: changes[name] for name in snakemake.params.candidates})
scores = {}
for name, path in zip(changes, [*output.hindcasts, output.hindcast], strict=True):
    hindcast, scores[name] = assess(panel, changes[name])
    job.save(hindcast.rows(), path)
job.save(hindcast.well_scores(), output.well_scores)
job.save(score_table(scores, blend), output.scores)
job.save(outlook(blend, panel, fits["latest"].sel(model=blend["models"]).values), output.forecast)
save_weights(blend, output.blend)
for table in ("shap", "losses", "search"):
    job.save(pd.concat(map(read_table, snakemake.input[table])).infer_objects(), output[table])
