"""The range of a colour scale, for figures and the page alike."""

import numpy as np
from numpy.typing import ArrayLike


def colour_limit(values: ArrayLike) -> float:
    """A size that all but the largest 2% stay under, so that one pixel cannot wash out a map."""
    sizes = np.abs(np.asarray(values, float)[np.isfinite(values)])
    return float(np.quantile(sizes, 0.98)) if sizes.any() else 1.0
