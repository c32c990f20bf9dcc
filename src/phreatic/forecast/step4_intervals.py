"""Step 4: 90% intervals, calibrated on the validation errors.

An error's expected size follows the well's usual change, its recent unrest, the size of the predicted
change, and the model's record at that well. It widens where the weather is missing, and when the latest
forecasts have missed.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phreatic.evaluation.distribution import STANDARD_DEVIATIONS
from phreatic.evaluation.intervals import LEVEL, half_width
from phreatic.files.stored import Stored
from phreatic.forecast.inputs.features import features_of
from phreatic.forecast.inputs.panel import MIN_STEP_M, Panel
from phreatic.forecast.inputs.record import ForecastRecord
from phreatic.forecast.inputs.scaling import rows_of
from phreatic.forecast.quantiles import quantile_of_known

# A well's own error size counts as much as the network's after this many errors per week of horizon.
PRIOR_WEEKS = 8
# A record of this many readings has its error variance doubled, since its usual change is still a guess.
SHORT_READINGS = 8
# Intervals widen once the median miss of these last weeks passes this share of their half-width.
RECENT_WEEKS = 13
USUAL_MISS = 0.6
# Errors of forecasts h weeks ahead are independent only about this many times h weeks apart.
WEEKS_PER_ERROR = 2
# Per week of horizon, how many of the last days of weather matter most to a forecast.
WEATHER_DAYS = 3
MAX_SAMPLE = 20_000


class Heads(NamedTuple):
    """Forecasts and their intervals, each shaped (origin, well, horizon)."""

    head_m: np.ndarray
    lower_m: np.ndarray
    upper_m: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class ForecastIntervals(Stored):
    wells: np.ndarray
    slopes: np.ndarray
    """Of the logarithm of an error's size, shaped (horizon, term)."""
    factors: np.ndarray
    """Each well's own error size, shaped (well + 1, horizon). New wells take the last row."""
    bounds: np.ndarray
    """The lower and the upper bound at each horizon, in expected sizes."""
    from_weather: dict[str, np.ndarray]
    """For each variable, the variance that it gives the predicted changes at each horizon."""

    def size(self, panel: Panel, change: np.ndarray, week: np.ndarray) -> np.ndarray:
        """The expected size of each error, in the panel's units."""
        at = week, np.arange(len(panel.wells))
        size = np.exp((_terms(panel, change, at) * self.slopes).sum(axis=-1))
        size *= _lateness(panel, at) * self.factors[rows_of(self.wells, panel.wells)]
        return size * np.sqrt(1 + SHORT_READINGS / panel.readings[at].clip(1))[..., None]

    def heads(self, panel: Panel, change: np.ndarray, week: np.ndarray) -> Heads:
        """`change` is shaped (origin, well, horizon), and `week` gives each well's consecutive origins."""
        at, size = (week, np.arange(len(panel.wells))), self.size(panel, change, week)
        unknown = STANDARD_DEVIATIONS**2 * self._unknown_weather(panel, week)
        down_m, up_m = (np.sqrt((bound * size) ** 2 + unknown) * panel.unit_m[at] for bound in self.bounds)
        head_m = panel.last_m[at][..., None] + change * panel.unit_m[at]
        widening = _recent_misses(head_m, (down_m + up_m) / 2, panel.head_m[at])
        head_m += panel.weekly.shift_m.values[at][..., None]
        return Heads(head_m, head_m - widening * down_m, head_m + widening * up_m)

    def _unknown_weather(self, panel: Panel, week: np.ndarray) -> np.ndarray | float:
        """The variance that days without weather add. What the models would have made of them is error."""
        return sum(
            variance * -np.expm1(-days[..., None] / (WEATHER_DAYS * panel.horizons))
            for variable, variance in self.from_weather.items()
            if (days := panel.missing_days[variable][week, panel.station]).any()
        )


