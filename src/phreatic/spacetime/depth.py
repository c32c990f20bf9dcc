"""A pattern that does not follow place: how deep a well's water lies for how much it moves.

A shallow water table is held in place by the ground above it and by streams, while a deep one is free to
drift. So wells of like depth share some of their slow change, however far apart they are.
"""

import numpy as np

from phreatic.arrays import mean_over_time, ratio
from phreatic.spacetime.spread import WINDOW_MONTHS

LIMIT = 2.5  # standard deviations, so that a wrong elevation cannot dominate the pattern


def depth_pattern(depth_m: np.ndarray, spread_m: np.ndarray, broad: np.ndarray) -> np.ndarray:
    """One value for each well, from `depth_m` (month, well), less what the `broad` patterns (well, pattern)
    say.

    A well without an elevation has zero.
    """
    value = _depth_in_common_years(np.arcsinh(depth_m)) - np.log(spread_m)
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


def _depth_in_common_years(depth: np.ndarray) -> np.ndarray:
    """Each well's depth as if it had been read in the years in which most were, since levels may have
    fallen.
    """
    windows = np.stack(
        [
            mean_over_time(depth[max(end - WINDOW_MONTHS, 0) : end])
            for end in range(len(depth), 0, -WINDOW_MONTHS)
        ]
    )
    read, windows = np.isfinite(windows), np.nan_to_num(windows)
    weight, of_well = read * read.mean(axis=1, keepdims=True) ** 3, np.zeros(depth.shape[1])
    for _ in range(100):  # the effects of windows and of wells, in turn
        of_window = np.nan_to_num(ratio((read * (windows - of_well)).sum(axis=1), read.sum(axis=1)))
        of_well = np.nan_to_num(
            ratio((weight * (windows - of_window[:, None])).sum(axis=0), weight.sum(axis=0))
        )
    return np.where(read.any(axis=0), of_well, np.nan)
