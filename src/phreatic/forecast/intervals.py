"""90% intervals, calibrated on the validation errors.

An error's expected size follows the well's usual change, its recent unrest, the size of the predicted
change, and the model's record at that well. It widens when the latest forecasts have missed.
"""

import numpy as np
import pandas as pd

from phreatic.evaluation.intervals import LEVEL, half_width
from phreatic.forecast.forecaster import Weights, rows_of
from phreatic.forecast.panel import MIN_STEP_M, Panel

# A well's own error size counts as much as the network's after this many errors per week of horizon.
PRIOR_WEEKS = 8
# A record of this many readings has its error variance doubled, since its usual change is still a guess.
SHORT_READINGS = 8
# Intervals widen once the median miss of these last weeks passes this share of their half-width.
ALARM_WEEKS = 13
ALARM_MISS = 0.6


def _design(panel: Panel, change: np.ndarray, at: slice | tuple) -> np.ndarray:
    unrest = np.log(panel.unrest[at].clip(0.25, 4))[..., None]
    return np.stack(np.broadcast_arrays(1.0, unrest, np.abs(change).clip(max=3)), axis=-1)


def _lateness(panel: Panel, at: slice | tuple) -> np.ndarray:
    """Errors grow with the root of the days from the last reading to the middle of the week forecast."""
    days_unseen = np.nan_to_num(6 - panel.record["last_day"].values[at])[..., None]
    return np.sqrt(1 + days_unseen / (7 * panel.horizons - 3))


def _calm(panel: Panel, targets: np.ndarray) -> np.ndarray:
    """The validation weeks' changes against all earlier ones. Quiet years would promise too much."""
    earlier = np.abs(panel.targets(panel.periods.test))
    # Units are still unsettled in a well's first year.
    earlier[: panel.periods.validation - 1][panel.readings[: panel.periods.validation - 1] <= 52] = np.nan
    return (np.nanmean(np.abs(targets), axis=(0, 1)) + 1e-6) / (np.nanmean(earlier, axis=(0, 1)) + 1e-6)


def calibrate(panel: Panel, change: np.ndarray, targets: np.ndarray) -> Weights:
    """From the changes predicted at the validation origins, and the true ones."""
    origins = slice(panel.periods.validation - 1, panel.periods.test - 1)
    design, misses = _design(panel, change, origins), (targets - change) / _lateness(panel, origins)
    slopes, factors, bounds, calm = [], [], [], _calm(panel, targets)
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
        # Heads rise faster than they fall, so the interval leans upward. A few years' bias does not last.
        lean = np.quantile(scores, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).mean() - np.median(scores)
        width = half_width(scores - lean)
        slopes.append(slope)
        factors.append([*factor, untried])
        bounds.append(np.array([min(lean - width, 0), max(lean + width, 0)]) / calm[index])
    return {
        "wells": panel.wells,
        "slopes": np.array(slopes),
        "factors": np.array(factors).T,
        "bounds": np.array(bounds).T,
    }


def _alarm(heads: dict[str, np.ndarray], panel: Panel, week: np.ndarray) -> np.ndarray:
    """How much to widen where the forecasts that have lately come due missed by more than usual.

    A drought or a new pump takes a well outside all that validation saw. Only its own errors can tell.
    """
    alarm = np.ones(heads["head_m"].shape)
    read_m = np.take_along_axis(panel.head_m, week, axis=0)
    for index, horizon in enumerate(panel.horizons):
        head_m, lower_m, upper_m = (values[:-horizon, :, index] for values in heads.values())
        misses = np.abs(read_m[horizon:] - head_m) / ((upper_m - lower_m) / 2).clip(MIN_STEP_M)
        recent = pd.DataFrame(misses).rolling(ALARM_WEEKS, min_periods=2).median().to_numpy()
        alarm[horizon:, :, index] = np.fmax(recent / ALARM_MISS, 1)
    return alarm


def heads_with_intervals(
    calibration: Weights, panel: Panel, change: np.ndarray, week: np.ndarray
) -> dict[str, np.ndarray]:
    """`change` is shaped (origin, well, horizon), and `week` gives each well's consecutive origins."""
    at = week, np.arange(len(panel.wells))
    size = np.exp((_design(panel, change, at) * calibration["slopes"]).sum(axis=-1))
    size *= _lateness(panel, at) * calibration["factors"][rows_of(calibration, panel.wells)]
    size *= np.sqrt(1 + SHORT_READINGS / panel.readings[at].clip(1))[..., None]

    def heads(size: np.ndarray) -> dict[str, np.ndarray]:
        lower, upper = (change + bound * size for bound in calibration["bounds"])
        parts = {"head_m": change, "lower_m": lower, "upper_m": upper}
        return {name: panel.to_heads_m(part, at) for name, part in parts.items()}

    return heads(size * _alarm(heads(size), panel, week))
