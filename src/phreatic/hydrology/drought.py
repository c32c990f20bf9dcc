"""The Standardised Groundwater Index, and droughts as runs of it."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

MIN_YEARS = 5
DROUGHT_INDEX = -1.0


class Drought(NamedTuple):
    first: int
    months: int
    lowest: float
    severity: float
    """Minus the sum of the index over the drought."""


def standardised_index(monthly_m: np.ndarray) -> np.ndarray:
    """The normal score of each level among those of its calendar month, along a first axis of months.

    Bloomfield and Marchant (2013, Hydrology and Earth System Sciences 17, 4769-4787). A calendar month
    with fewer than `MIN_YEARS` levels has no index.
    """
    index = np.full(monthly_m.shape, np.nan)
    for month in range(12):
        levels = monthly_m[month::12]
        years = np.isfinite(levels).sum(axis=0)
        rank = (levels[:, None] > levels).sum(axis=1) + (levels[:, None] == levels).sum(axis=1) / 2
        enough = np.isfinite(levels) & (years >= MIN_YEARS)
        index[month::12] = np.where(enough, ndtri(rank / np.maximum(years, 1)), np.nan)
    return index


def droughts(index: np.ndarray) -> list[Drought]:
    """Runs of months below 0 that reach `DROUGHT_INDEX` (McKee et al. 1993, Conf. on Applied Climatology)."""
    edges = np.flatnonzero(np.diff(index < 0, prepend=False, append=False)).reshape(-1, 2)
    runs = [(first, index[first:end]) for first, end in edges.tolist()]
    return [
        Drought(first, len(run), run.min(), -run.sum()) for first, run in runs if run.min() <= DROUGHT_INDEX
    ]
