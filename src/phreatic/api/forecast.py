"""Weekly forecasts in memory."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.config.forecast import Forecast
from phreatic.forecast.fitting import fit_models
from phreatic.forecast.outlook import outlook
from phreatic.forecast.panel import Panel
from phreatic.forecast.record import prepare_record
from phreatic.forecast.selection import assess, fit_blend, score_table


def forecast_heads(
    weekly: xr.Dataset, weather: pd.DataFrame | None = None, seed: int = 0, **settings: Any
) -> dict[str, pd.DataFrame]:
    """The blend's `forecast` and `hindcast`, every model's `scores`, and the fate of the `wells`."""
    chosen = Forecast(**settings)
    record, wells, _ = prepare_record(weekly, weather, **chosen.record_settings, seed=seed)
    panel = Panel(record)
    fits = dict(fit_models(chosen.candidates, panel, seed, chosen.network.model_dump()))
    changes = {name: fit.changes["hindcast"].values for name, fit in fits.items()}
    blend, changes["blend"] = fit_blend(panel, changes)
    assessed = {name: assess(panel, change) for name, change in changes.items()}
    return {
        "forecast": outlook(blend, panel, np.array([fit.changes["latest"] for fit in fits.values()])),
        "hindcast": assessed["blend"][0].rows(),
        "scores": score_table({name: scores for name, (_, scores) in assessed.items()}, blend),
        "wells": wells,
    }
