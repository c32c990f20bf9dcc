"""Datum jumps: a new survey, a shortened casing, or a sensor hung at another depth.

A sudden step is a jump if the record without it is an ordinary one. A flood or a drought fails that test: the
well has made such steps before, or changes as much from year to year, or finds its way back.
"""

from typing import NamedTuple

import numpy as np

from phreatic.units import YEAR_DAYS
from phreatic.wells.hindsight.hydrograph import Hydrograph, allowance_m

_MIN_SIDE_READINGS, _SHORT_RECORD_READINGS = 3, 10
_MOST_TRIED, _MOST_JUMPS = 10, 4
_YEARS_COMPARED = 3
# A jump is this many times the well's largest step of its direction, the run-up to it, the large changes from
# year to year, and what the years around it stray by.
_TIMES_LARGEST_STEP, _TIMES_RUN_UP, _TIMES_YEARLY, _TIMES_STRAYS = 1.5, 4, 2.75, 2
# Within a week, water never falls by four times its largest fall, seldom rises by both six times its largest
# rise and its whole range, and never by twelve times.
_NEVER_FALLS, _SELDOM_RISES, _NEVER_MOVES, _WEEK_DAYS = 4, 6, 12, 7
# A rise may be a flood that has yet to drain. It is followed for two months at least, and must be larger
# until it has lasted two years.
_FLOOD_DAYS, _DRAINED_DAYS, _TIMES_YEARLY_UNDRAINED = 60, 730, 4.5
# A daily or monthly mean spreads one jump over two steps.
_TWO_MEANS_DAYS = 62


class Jump(NamedTuple):
    before: int
    after: int
    """Readings on the old and the new datum. A daily mean between them may mix the two."""
    size_m: float


def find_jumps(well: Hydrograph) -> list[Jump]:
    """Take all sudden steps for jumps, then drop the most doubtful until the rest are beyond doubt."""
    jumps = _sudden_steps(well)
    while jumps:
        sized = _sized(well, jumps)
        mended_m = well.level_m - offsets_m(well, sized)
        doubts = [_doubt(well, mended_m, jump) for jump in sized]
        if max(doubts) < 1:
            # A well that keeps stepping up and down is following a pump or a sluice.
            return sized if len(sized) <= _MOST_JUMPS else []
        del jumps[np.argmax(doubts)]
    return []


def offsets_m(well: Hydrograph, jumps: list[Jump]) -> np.ndarray:
    """How far each reading's datum lies above the first reading's."""
    offset_m = np.zeros(len(well))
    for before, after, size_m in jumps:
        offset_m[before + 1 : after] += well.level_m[before + 1 : after] - well.level_m[before]
        offset_m[after:] += size_m
    return offset_m


def _sudden_steps(well: Hydrograph) -> list[Jump]:
    sudden, level_m = well.sudden, well.level_m
    times = 2 if len(well) < _SHORT_RECORD_READINGS else 1
    runs = np.split(sudden, np.flatnonzero(np.diff(sudden) > 1) + 1) if len(sudden) else []
    steps = [
        Jump(run[0] - 1, run[-1], level_m[run[-1]] - level_m[run[0] - 1])
        for run in runs
        if len(run) == 1 or (len(run) == 2 and well.day[run[1]] - well.day[run[0] - 1] <= _TWO_MEANS_DAYS)
    ]
    steps = [
        step
        for step in sorted(steps, key=lambda step: -abs(step.size_m))[:_MOST_TRIED]
        if step.size_m
        and min(step.before + 1, len(well) - step.after) >= _MIN_SIDE_READINGS
        and abs(step.size_m) > times * allowance_m(well.day[step.after] - well.day[step.before])
        and not well.shared(step.before, step.after)
    ]
    return sorted(steps)


