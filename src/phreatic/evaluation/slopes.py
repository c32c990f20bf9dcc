"""Long-term slopes of monthly series, with the season removed and persistence allowed for.

Groundwater remembers for years, and a series that merely wanders often looks like a trend. Correcting
by the residuals' lag-one correlation is not enough: detrending and measurement noise both hide the
memory. So the slope's error is judged from the series' slow swings alone, as Müller and Watson do,
and averaged over noise models of short to long memory, each weighted by its likelihood.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax, stdtr, stdtrit

from phreatic.arrays import rows_by_gaps
from phreatic.evaluation.intervals import LEVEL

MIN_MONTHS = 24
# Noise is red (AR(1), with one of these e-folding times) plus white (with one of these variance shares).
MEMORY_MONTHS = np.geomspace(4, 1024, 5)
WHITE_SHARES = np.array([0, 0.03, 0.2, 0.6])
MONTHS_PER_SWING = 12  # keeps periods of two years and more
MIN_SWINGS = 10
CHUNK = 2000  # series at a time, to bound memory


class Slopes(NamedTuple):
    """Per month, in the series' own unit."""

    trend: np.ndarray
    sen_slope: np.ndarray
    trend_lower: np.ndarray
    trend_upper: np.ndarray
    p_value: np.ndarray


def fit_slopes(values: np.ndarray, month: np.ndarray, model_sd: np.ndarray | float = 0) -> Slopes:
    """Least-squares and Sen's slopes of `values` (time, series), with the former's interval and test.

    `month` counts months from any origin. NaN is no evidence, and too short a series gives NaN.
    `model_sd` is a further error of the slope, which a series that is itself an estimate cannot show.
    """
    result = np.full((len(Slopes._fields), values.shape[1]), np.nan)
    model_sd = np.broadcast_to(model_sd, values.shape[1])
    for same, known in _long_enough(values):
        calendar = _Calendar(month[known])
        for part in np.array_split(same, -(-len(same) // CHUNK)):
            series = values[np.ix_(known, part)].astype(float)
            series -= series[0]  # so that a constant has no slope at all
            slope = calendar.slope_weights @ series
            weight, variance = calendar.slope_variances(series)
            error = np.sqrt(variance + model_sd[part] ** 2)
            margin = _margin(weight, error, calendar.freedom)
            p_value = (2 * weight * stdtr(calendar.freedom, -np.abs(slope) / error)).sum(axis=0)
            result[:, part] = slope, _sen_slope(series, month[known]), slope - margin, slope + margin, p_value
    return Slopes(*result)


def least_squares_slopes(values: np.ndarray, month: np.ndarray) -> np.ndarray:
    """The `trend` of `fit_slopes` alone."""
    slopes = np.full(values.shape[1], np.nan)
    for same, known in _long_enough(values):
        slopes[same] = _slope_weights(month[known]) @ values[np.ix_(known, same)]
    return slopes


def _long_enough(values: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    return [(same, known) for same, known in rows_by_gaps(np.isfinite(values).T) if known.sum() >= MIN_MONTHS]


def _slope_weights(month: np.ndarray) -> np.ndarray:
    """Times a series, its least-squares slope when each calendar month has a mean of its own."""
    same = month[:, None] % 12 == month % 12
    centred = month - same @ month / same.sum(axis=1)
    return centred / (centred @ centred)


def _sen_slope(values: np.ndarray, month: np.ndarray) -> np.ndarray:
    """The median slope between readings of the same calendar month (Hirsch, Slack and Smith, 1982)."""
    apart = month[:, None] - month
    late, early = np.nonzero((apart > 0) & (apart % 12 == 0))
    series = np.ascontiguousarray(values.T, dtype=np.float32)
    slopes = (series.take(late, axis=1) - series.take(early, axis=1)) / apart[late, early].astype(np.float32)
    slopes.sort(axis=1)  # vectorised, so quicker than the partition in np.median
    return (slopes[:, (late.size - 1) // 2] + slopes[:, late.size // 2]) / 2


class _Calendar:
    """The algebra shared by all series that are known in the same months."""

    def __init__(self, month: np.ndarray) -> None:
        self.slope_weights = _slope_weights(month)
        design = np.column_stack([month[:, None] % 12 == np.unique(month % 12), self.slope_weights])
        residual = np.linalg.qr(design, mode="complete")[0][:, design.shape[1] :]
        apart = np.abs(month[:, None] - month)
        # The smoothest shapes that are neither season nor trend come first.
        self.freedom = min(max(month.size // MONTHS_PER_SWING, MIN_SWINGS), residual.shape[1])
        self.swings = residual @ np.linalg.eigh(residual.T @ apart @ residual)[1][:, : self.freedom]
        red = np.exp(-apart / MEMORY_MONTHS[:, None, None])
        # On these axes the swings are independent, whatever the share of white noise.
        spectrum, self.axes = np.linalg.eigh(self.swings.T @ red @ self.swings)
        white, weights = WHITE_SHARES[:, None], self.slope_weights
        self.spectrum = white + (1 - white) * spectrum[:, None]
        self.of_slope = white * (weights @ weights) + (1 - white) * (red @ weights @ weights)[:, None, None]

    def slope_variances(self, series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each noise model's weight, by restricted likelihood, and its variance of the slope."""
        power = (self.axes.mT @ (self.swings.T @ series)) ** 2
        size = np.maximum((1 / self.spectrum) @ power / self.freedom, 1e-12)  # rounding is no trend
        likelihood = -(self.freedom * np.log(size) + np.log(self.spectrum).sum(axis=2, keepdims=True)) / 2
        return softmax(np.vstack(likelihood), axis=0), np.vstack(size * self.of_slope)


def _margin(weight: np.ndarray, error: np.ndarray, freedom: int) -> np.ndarray:
    """Half the width of the mixture's central interval, by bisection."""
    tail = (1 - LEVEL) / 2
    margins = error * -stdtrit(freedom, tail)
    low, high = margins.min(axis=0), margins.max(axis=0)
    for _ in range(10):
        middle = np.sqrt(low * high)
        narrow = (weight * stdtr(freedom, -middle / error)).sum(axis=0) > tail
        low, high = np.where(narrow, middle, low), np.where(narrow, high, middle)
    return np.sqrt(low * high)
