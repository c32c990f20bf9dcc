"""Intervals calibrated on errors at hidden readings."""

import numpy as np

LEVEL = 0.9


def half_width(errors: np.ndarray) -> float:
    """The split-conformal bound that `LEVEL` of new absolute errors stay under.

    Pass errors divided by their expected size, and multiply the result by that size.
    NaN where the errors are too few to support the level (under nine for 90%).
    """
    sizes = np.sort(np.abs(errors[np.isfinite(errors)]))
    rank = int(np.ceil(LEVEL * (sizes.size + 1)))
    return float(sizes[rank - 1]) if rank <= sizes.size else np.nan
