"""Tests of whether one model's errors are smaller than another's, and of many pixels at once."""

import numpy as np
from scipy.special import stdtr

from phreatic.arrays import mean_over_time

ALPHA = 0.05
MIN_MONTHS = 4


def discoveries(p_value: np.ndarray) -> np.ndarray:
    """Which tests pass at a false discovery rate of `ALPHA` (Benjamini and Hochberg, 1995)."""
    from statsmodels.stats.multitest import fdrcorrection  # slow to import

    tested = np.isfinite(p_value)
    passed = np.zeros(np.shape(p_value), bool)
    passed[tested] = fdrcorrection(p_value[tested], ALPHA)[0]
    return passed


def diebold_mariano(estimate: np.ndarray, reference: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """One-sided p-value that `estimate` has the smaller squared error. Time is the first axis."""
    return _positive_mean((reference - observed) ** 2 - (estimate - observed) ** 2)


def clark_west(estimate: np.ndarray, reference: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """The same for a model that extends `reference`, allowing for the noise that its extra parameters add.

    It asks whether the additions carry information, and can pass a model whose errors are larger.
    """
    return _positive_mean(2 * (observed - reference) * (estimate - reference))


def mean_error(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Newey-West standard error of the mean over time, and its degrees of freedom."""
    count = np.isfinite(values).sum(axis=0).astype(float)
    count[count < MIN_MONTHS] = np.nan
    centred = np.nan_to_num(values - mean_over_time(values))
    width = np.ceil(1.3 * np.sqrt(count))  # Lazarus, Lewis, Stock and Watson (2018)
    total = (centred**2).sum(axis=0)
    for lag in range(1, int(np.nanmax(width, initial=0))):
        total = total + 2 * np.maximum(1 - lag / width, 0) * (centred[lag:] * centred[:-lag]).sum(axis=0)
    # Removing the sample's own mean biases the total low, the more so the wider the window. This undoes it.
    shrinkage = 1 - width / count + (width**2 - 1) / (3 * count**2)
    return np.sqrt(total / shrinkage) / count, np.minimum(1.5 * count / width, count - 1)


def _positive_mean(gain: np.ndarray) -> np.ndarray:
    gain = gain[np.isfinite(gain).reshape(len(gain), -1).any(axis=1)]  # quarterly wells leave empty months
    error, freedom = mean_error(gain)
    return stdtr(freedom, -mean_over_time(gain) / np.maximum(error, 1e-30))