def _from_weather(panel: Panel, change: np.ndarray, origins: slice) -> dict[str, np.ndarray]:
    """By a regression of the predicted changes on all features, which serves for any model."""
    if not panel.missing_days:
        return {}
    table, points = features_of(panel), np.argwhere(np.isfinite(change[..., 0]))
    origin, well = points[:: len(points) // MAX_SAMPLE + 1].T
    values = table.values[origin + origins.start, well].astype(float)
    values = (values - values.mean(axis=0)) / values.std(axis=0).clip(1e-6)
    # The penalty keeps features that are much alike from taking large and opposite slopes.
    products = values.T @ values + 0.01 * len(values) * np.eye(len(table.features))
    slopes = np.linalg.solve(products, values.T @ change[origin, well])
    variables = np.array([feature.variable for feature in table.features])
    return {
        variable: (values[:, variables == variable] @ slopes[variables == variable]).var(axis=0)
        for variable in panel.missing_days
    }


def _terms(panel: Panel, change: np.ndarray, at: slice | tuple) -> np.ndarray:
    unrest = np.log(panel.unrest[at].clip(0.25, 4))[..., None]
    return np.stack(np.broadcast_arrays(1.0, unrest, np.abs(change).clip(max=3)), axis=-1)


def _lateness(panel: Panel, at: slice | tuple) -> np.ndarray:
    """Errors grow with the root of the days from the last reading to the middle of the week forecast."""
    days_unseen = np.nan_to_num(6 - panel.weekly.last_day.values[at])[..., None]
    return np.sqrt(1 + days_unseen / (7 * panel.horizons - 3))


def calibrate(record: ForecastRecord, change: np.ndarray) -> ForecastIntervals:
    """From a hindcast that begins with the validation origins."""
    panel, origins, targets = record.panel, record.validation_origins, record.validation_changes
    change = change[: len(targets)]
    design, misses = _terms(panel, change, origins), (targets - change) / _lateness(panel, origins)
    slopes, factors, bounds, calm = [], [], [], record.validation_calm
    for index, horizon in enumerate(panel.horizons):
        errors, terms = misses[..., index], design[:, :, index]
        known = np.isfinite(errors)
        sizes = np.abs(errors[known])
        slope = np.linalg.lstsq(terms[known], np.log(sizes + 0.3 * sizes.mean() + 1e-6))[0]
        errors = errors / np.exp(terms @ slope)
        prior, count = PRIOR_WEEKS * horizon, known.sum(axis=0)
        typical = np.abs(errors[known]).mean() + 1e-6
        factor = (np.nansum(np.abs(errors), axis=0) + prior * typical) / (count + prior)
        # A well without a record of errors lacks slopes of its own too, and counts among the hardest.
        untried = np.quantile(factor[count > 0], 0.9)
        factor = np.where(count > 0, factor, untried)
        scores = (errors / factor)[known]
        # Heads rise faster than they fall, so the interval reaches farther up than down. The errors' median
        # is left out of that, since it tells only whether the validation years were wet or dry.
        lean = np.quantile(scores, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).mean() - np.median(scores)
        width = half_width(scores - lean)
        slopes.append(slope)
        factors.append([*factor, untried])
        # Intervals calibrated in calm years would be too narrow for ordinary ones.
        bounds.append(np.array([min(lean - width, 0), max(lean + width, 0)]) / calm[index])
    # Few independent errors say little about the rare large ones.
    few = np.sqrt(1 + WEEKS_PER_ERROR * panel.horizons / len(targets))
    return ForecastIntervals(
        panel.wells,
        np.array(slopes),
        np.array(factors).T,
        np.array(bounds).T * few,
        _from_weather(panel, change, origins),
    )


def _recent_misses(head_m: np.ndarray, reach_m: np.ndarray, read_m: np.ndarray) -> np.ndarray:
    """How much to widen where the forecasts that have lately come due missed by more than usual.

    A drought or a new pump takes a well outside all that validation saw. Only its own errors can tell.
    """
    widening = np.ones(head_m.shape)
    for horizon in range(1, head_m.shape[-1] + 1):
        due = np.s_[:-horizon, :, horizon - 1]
        misses = np.abs(read_m[horizon:] - head_m[due]) / reach_m[due].clip(MIN_STEP_M)
        misses = np.pad(misses.astype("float32"), ((RECENT_WEEKS - 1, 0), (0, 0)), constant_values=np.nan)
        recent = quantile_of_known(sliding_window_view(misses, RECENT_WEEKS, axis=0), 0.5, least=2)
        widening[horizon:, :, horizon - 1] = np.fmax(recent / USUAL_MISS, 1)
    return widening
