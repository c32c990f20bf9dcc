"""How well each method fills months that were observed and then hidden from it."""

import numpy as np
import pandas as pd

from phreatic.storage.gapfill import fill_gaps
from phreatic.storage.variables import Storage

METHODS = ("seasonal_spline", "cubic_spline", "linear")  # the last is the baseline
GAP_MONTHS = (1, 2, 11)  # GRACE's own gaps
MAX_TRIALS = 20
MAX_PIXELS = 200
COLUMNS = ["method", "gap_months", "trials", "pixels", "rmse_mm", "mae_mm", "region_rmse_mm", "selected"]


def score_gap_filling(storage: Storage) -> pd.DataFrame:
    """Errors on gaps hidden one at a time, spread evenly over the record and over the region's pixels."""
    months = storage.sizes["time"]
    observed = storage.tws.where(~storage.tws_filled).values.reshape(months, -1)
    pixels = _spread(np.flatnonzero(np.isfinite(observed).any(axis=0)), MAX_PIXELS)
    observed = observed[:, pixels]
    land = (storage.tws - storage.gws).values.reshape(months, -1)[:, pixels]
    seen = np.isfinite(observed).all(axis=1)
    rows = []
    for length in GAP_MONTHS:
        # With both flanks observed, the hidden gap is exactly `length` months long.
        starts = [
            start
            for start in range(1, months - length)
            if seen[start - 1] and seen[start + length] and seen[start : start + length].any()
        ]
        gaps = [slice(start, start + length) for start in _spread(np.array(starts), MAX_TRIALS)]
        for method in METHODS if gaps else ():
            errors = np.concatenate([_errors(observed, land, gap, method)[seen[gap]] for gap in gaps])
            scores = np.sqrt(np.mean(errors**2)), np.abs(errors).mean(), np.sqrt(np.mean(errors.mean(1) ** 2))
            rows.append((method, length, len(gaps), pixels.size, *scores, method == storage.gapfill))
    return pd.DataFrame(rows, columns=COLUMNS)


def _spread(items: np.ndarray, count: int) -> np.ndarray:
    return items[np.linspace(0, items.size - 1, min(count, items.size)).round().astype(int)]


def _errors(observed: np.ndarray, land: np.ndarray, gap: slice, method: str) -> np.ndarray:
    hidden = observed.copy()
    hidden[gap] = np.nan
    return (fill_gaps(hidden, method, land)[gap] - observed[gap]).astype(float)
