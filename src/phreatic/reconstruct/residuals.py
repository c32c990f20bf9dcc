"""What the predictors leave unexplained at a well: a slow wander plus the noise of each reading.

The wander is an AR(1) process. Both together have unit variance, and a Kalman filter handles any
pattern of missing months in time proportional to the record.
"""

from collections.abc import Iterator

import numpy as np

PERSISTENCE = np.exp(-1 / 5)  # from month to month: an e-folding time of five months
NOISE = 0.45
WANDER = 1 - NOISE


def _predictions(values: np.ndarray, read: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each month's mean and variance of the wander, given the months before it."""
    mean, variance = np.zeros(values.shape[1:]), np.full(read.shape[1:], WANDER)
    for value, is_read in zip(values, read, strict=True):
        yield mean, variance
        gain = is_read * variance / (variance + NOISE)
        mean = PERSISTENCE * (mean + gain * (value - mean))
        variance = PERSISTENCE**2 * variance * (1 - gain) + WANDER * (1 - PERSISTENCE**2)


def whiten(columns: np.ndarray, read: np.ndarray) -> np.ndarray:
    """Transform finite `columns` (time, well, column) so that least squares on them is generalised."""
    read = read[..., None]
    white = np.empty_like(columns)
    for month, (mean, variance) in enumerate(_predictions(columns, read)):
        white[month] = (columns[month] - mean) * (read[month] / np.sqrt(variance + NOISE))
    return white


def smooth(residual: np.ndarray) -> np.ndarray:
    """The wander's expected value in every month, from `residual` (time, well); NaN means not read."""
    read, values = np.isfinite(residual), np.nan_to_num(residual)
    # The past, the future and the month's own reading are independent evidence; the prior counts once.
    evidence, precision = values / NOISE, read / NOISE - 1 / WANDER
    for order in (slice(None), slice(None, None, -1)):
        mean, variance = map(np.array, zip(*_predictions(values[order], read[order]), strict=True))
        evidence += (mean / variance)[order]
        precision += 1 / variance[order]
    return evidence / precision
