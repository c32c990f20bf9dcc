"""Step 4: 90% intervals, calibrated on the validation errors.

An error's expected size follows the well's usual change, its recent unrest, the size of the predicted
change, and the model's record at that well. It widens when the latest forecasts have missed.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from phreatic.evaluation.intervals import LEVEL, half_width
from phreatic.files.stored import Stored
from phreatic.forecast.inputs.panel import MIN_STEP_M, Panel
from phreatic.forecast.inputs.record import ForecastRecord
from phreatic.forecast.inputs.scaling import rows_of

# A well's own error size counts as much as the network's after this many errors per week of horizon.
PRIOR_WEEKS = 8
# A record of this many readings has its error variance doubled, since its usual change is still a guess.
SHORT_READINGS = 8
# Intervals widen once the median miss of these last weeks passes this share of their half-width.
ALARM_WEEKS = 13
ALARM_MISS = 0.6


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

    def size(self, panel: Panel, change: np.ndarray, week: np.ndarray) -> np.ndarray:
        """The expected size of each error, in the panel's units."""
        at = week, np.arange(len(panel.wells))
        size = np.exp((_terms(panel, change, at) * self.slopes).sum(axis=-1))
        size *= _lateness(panel, at) * self.factors[rows_of(self.wells, panel.wells)]
        return size * np.sqrt(1 + SHORT_READINGS / panel.readings[at].clip(1))[..., None]

    def heads(self, panel: Panel, change: np.ndarray, week: np.ndarray) -> Heads:
        """`change` is shaped (origin, well, horizon), and `week` gives each well's consecutive origins."""
        at, size = (week, np.arange(len(panel.wells))), self.size(panel, change, week)

        def heads(size: np.ndarray) -> Heads:
            parts = change, *(change + bound * size for bound in self.bounds)
            return Heads(*(panel.last_m[at][..., None] + part * panel.unit_m[at] for part in parts))

        return heads(size * _alarm(heads(size), panel, week))


def _terms(panel: Panel, change: np.ndarray, at: slice | tuple) -> np.ndarray:
    unrest = np.log(panel.unrest[at].clip(0.25, 4))[..., None]
    return np.stack(np.broadcast_arrays(1.0, unrest, np.abs(change).clip(max=3)), axis=-1)


def _lateness(panel: Panel, at: slice | tuple) -> np.ndarray:
    """Errors grow with the root of the days from the last reading to the middle of the week forecast."""
    days_unseen = np.nan_to_num(6 - panel.weekly.last_day.values[at])[..., None]
    return np.sqrt(1 + days_unseen / (7 * panel.horizons - 3))


def _calm(record: ForecastRecord, targets: np.ndarray) -> np.ndarray:
    """The size of the validation weeks' changes against that of all before the test.

    Intervals calibrated in calm years would be too narrow for ordinary ones.
    """
    earlier, training = np.abs(record.targets(record.periods.test)), slice(record.periods.validation - 1)
    # A well's usual change is still unsettled in its first year.
    earlier[training][record.panel.readings[training] <= 52] = np.nan
    return (np.nanmean(np.abs(targets), axis=(0, 1)) + 1e-6) / (np.nanmean(earlier, axis=(0, 1)) + 1e-6)


def calibrate(record: ForecastRecord, change: np.ndarray) -> ForecastIntervals:
    """From a hindcast that begins with the validation origins."""
    panel, origins, targets = record.panel, record.validation_origins, record.validation_targets()
    change = change[: len(targets)]
    design, misses = _terms(panel, change, origins), (targets - change) / _lateness(panel, origins)
    slopes, factors, bounds, calm = [], [], [], _calm(record, targets)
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
        bounds.append(np.array([min(lean - width, 0), max(lean + width, 0)]) / calm[index])
    return ForecastIntervals(panel.wells, np.array(slopes), np.array(factors).T, np.array(bounds).T)


def _alarm(heads: Heads, panel: Panel, week: np.ndarray) -> np.ndarray:
    """How much to widen where the forecasts that have lately come due missed by more than usual.

    A drought or a new pump takes a well outside all that validation saw. Only its own errors can tell.
    """
    alarm = np.ones(heads.head_m.shape)
    read_m = np.take_along_axis(panel.head_m, week, axis=0)
    for index, horizon in enumerate(panel.horizons):
        head_m, lower_m, upper_m = (values[:-horizon, :, index] for values in heads)
        misses = np.abs(read_m[horizon:] - head_m) / ((upper_m - lower_m) / 2).clip(MIN_STEP_M)
        recent = pd.DataFrame(misses).rolling(ALARM_WEEKS, min_periods=2).median().to_numpy()
        alarm[horizon:, :, index] = np.fmax(recent / ALARM_MISS, 1)
    return alarm
