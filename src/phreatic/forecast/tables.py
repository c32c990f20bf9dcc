"""Forecasts as rows."""

import numpy as np
import pandas as pd


def forecast_rows(
    wells: np.ndarray, well: np.ndarray, origin: pd.DatetimeIndex, horizon: int, **columns: np.ndarray
) -> pd.DataFrame:
    """A row for each forecast and horizon. `well` is each forecast's position in `wells`, and the `columns`
    broadcast to (forecast, horizon).
    """
    origins, horizons = origin.repeat(horizon), np.tile(np.arange(1, horizon + 1), len(well))
    keys = {
        "well_id": pd.Categorical.from_codes(well.repeat(horizon), wells),
        "origin": origins,
        "date": origins + (7 * horizons).astype("m8[D]"),
        "horizon": horizons,
    }
    shape = len(well), horizon
    return pd.DataFrame(keys | {name: np.broadcast_to(x, shape).ravel() for name, x in columns.items()})
