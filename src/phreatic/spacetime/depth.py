"""A pattern that does not follow place: how deep a well's water lies for how much it moves.

A shallow water table is held in place by the ground above it and by streams, while a deep one is free to
drift. So wells of like depth share some of their slow change, however far apart they are.
"""

import numpy as np

from phreatic.arrays import mean_over_time
from phreatic.spacetime.spread import WINDOW_MONTHS

LIMIT = 2.5  # standard deviations, so that a wrong elevation cannot dominate the pattern


def depth_pattern(depth_m: np.ndarray, spread_m: np.ndarray, broad: np.ndarray) -> np.ndarray:
    """One value for each well, from `depth_m` (month, well), less what the `broad` patterns (well, pattern)
    say.

    A well without an elevation, like a new well, has zero.
    """
    # Depths of the same years compare, since a well is deep in part because it has fallen.
    fullest = np.convolve(np.isfinite(depth_m).sum(axis=1), np.ones(WINDOW_MONTHS)).argmax()
    recent_m = mean_over_time(depth_m[max(fullest + 1 - WINDOW_MONTHS, 0) : fullest + 1])
    value = np.arcsinh(np.where(np.isnan(recent_m), mean_over_time(depth_m), recent_m)) - np.log(spread_m)
    known, pattern = np.isfinite(value), np.zeros(len(value), "float32")
    if known.sum() > 2 * broad.shape[1]:
        # Weighted by spread, so that the pattern moves no region's mean in metres.
        root = np.sqrt(spread_m[known])
        departure = (
            value[known]
            - broad[known] @ np.linalg.lstsq(broad[known] * root[:, None], value[known] * root)[0]
        )
        pattern[known] = (departure / max(departure.std(), 0.1)).clip(-LIMIT, LIMIT)
    return pattern
