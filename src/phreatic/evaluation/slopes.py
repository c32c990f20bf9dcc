"""Long-term slopes of monthly series, with the season removed. Two questions are kept apart.

How much did the level change? The least-squares slope, with the error that a line has through readings
whose departures from it last up to a year.

Could natural wandering have done that? Groundwater remembers for years, and a series that merely wanders
often looks like a trend. So the test judges the slope against the series' slow swings, as Müller and Watson
do, and averages over noise models of short to long memory, each weighted by its likelihood.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax, stdtr, stdtrit

from phreatic.arrays import ratio, rows_by_gaps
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
    """The chance of so steep a slope from wandering alone."""


class Line(NamedTuple):
    slope: np.ndarray
    """Per month."""
    error: np.ndarray
    """Its standard deviation."""
    freedom: np.ndarray

    @property
    def margin(self) -> np.ndarray:
        """Half the width of the slope's interval."""
        return self.error * stdtrit(self.freedom, (1 + LEVEL) / 2)


def fit_lines(values: np.ndarray, month: np.ndarray) -> Line:
    """The slope of `values` (time, series) in rising `month` numbers, whichever of them each series has.

    Each calendar month has a mean of its own, unless too few were read twice. The error is that of a line
    through yearly means, or of one through every value if that is larger.
    A series of under three values gives NaN.
    """
    known = np.isfinite(values)
    season = month[:, None] % 12 == np.arange(12)
    seasons = (season.T.astype(float) @ known > 0).sum(axis=0)
    has_season = known.sum(axis=0) - seasons >= 2

    def centred(series: np.ndarray) -> np.ndarray:
        series = np.where(known, series, 0)
        by_season = np.nan_to_num(ratio(season.T @ series, season.T.astype(float) @ known))[month % 12]
        return known * (
            series - np.where(has_season, by_season, ratio(series.sum(axis=0), known.sum(axis=0)))
        )

    clock, level = centred(month[:, None] - float(month[0])), centred(values.astype(float))
    freedom = known.sum(axis=0) - np.where(has_season, seasons, 1) - 1
    leverage = np.where(freedom > 0, (clock**2).sum(axis=0), np.nan)
    slope = ratio((clock * level).sum(axis=0), leverage)
    departure = level - slope * clock
    in_year = np.equal.outer(np.unique((month - month[0]) // 12), (month - month[0]) // 12).astype(float)
    count = in_year @ known
    years = np.maximum(np.count_nonzero(count, axis=0) - 2, 1)
    # The scatter of yearly mean departures, in which a year counts by its readings.
    yearly = np.nansum(ratio((in_year @ departure) ** 2, count), axis=0) / years
    lasting = yearly * np.nansum(ratio((in_year @ clock) ** 2, count), axis=0)
    variance = np.maximum(lasting, ratio((departure**2).sum(axis=0), freedom) * leverage)
    return Line(slope, ratio(np.sqrt(variance), leverage), np.minimum(freedom, years))


def fit_slopes(values: np.ndarray, month: np.ndarray, model_sd: np.ndarray | float = 0) -> Slopes:
    """Least-squares and Sen's slopes of `values` (time, series), with the former's interval and test.

    `month` counts months from any origin. NaN is no evidence, and too short a series gives NaN.
    `model_sd` is a further error in the test, which a series that is itself an estimate cannot show.
    """
    result = np.full((len(Slopes._fields), values.shape[1]), np.nan)
    model_sd = np.broadcast_to(model_sd, values.shape[1])
    for same, known in _long_enough(values):
        calendar = _Calendar(month[known])
        for part in np.array_split(same, -(-len(same) // CHUNK)):
            series = values[np.ix_(known, part)].astype(float)
            series -= series[0]  # so that a constant has no slope at all
            line = fit_lines(series, month[known])
            slope, margin = line.slope, line.margin
            weight, variance = calendar.slope_variances(series)
            error = np.sqrt(variance + model_sd[part] ** 2)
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
        # Swings are the smoothest shapes that are neither season nor trend.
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
