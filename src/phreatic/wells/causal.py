"""Faults judged from the past alone, as a forecaster would have had to on the day."""

from collections.abc import Callable
from functools import partial

import numpy as np

from phreatic.wells.records import GROSS_M, Records, plausible_change_m

DRY_SHARE = 0.1


def find_faults(records: Records) -> tuple[np.ndarray, np.ndarray]:
    """Which readings are held back, and each lasting shift [m] at the reading that ends its hold."""
    held, shift_m = np.zeros(len(records.day), bool), np.zeros(len(records.day))
    for well, rows in records.restless_wells():
        held[rows], shift_m[rows] = _hold(
            records.day[rows], records.level_m[rows], partial(records.shared, well)
        )
    return held, shift_m


def find_dry(records: Records, flat: np.ndarray) -> np.ndarray:
    """Which `flat` readings lie at the bottom of all that the well read before, as when it has run dry."""
    dry, rows = np.zeros(len(flat), bool), np.flatnonzero(flat)
    apart = (np.diff(rows) > 1) | (np.diff(records.level_m[rows]) != 0)
    for run in np.split(rows, np.flatnonzero(apart) + 1) if len(rows) else []:
        start = records.starts[np.searchsorted(records.starts, run[0], "right") - 1]
        flat_m, before_m = records.level_m[run[0]], records.level_m[start : run[0]]
        if len(before_m := before_m[before_m != flat_m]):
            dry[run] = (before_m < flat_m).mean() <= DRY_SHARE
    return dry


def _hold(day: np.ndarray, level_m: np.ndarray, shared: Callable[..., bool]) -> tuple[np.ndarray, np.ndarray]:
    """Hold readings back from a step that is far beyond anything the well has done, until the level
    returns or has lasted long enough to be the well's new one."""
    held, shift_m = np.zeros(len(day), bool), np.zeros(len(day))
    steps_m = np.abs(np.diff(level_m, prepend=level_m[0]))
    # Until a well has been through every season, its first flood must pass.
    floor_m = plausible_change_m(np.diff(day, prepend=day[0])) * np.where(day - day[0] < 365, 5, 2)
    largest_m, lowest, highest, seen = 0.0, np.inf, -np.inf, 0
    for start in np.flatnonzero(steps_m > floor_m).tolist():
        if start < seen:
            continue
        largest_m = steps_m[seen:start].max(initial=largest_m)
        lowest, highest = level_m[seen:start].min(initial=lowest), level_m[seen:start].max(initial=highest)
        seen, base_m = start, level_m[start - 1]
        limit_m, step_m = max(floor_m[start], 4 * largest_m), level_m[start] - base_m
        familiar = lowest - limit_m / 2 <= level_m[start] <= highest + limit_m / 2
        if abs(step_m) <= limit_m or familiar or shared(day[start - 1], day[start], step_m):
            continue

        later = slice(start, min(2 * start, len(day)))  # a hold never outweighs the history behind it
        departure_m = np.abs(level_m[later] - base_m)
        back = departure_m <= limit_m
        lasted = day[later] - day[start] >= np.where(departure_m > GROSS_M, 90, 30)
        end = start + int(np.argmax(np.append(back | lasted, True)))
        held[start:end] = True
        if end == len(day):
            break
        if abs(level_m[end] - base_m) > limit_m:
            shift_m[end] = level_m[end] - base_m
        elif steps_m[end] < abs(step_m) / 2:  # it drained away like a flood, so the next one may pass
            largest_m = abs(step_m)
        lowest, highest, seen = min(lowest, level_m[end]), max(highest, level_m[end]), end + 1
    return held, shift_m
