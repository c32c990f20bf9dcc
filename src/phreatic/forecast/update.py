"""A new forecast from saved models."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.forecast.forecaster import Weights
from phreatic.forecast.models import make_model
from phreatic.forecast.outlook import latest_origins, outlook
from phreatic.forecast.panel import Panel


def update_forecast(record: xr.Dataset, load: Callable[[str], Weights]) -> pd.DataFrame:
    """`load` gives a model's weights by its name. The record may have gained weeks and wells."""
    blend = load("blend")
    panel = Panel(record.assign_attrs(horizon=blend["weights"].shape[1], lags=blend["lags"].item()))
    changes = [
        make_model(name).forecast(load(name), panel, latest_origins(panel)) for name in blend["models"]
    ]
    return outlook(blend, panel, np.array(changes))
