"""The regression baseline, and how much each well varies. Arrays are (time, well), month by month."""

import numpy as np

from phreatic.arrays import mean_over_time
from phreatic.evaluation.climatology import climatology

FULL_RECORD_MONTHS = 24


def regression(level_m: np.ndarray, storage_mm: np.ndarray) -> np.ndarray:
    """Climatology plus each well's own least-squares slope on the departure of storage from its season."""
    seasonal_m = climatology(level_m)
    departure_mm = storage_mm - climatology(np.where(np.isfinite(level_m), storage_mm, np.nan))
    sum_of_squares = np.nansum(np.where(np.isfinite(level_m), departure_mm**2, 0), axis=0)
    # Two readings at nearly the same storage would give any slope: count a tenth of a usual month.
    least = 0.1 * (departure_mm[np.isfinite(level_m).any(axis=1)] ** 2).mean(axis=0) + 1e-6
    slope = np.nansum((level_m - seasonal_m) * departure_mm, axis=0) / np.maximum(sum_of_squares, least)
    return seasonal_m + slope * departure_mm


def spread(level_m: np.ndarray) -> np.ndarray:
    """Each well's standard deviation [m] about its seasonal cycle; a short record borrows from the rest."""
    read = np.isfinite(level_m)
    count = read.sum(axis=0)
    freedom = count - sum(read[month::12].any(axis=0) for month in range(12))
    total_m2 = np.maximum(mean_over_time((level_m - mean_over_time(level_m)) ** 2), 1e-6)
    trust = np.maximum(count - 1, 0) / np.maximum(count, 1)
    # Worth two readings: about 40% of a well's variance is not seasonal.
    prior_m2 = 0.4 * total_m2**trust * np.nanmedian(total_m2) ** (1 - trust)
    own_m = np.sqrt((np.nansum((level_m - climatology(level_m)) ** 2, axis=0) + 2 * prior_m2) / (freedom + 2))
    # A brief record can show that a well is lively, but not that it is quiet.
    share = record_share(level_m)
    return np.maximum(own_m, own_m**share * np.median(own_m[share == 1]) ** (1 - share))


def record_share(level_m: np.ndarray) -> np.ndarray:
    """The months from each well's first reading to its last, as a share of a full record: at most 1."""
    read = np.isfinite(level_m)
    months = len(read) - read[::-1].argmax(axis=0) - read.argmax(axis=0)
    return np.minimum(months / min(FULL_RECORD_MONTHS, months.max()), 1)
