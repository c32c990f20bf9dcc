"""Quantiles of many short series with gaps, for which numpy and pandas loop over the series."""

import numpy as np


def quantile_of_known(values: np.ndarray, probability: float, least: int = 1) -> np.ndarray:
    """`np.nanquantile` along the last axis; NaN where under `least` values are known."""
    ordered = np.sort(values, axis=-1)
    count = np.isfinite(ordered).sum(axis=-1, keepdims=True)
    rank = probability * (count - 1).clip(0)
    below, above = (np.take_along_axis(ordered, to(rank).astype(int), axis=-1) for to in (np.floor, np.ceil))
    return np.where(count >= least, below + rank % 1 * (above - below), np.nan)[..., 0]
