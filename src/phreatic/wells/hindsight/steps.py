"""Spikes and datum jumps, judged from the readings on both sides.

Water rises fast and falls slowly, and its neighbours move with it. A fault is a sudden step at one well
that is undone just as suddenly (a spike) or never (a datum jump).
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from phreatic.wells.records import GROSS_M, Records, plausible_change_m

_MIN_READINGS = 5


def find_faults(records: Records) -> tuple[np.ndarray, np.ndarray]:
    """Which readings are spikes, and by how much [m] the datum jumps at each reading."""
    spike, jump_m = np.zeros(len(records.day), bool), np.zeros(len(records.day))
    for well, rows in records.restless_wells():
        day, level_m = records.day[rows], records.level_m[rows]
        shared = partial(records.shared, well)
        kept = np.arange(len(day))
        # Twice, since a large spike can hide a smaller one beside it.
        for test in (_spikes, _spikes, _stray_ends):
            if len(kept) >= _MIN_READINGS:
                kept = kept[~test(day[kept], level_m[kept], shared)]
        spike[rows] = True
        spike[rows][kept] = False
        if len(kept) >= _MIN_READINGS:
            jump_m[rows][kept] = _datum_jumps(day[kept], level_m[kept], shared)
    return spike, jump_m


def _sudden(day: np.ndarray, level_m: np.ndarray) -> np.ndarray:
    """The readings that follow a step beyond the plausible and three times the well's usual large step."""
    steps_m = np.abs(np.diff(level_m))
    # The largest few steps are passed over, since they are the suspects.
    rank = max(len(steps_m) - 1 - max(4, len(steps_m) // 50), (len(steps_m) - 1) // 3)
    usual_m = np.partition(steps_m, rank)[rank]
    return np.flatnonzero(steps_m > np.maximum(plausible_change_m(np.diff(day)), 3 * usual_m)) + 1


def _brief(day: np.ndarray, departure_m: float) -> bool:
    return len(day) <= 2 or day[-1] - day[0] <= (365 if departure_m > GROSS_M else 60)


def _spikes(day: np.ndarray, level_m: np.ndarray, shared: Callable[..., bool]) -> np.ndarray:
    sudden, spike = _sudden(day, level_m), np.zeros(len(day), bool)
    for index, start in enumerate(sudden):
        if spike[start - 1]:
            continue
        base_m = level_m[start - 1]
        for end in sudden[index + 1 : index + 50]:
            departure_m = np.abs(level_m[start:end] - base_m).min()
            if not _brief(day[start:end], departure_m):
                break
            if abs(level_m[end] - base_m) < departure_m / 2 and _outweighed(level_m, start, end):
                spike[start:end] = not shared(day[start - 1], day[start], level_m[start] - base_m)
                break
    return spike


def _stray_ends(day: np.ndarray, level_m: np.ndarray, shared: Callable[..., bool]) -> np.ndarray:
    """At either end of the record no return can be seen, so the readings must lie far outside all others."""
    stray = np.zeros(len(day), bool)
    for step in _sudden(day, level_m):
        edge, rest = (slice(step), slice(step, None))[:: 1 if 2 * step < len(day) else -1]
        if not _brief(day[edge], np.inf):
            continue
        lowest, highest = level_m[rest].min(), level_m[rest].max()
        outside_m = np.maximum(lowest - level_m[edge], level_m[edge] - highest).min()
        far = outside_m > max(2 * plausible_change_m(day[step] - day[step - 1]), highest - lowest)
        if far and _brief(day[edge], outside_m):
            stray[edge] |= not shared(day[step - 1], day[step], level_m[step] - level_m[step - 1])
    return stray


def _outweighed(level_m: np.ndarray, start: int, end: int) -> bool:
    """Between two spikes, the good readings look like a spike too. The record's median tells which is."""
    middle_m = np.median(level_m[max(0, start - 50 * (end - start)) : end + 50 * (end - start)])
    return abs(level_m[start] - middle_m) > abs(level_m[start - 1] - middle_m)


def _datum_jumps(day: np.ndarray, level_m: np.ndarray, shared: Callable[..., bool]) -> np.ndarray:
    """Sudden steps that the medians of the years before and after confirm."""
    jump_m, sudden = np.zeros(len(day)), _sudden(day, level_m)
    # A daily mean spreads one jump over two steps.
    for run in np.split(sudden, np.flatnonzero(np.diff(sudden) > 1) + 1) if len(sudden) else []:
        last, first = run[0] - 1, run[-1]
        before = slice(np.searchsorted(day, day[last] - 365, "right"), last + 1)
        after = slice(first, np.searchsorted(day, day[first] + 365))
        gap_days, step_m = day[first] - day[last], level_m[first] - level_m[last]
        if gap_days > 200 or min(np.ptp(day[before]), np.ptp(day[after])) < 150 or step_m == 0:
            continue
        lasting_m = np.median(level_m[after]) - np.median(level_m[before])
        confirmed = abs(lasting_m / step_m - 1) < 1 / 3 and _stays(level_m[before], level_m[after], step_m)
        if confirmed and not shared(day[last], day[first], step_m):
            # Between readings far apart, part of the step is the season's.
            jump_m[run] = np.diff(level_m[last : first + 1]) * (1 if gap_days <= 7 else lasting_m / step_m)
    return jump_m.round(3)


def _stays(before_m: np.ndarray, after_m: np.ndarray, step_m: float) -> bool:
    """A flood drains away, so its year spans more than the year before by about the step."""
    return np.ptp(after_m) - np.ptp(before_m) < abs(step_m) / 2
