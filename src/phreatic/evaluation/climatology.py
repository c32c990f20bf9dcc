"""The mean seasonal cycle, which every monthly model must beat."""

import numpy as np

from phreatic.arrays import mean_over_time, rows_by_gaps


def climatology(values: np.ndarray) -> np.ndarray:
    """The mean for each calendar month, interpolated round the year for months that were never read.

    The first axis is continuous months, and NaN means not read.
    """
    means = np.stack([mean_over_time(values[month::12]) for month in range(12)]).reshape(12, -1)
    for series, read in rows_by_gaps(np.isfinite(means).T):
        if read.any():
            weights = [
                np.interp(range(12), np.flatnonzero(read), one, period=12) for one in np.eye(read.sum())
            ]
            means[:, series] = np.transpose(weights) @ means[np.ix_(read, series)]
    return means[np.arange(len(values)) % 12].reshape(values.shape)
