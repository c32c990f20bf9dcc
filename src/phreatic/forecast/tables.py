"""Forecasts as rows."""

import numpy as np
import pandas as pd

from phreatic.forecast.panel import Panel


def forecast_rows(
    panel: Panel, week: np.ndarray, well: np.ndarray, columns: dict[str, np.ndarray]
) -> pd.DataFrame:
    """One row per origin, well and horizon, from `columns` that broadcast to (forecast, horizon)."""
    shape = len(week), len(panel.horizons)
    origin, horizon = panel.weeks[week.repeat(shape[1])], np.tile(panel.horizons, shape[0])
    keys = {
        "well_id": pd.Categorical.from_codes(well.repeat(shape[1]), panel.wells),
        "origin": origin,
        "date": origin + (7 * horizon).astype("m8[D]"),
        "horizon": horizon,
    }
    return pd.DataFrame(
        keys | {name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()}
    )
