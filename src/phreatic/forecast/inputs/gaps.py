"""Missing weeks: how long they last, and what models see in their place. All arrays are (week, well)."""

import numpy as np
import pandas as pd

STL_PERIOD = 52
STL_YEARS = 5


def weeks_since_reading(head_m: np.ndarray) -> np.ndarray:
    """Zero in a week with a reading; infinite before the first."""
    week = np.arange(len(head_m))[:, None]
    return week - np.maximum.accumulate(np.where(np.isfinite(head_m), week, -np.inf))


def carry_forward(head_m: np.ndarray) -> np.ndarray:
    return pd.DataFrame(head_m).ffill().to_numpy(copy=True)


def impute_with_stl(head_m: np.ndarray) -> np.ndarray:
    """Move the last reading along the season that STL finds in earlier years.

    The season is renewed once a year from the past alone. A well's first two years have none.
    """
    from statsmodels.tsa.seasonal import STL

    filled, gap = carry_forward(head_m), weeks_since_reading(head_m)
    for start in range(2 * STL_PERIOD, len(head_m), STL_PERIOD):
        missing = gap[start : start + STL_PERIOD] > 0
        for well in np.flatnonzero(missing.any(axis=0) & np.isfinite(filled[start - 2 * STL_PERIOD])):
            past = filled[max(start - STL_YEARS * STL_PERIOD, 0) : start, well]
            stl = STL(past[np.isfinite(past)], period=STL_PERIOD, seasonal=13, seasonal_deg=0)
            season = stl.fit().seasonal[-STL_PERIOD:]
            week = np.flatnonzero(missing[:, well])
            last_read = week - gap[start + week, well].astype(int)
            filled[start + week, well] += season[week] - season[last_read % STL_PERIOD]
    return filled