def _sized(well: Hydrograph, steps: list[Jump]) -> list[Jump]:
    """Between readings far apart, part of a step is the season's. The same season a year apart tells too."""
    earlier, later = well.year_apart
    mended_m = well.level_m - offsets_m(well, steps)
    yearly_m = mended_m[later] - mended_m[earlier]
    across = [(earlier <= step.before) & (later >= step.after) for step in steps]
    elsewhere_m = yearly_m[~np.any(across, axis=0)]
    if len(elsewhere_m) < 2:
        return steps
    trend_m, gaps_days = np.median(elsewhere_m), np.diff(well.day)
    step_variance = np.mean(np.diff(mended_m) ** 2)
    sized = []
    for (before, after, step_m), pairs in zip(steps, across, strict=True):
        gap_days = well.day[after] - well.day[before]
        natural_m = trend_m * gap_days / YEAR_DAYS
        if pairs.any():
            # Each of the two measures weighs by how steady it is at this well.
            variance = step_variance * gap_days / gaps_days.mean()
            weight = variance / (variance + elsewhere_m.var() + 1e-12)
            natural_m += weight * (trend_m - np.mean(yearly_m[pairs]) - natural_m)
        sized.append(Jump(before, after, round(step_m - natural_m, 3)))
    return sized


def _doubt(well: Hydrograph, mended_m: np.ndarray, jump: Jump) -> float:
    """The well's own movements over the most that they may be beside this jump. Under 1 confirms it."""
    day, (before, after, size_m) = well.day, jump
    gap_days, followed_days, rises = day[after] - day[before], day[-1] - day[after], size_m > 0
    if not size_m or (rises and followed_days < _FLOOD_DAYS):
        return np.inf
    # From here on the jump is upward, and levels are in units of its size.
    level = mended_m / size_m
    largest_step = (np.diff(level) / np.sqrt(np.maximum(np.diff(day) / gap_days, 1))).max()
    # Water that moves so fast also moves just before and after.
    run_up = max(level[before] - level[before - 2], level[after + 2] - level[after])
    trend, spread = _yearly_changes(well, level, jump)
    strays = _strays(day, level - trend * (day - day[before]) / YEAR_DAYS, jump)
    natural = spread * (_TIMES_YEARLY_UNDRAINED if rises and followed_days < _DRAINED_DAYS else _TIMES_YEARLY)
    if gap_days <= _WEEK_DAYS:
        by_rain = np.clip(np.ptp(level), _SELDOM_RISES * largest_step, _NEVER_MOVES * largest_step)
        natural = min(natural, by_rain if rises else _NEVER_FALLS * largest_step)
        # So fast a step stays doubtful only if the water comes most of the way back, as after a great flood.
        strays -= min(spread, 0.25) * (_NEVER_MOVES * largest_step < 1)
    return max(
        _TIMES_LARGEST_STEP * largest_step,
        natural,
        _TIMES_RUN_UP * (run_up - well.usual_step_m / abs(size_m)),
        _TIMES_STRAYS * strays,
    )


def _yearly_changes(well: Hydrograph, level: np.ndarray, jump: Jump) -> tuple[float, float]:
    """The usual change in a year, and a large departure from it."""
    earlier, later = well.year_apart
    yearly = level[later] - level[earlier]
    # Only the past gives the trend, or a flood's recession would pass for one.
    trend = np.median(past) if len(past := yearly[later <= jump.before]) >= 2 else 0.0
    spread = np.quantile(np.abs(yearly - trend), 0.9) if len(yearly) >= 3 else np.ptp(level)
    # Few years understate what a well can do, and a long gap gives it more time.
    gap_years = (well.day[jump.after] - well.day[jump.before]) / YEAR_DAYS
    return trend, spread * (1 + 2 / max(len(yearly), 3)) * np.sqrt(max(gap_years, 1))


def _strays(day: np.ndarray, level: np.ndarray, jump: Jump) -> float:
    """How far the mended levels of the years around a jump move as they would had the water made the step.

    They would sink as it found its way back, have sunk into it, or go on rising.
    """
    before = _year_medians(day[jump.before] - day[jump.before :: -1], level[jump.before :: -1])
    after = _year_medians(day[jump.after :] - day[jump.after], level[jump.after :])
    return max(before[0] - after.min(), before.max() - after[0], after[0] - before[0])


def _year_medians(days_away: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Of the nearest years that have readings."""
    starts = np.flatnonzero(np.diff((days_away + 30) // YEAR_DAYS)) + 1
    return np.array([np.median(year) for year in np.split(level, starts)[:_YEARS_COMPARED]])
