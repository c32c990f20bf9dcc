"""The level that a well's head returns to, and how fast that level is moving.

Two accounts compete at each well. In one the level is the mean of the whole record. In the other it is a
straight line through the last half-year or so. Each is weighed by how well it has lately foretold the heads
a season ahead, so a drought leaves the level where it was, and a lasting decline takes it along.

Arrays are shaped (week, well), and each value rests on its own week and earlier ones alone.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

from phreatic.forecast.inputs.gaps import carry_forward
from phreatic.units import YEAR_DAYS

YEAR_WEEKS = YEAR_DAYS / 7
LINE_WEEKS = 26
"""The age at which a reading counts 1/e in the line."""
TREND_WEEKS = 52
"""The same for the longer line, toward whose slope that of the short one is drawn."""
AHEAD_WEEKS = 13
EVIDENCE_WEEKS = 52
"""The age at which a miss counts 1/e in weighing the two accounts."""
TRIAL_WEEKS = 0.6
"""Misses in neighbouring weeks are much alike, and more so at a slow well. They count as one over this many
weeks, times the ratio of the well's change in a season to its change in a week."""
PRIOR_ODDS = 0.05
"""Of a drifting level, before any evidence."""
MAX_MEMORY = 0.9
"""The largest share of a departure from the level that is expected to outlast a season."""


class Drift(NamedTuple):
    level_m: np.ndarray
    slope_m: np.ndarray
    """Per week."""
    mean_m: np.ndarray
    """Of the record so far."""
    steady: np.ndarray
    """The weight of that mean in the level."""

    def revision_m(self, at: tuple, until: int) -> np.ndarray:
        """How much higher the level at an index of (week, well) looks once the weeks `until` are known.

        The mean of a short record is a poor guess of the level, and later years improve it, provided that
        the well stays steady.
        """
        week, well = (
            index[at] for index in np.broadcast_arrays(*np.ogrid[tuple(map(slice, self.steady.shape))])
        )
        later = np.maximum(week, until), well
        return np.minimum(self.steady[at], self.steady[later]) * (self.mean_m[later] - self.mean_m[at])


def follow_drift(head_m: np.ndarray, step_m: np.ndarray, season_change_m: np.ndarray) -> Drift:
    """`step_m` and `season_change_m` are the well's usual changes over a week and over a season."""
    first_m = head_m[np.isfinite(head_m).argmax(axis=0), np.arange(head_m.shape[1])]
    mean_m = _mean(head_m - first_m)
    rise_m = head_m - first_m - _season_m(head_m - first_m, season_change_m)
    line_m, slope_m = _line(rise_m, LINE_WEEKS, _line(rise_m, TREND_WEEKS, 0)[1])

    steady_m = _misses_m(rise_m, _mean(rise_m), 0, season_change_m)
    drifting_m = _misses_m(rise_m, line_m, slope_m, season_change_m)
    sizes_m = np.minimum(np.abs(steady_m), 2 * season_change_m)
    usual_m = (2 * np.nancumsum(sizes_m, axis=0) + AHEAD_WEEKS * season_change_m) / (
        np.isfinite(sizes_m).cumsum(axis=0) + AHEAD_WEEKS
    )
    # The log-likelihood of errors with heavy tails, so that one flood decides nothing.
    gain = np.log((usual_m**2 + steady_m**2) / (usual_m**2 + drifting_m**2))
    trial_weeks = TRIAL_WEEKS * (season_change_m / step_m).clip(1.5, 10)
    trials = _faded(np.isfinite(carry_forward(head_m)), EVIDENCE_WEEKS) / trial_weeks
    share = expit(np.log(PRIOR_ODDS) + trials * _mean(gain, EVIDENCE_WEEKS))
    return Drift(first_m + mean_m + share * (line_m - mean_m), share * slope_m, first_m + mean_m, 1 - share)


def _faded(values: np.ndarray, weeks: float) -> np.ndarray:
    """The sum so far, in which a value's weight falls to 1/e in so many weeks."""
    return lfilter([1], [1, -np.exp(-1 / weeks)], np.nan_to_num(values), axis=0)


def _mean(values: np.ndarray, weeks: float = np.inf) -> np.ndarray:
    """The mean so far, weighted likewise; zero before the first value."""
    return _faded(values, weeks) / _faded(np.isfinite(values), weeks).clip(1e-300)


def _season_m(head_m: np.ndarray, season_change_m: np.ndarray) -> np.ndarray:
    """The yearly wave of the heads about their last year's mean. It fades in as the record grows."""
    swing_m = (head_m - _mean(head_m, YEAR_WEEKS)).clip(-3 * season_change_m, 3 * season_change_m)
    angle = 2 * np.pi * np.arange(len(head_m))[:, None] / YEAR_WEEKS
    age = np.isfinite(carry_forward(head_m)).cumsum(axis=0)
    wave_m = sum(2 * wave * _mean(swing_m * wave) for wave in (np.sin(angle), np.cos(angle)))
    return wave_m * (1 - LINE_WEEKS / age.clip(LINE_WEEKS))


def _line(head_m: np.ndarray, weeks: int, expected_m: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The height and slope of the recent heads' line. Few heads leave the slope near `expected_m`."""
    now, read = np.arange(len(head_m))[:, None], np.isfinite(head_m)
    week = np.where(read, now, np.nan)
    middle, mean_m = _mean(week, weeks), _mean(head_m, weeks)
    doubt = LINE_WEEKS**2 * weeks / _faded(read, weeks).clip(1e-99)
    slope_m = _mean(head_m * week, weeks) - mean_m * middle + doubt * expected_m
    slope_m /= _mean(week**2, weeks) - middle**2 + doubt
    return mean_m + slope_m * (now - middle), slope_m


def _misses_m(
    head_m: np.ndarray, level_m: np.ndarray, slope_m: np.ndarray | float, season_change_m: np.ndarray
) -> np.ndarray:
    """The errors of foretelling each head from the level of a season before, and the departure then.

    A slow well keeps much of its departure that long, and that is no sign of a drift.
    """
    departure_m, expected_m = (
        pd.DataFrame(values).shift(AHEAD_WEEKS).to_numpy()
        for values in (carry_forward(head_m - level_m), level_m + AHEAD_WEEKS * slope_m)
    )
    left_m = np.where(np.isfinite(departure_m), head_m - expected_m, np.nan)
    then, later = ((part / season_change_m).clip(-1, 1) for part in (departure_m, left_m))
    memory = np.nancumsum(then * later, axis=0) / (np.nancumsum(then**2 + 0 * later, axis=0) + LINE_WEEKS)
    return left_m - memory.clip(0, MAX_MEMORY) * departure_m
