"""Gross jumps that screening had to let through, since it never looks ahead.

A wrong first reading, or a new datum, would distort a well's mean and its usual change for years.
"""

import logging

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.wells.records import GROSS_M
from phreatic.wells.resample import WeeklyMeans

# A jump is also this many times the well's large weekly changes, so that a karst spring's floods stay.
TIMES_LARGE = 20

log = logging.getLogger(__name__)


def restart_after_jumps(weekly: WeeklyMeans, stop: int) -> tuple[WeeklyMeans, np.ndarray]:
    """Blank each well's weeks before its last gross jump in the first `stop` weeks, and say so by well."""
    head_m = weekly["head_m"].values[:stop]
    change_m = np.abs(head_m - pd.DataFrame(head_m).ffill().shift())
    jumps = change_m > np.fmax(GROSS_M, TIMES_LARGE * change_m.quantile(0.9))
    start = jumps[::-1].idxmax().where(jumps.any(), 0).to_numpy()
    notes = np.full(len(start), "", dtype=object)
    for well in np.flatnonzero(start):
        monday, size_m = weekly.indexes["time"][start[well]], change_m.iloc[start[well], well]
        notes[well] = f"weeks before {monday:%Y-%m-%d} are unused: the level then jumps by {size_m:.0f} m"
        log.warning("Well %s: %s", weekly["well"].values[well], notes[well])
    kept = xr.DataArray(np.arange(weekly.sizes["time"])[:, None] >= start, dims=["time", "well"])
    return WeeklyMeans.of(weekly.where(kept)), notes
