"""Lasting steps in a well's weekly heads, from a moved sensor, a new datum or a wrong first reading.

Each is judged from the past alone. Forecasts learn from the record without its steps, and add them back.
"""

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.wells.resample import WeeklyMeans

# A step is this many times the largest change that the well has shown, and times its mean change.
TIMES_LARGEST, TIMES_MEAN = 2.5, 10
MIN_STEP_M = 0.5
# Until a well has been through every season, its first flood must pass.
FIRST_YEAR_TIMES, FIRST_YEAR_STEP_M = 2, 3
# The limit holds over this many weeks between readings, and grows in step with a longer gap.
GAP_WEEKS = 6
# A head that comes half the way back within these weeks had a flood or a fault, not a step.
RETURN_WEEKS = 26


class MendedWeeks(WeeklyMeans):
    """`head_m` and `last_head_m` are on the datum of the well's first reading."""

    __slots__ = ()
    read_m: xr.DataArray
    """The weekly means as they were read."""
    shift_m: xr.DataArray
    """The sum of the steps so far."""


def mend_shifts(weekly: WeeklyMeans) -> MendedWeeks:
    shift_m, limit_m = _shifts_and_limits_m(weekly.last_head_m.values)
    last_m = weekly.last_head_m - shift_m
    # The mean of a step's own week mixes both levels, as does that of a week that began with a fault.
    mixed = (np.diff(shift_m, axis=0, prepend=0) != 0) | (abs(weekly.head_m - weekly.last_head_m) > limit_m)
    head_m = (weekly.head_m - shift_m).where(~mixed, last_m)
    return MendedWeeks.of(
        weekly.assign(head_m=head_m, last_head_m=last_m, read_m=weekly.head_m, shift_m=(head_m.dims, shift_m))
    )


def describe_shifts(weekly: MendedWeeks) -> pd.Series:
    """A sentence for each well whose level has stepped for good, by its id."""
    shift_m = weekly.shift_m.to_pandas()
    shift_m = shift_m.loc[:, shift_m.iloc[-1].abs() >= MIN_STEP_M]
    since = ((shift_m - shift_m.iloc[-1]).abs() < 1e-6).idxmax()
    words = "the level has stepped by {:+.2f} m as of {:%Y-%m-%d}; the models see the record without that"
    return pd.Series(list(map(words.format, shift_m.iloc[-1], since)), shift_m.columns, "str")


def _shifts_and_limits_m(last_head_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sum of the steps so far, and the largest change that would not have been one."""
    read = np.isfinite(last_head_m)
    week = np.arange(len(read))[:, None]
    weeks_between = week - pd.DataFrame(np.where(read, week, np.nan)).ffill().shift().to_numpy()
    growth = np.fmax(weeks_between / GAP_WEEKS, 1)
    young = week - read.argmax(axis=0) < 52
    before_m = pd.DataFrame(last_head_m).ffill().shift().to_numpy()

    added_m, limits_m = np.zeros((2, *read.shape))
    largest_m, total_m, changes, step_m, base_m, step_week = np.zeros((6, read.shape[1]))
    for now, head_m in enumerate(last_head_m):
        change_m, recent = head_m - before_m[now], now - step_week <= RETURN_WEEKS
        limit_m = np.maximum(TIMES_LARGEST * largest_m, TIMES_MEAN * total_m / changes.clip(1))
        limit_m = np.where(young[now], (FIRST_YEAR_TIMES * limit_m).clip(FIRST_YEAR_STEP_M), limit_m)
        limits_m[now] = limit_m.clip(MIN_STEP_M) * growth[now]
        back = recent & (np.abs(head_m - base_m) < np.abs(step_m) / 2)
        steps = ~back & (np.abs(change_m) > limits_m[now])
        added_m[now] = np.where(steps, change_m, -step_m * back)

        ordinary = np.isfinite(change_m) & ~steps & ~back
        size_m = np.where(ordinary, np.abs(change_m), 0)
        total_m, changes = total_m + size_m, changes + ordinary
        # A step that is soon undone or followed by another shows what this well can do by itself.
        largest_m = np.maximum(largest_m, np.where(back | steps & recent, np.abs(step_m), size_m))
        step_m = np.where(steps, change_m, step_m * ~back)
        base_m, step_week = np.where(steps, before_m[now], base_m), np.where(steps, now, step_week)
    return added_m.cumsum(axis=0), limits_m
