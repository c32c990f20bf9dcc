"""Spikes: a slip of the pen, a sensor out of the water, or a reading taken while the pump ran.

Water rises fast and falls slowly, and its neighbours move with it. A spike is a sudden step at one well that
is undone just as suddenly.
"""

import numpy as np

from phreatic.wells.hindsight.hydrograph import Hydrograph, allowance_m
from phreatic.wells.records import GROSS_M

MIN_READINGS = 5
_BRIEF_READINGS, _BRIEF_DAYS, _GROSS_BRIEF_DAYS = 2, 60, 365
_NEAR_READINGS, _NEAR_DAYS = 12, 5 * 365


def without_spikes(well: Hydrograph) -> np.ndarray:
    """The positions of the readings that are no spikes."""
    kept = np.arange(len(well))
    # Twice, since a large spike can hide a smaller one beside it.
    for test in (_spikes, _spikes, _stray_ends):
        if len(kept) >= MIN_READINGS and (found := test(well)).any():
            kept, well = kept[~found], well[~found]
    return kept


def _brief(day: np.ndarray, departure_m: float) -> bool:
    longest_days = _GROSS_BRIEF_DAYS if departure_m > GROSS_M else _BRIEF_DAYS
    return len(day) <= _BRIEF_READINGS or day[-1] - day[0] <= longest_days


def _spikes(well: Hydrograph) -> np.ndarray:
    level_m, spike = well.level_m, np.zeros(len(well), bool)
    for index, start in enumerate(well.sudden):
        if spike[start - 1]:
            continue
        base_m = level_m[start - 1]
        for end in well.sudden[index + 1 : index + 50]:
            departure_m = np.abs(level_m[start:end] - base_m).min()
            if not _brief(well.day[start:end], departure_m):
                break
            left_m = level_m[end] - base_m
            # Even a flashy well stays high for a while after a flood.
            drains = level_m[start] > base_m and left_m > max(well.usual_step_m, departure_m / 10)
            if abs(left_m) < departure_m / 2 and not drains and _outnumbered(level_m, start, end):
                spike[start:end] = not well.shared(start - 1, start)
                break
    return spike


def _outnumbered(level_m: np.ndarray, start: int, end: int) -> bool:
    """Between two spikes, the good readings look like a spike too. The median around them tells which is."""
    reach = 8 * (end - start)
    middle_m = np.median(level_m[max(0, start - reach) : end + reach])
    return abs(level_m[start] - middle_m) > abs(level_m[start - 1] - middle_m)


def _stray_ends(well: Hydrograph) -> np.ndarray:
    """At either end of the record no return can be seen, so the readings must lie far outside those near."""
    day, level_m, stray = well.day, well.level_m, np.zeros(len(well), bool)
    for step in well.sudden:
        edge = (np.arange(len(day)) < step) == (2 * step < len(day))
        away = np.abs(np.arange(len(day)) - step) > _NEAR_READINGS
        rest = ~edge & ~(away & (np.abs(day - day[step]) > _NEAR_DAYS))
        if not _brief(day[edge], np.inf):
            continue
        lowest_m, highest_m = level_m[rest].min(), level_m[rest].max()
        outside_m = np.maximum(lowest_m - level_m[edge], level_m[edge] - highest_m)
        far = outside_m.min() > max(2 * allowance_m(day[step] - day[step - 1]), highest_m - lowest_m)
        # Many readings that get there in several steps show a real rise or fall.
        at_once = len(outside_m) <= _BRIEF_READINGS or outside_m.min() > 2 / 3 * np.median(outside_m)
        if far and at_once and _brief(day[edge], outside_m.min()):
            stray[edge] |= not well.shared(step - 1, step)
    return stray
