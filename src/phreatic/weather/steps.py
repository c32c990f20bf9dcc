"""The days that each dated value covers. Days are counted from 1970."""

from typing import NamedTuple

import numpy as np

from phreatic.arrays import day_numbers
from phreatic.weather.rows import STEP_DAYS

_WEEK, _MONTH, _YEAR = (STEP_DAYS[step] for step in ("week", "month", "year"))
# So many equal gaps in a row are a change of time step, and not values gone missing.
_GAPS_IN_A_RUN = {1: 6, _WEEK: 6, _MONTH: 3, _YEAR: 3}


class Cover(NamedTuple):
    first: np.ndarray
    last: np.ndarray
    is_assumed: np.ndarray
    """Where nothing says whether a step of several days starts or ends on its date."""


def usual_steps(days: np.ndarray, file: np.ndarray, listed_days: np.ndarray) -> np.ndarray:
    """The time step around each of the ascending `days` that have a value; 0 for a single day.

    `listed_days` include those whose cell is blank. Each file has its own step, except that a file of one
    or two rows, such as this week's, continues the record before it.
    """
    steps = np.zeros(len(days), int)
    if len(days) < 2:
        return steps + (_step_of(listed_days, listed_days) if len(listed_days) > 1 else 0)
    if days[-1] - days[0] == len(days) - 1:
        return steps + 1
    starts = np.flatnonzero(np.diff(file, prepend=-1))
    starts = starts[(np.diff(starts, append=len(days)) > 2) & (starts > 1)]
    for start, stop in zip([0, *starts], [*starts, len(days)], strict=True):
        own = days[start:stop]
        steps[start:stop] = _step_of(own, listed_days[(listed_days >= own[0]) & (listed_days <= own[-1])])

    gaps = np.diff(days)
    gaps = np.select([(gaps >= 28) & (gaps <= 31), gaps == 366], [_MONTH, _YEAR], gaps)
    starts = np.flatnonzero(np.diff(gaps, prepend=0))
    stops = np.append(starts[1:], len(gaps))
    for step, least in _GAPS_IN_A_RUN.items():
        runs = (gaps[starts] == step) & (stops - starts >= least)
        for start, stop in zip(starts[runs], stops[runs] + 1, strict=True):
            if step != _MONTH or _is_monthly(days[start:stop]):
                steps[start:stop] = step
    return steps


def _step_of(days: np.ndarray, listed_days: np.ndarray) -> int:
    gaps = np.diff(days)
    step = int(np.quantile(gaps, 0.25, method="lower"))  # missing values only ever lengthen a gap
    if 28 <= step <= 31:
        if _is_monthly(days):
            return _MONTH
        step -= step == _MONTH  # about 30 days, yet not calendar months
    is_regular = len(gaps) > 2 and np.mean(np.abs(gaps - step) <= step / 6) > 0.6
    if len(listed_days) > len(days) and not is_regular:  # the blank cells are gaps in the table's own step
        return _step_of(listed_days, listed_days)
    return _YEAR if step == 366 else step


def _is_monthly(days: np.ndarray) -> bool:
    """Whether most dates fall on the same day of the month, or at its end."""
    day_of_month = days - period_bounds(days, "M")[0]
    return bool(np.mean(np.abs(day_of_month - np.median(day_of_month)) <= 3) > 0.7)


def period_bounds(days: np.ndarray, period: str) -> tuple[np.ndarray, np.ndarray]:
    """The first and last day of each day's month (`M`) or year (`Y`)."""
    start = days.astype("M8[D]").astype(f"M8[{period}]")
    return day_numbers(start), day_numbers(start + 1) - 1


def cover(days: np.ndarray, steps: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Cover:
    """`starts` and `ends` mark the dates known to start or to end their step.

    A value covers the days up to the next date, or since the previous one; beside a gap, one usual step.
    Other dates count as starts, so that no value can be used before its days are over. A monthly value
    covers its calendar month, whichever day it bears.
    """
    if (steps == 1).all():
        return Cover(days, days, np.zeros(len(days), bool))
    month_first, month_last = period_bounds(days, "M")
    long = steps > 1
    ends = ends | (~starts & (days == month_last)[long].all())
    starts = starts | (days == month_first)[long].all()
    before, after = np.diff(days, prepend=-(10**6)), np.diff(days, append=10**6)
    gap, other_gap = np.where(ends, before, after), np.where(ends, after, before)
    length = np.where(gap < 2 * steps, gap, np.where(4 * other_gap <= steps, other_gap, steps))
    first, last = np.where(ends, days - length + 1, days), np.where(ends, days, days + length - 1)

    is_assumed = (length > 1) & ~starts & ~ends
    for step, period in ((_MONTH, "M"), (_YEAR, "Y")):
        begin, end = period_bounds(days, period)
        whole = (steps == step) & (days - before < begin) & (days + after > end)
        if step == _YEAR:  # a water year has other bounds
            whole &= (days == begin) | (days == end)
        first, last, is_assumed = (
            np.where(whole, begin, first),
            np.where(whole, end, last),
            is_assumed & ~whole,
        )
    return Cover(first, last, is_assumed)


def repeats_monthly(days: np.ndarray, values: np.ndarray) -> bool:
    """Whether each month's figure is copied onto its days, as pumping often is."""
    changed = np.flatnonzero(np.abs(np.diff(values)) > 0) + 1
    if not 3 <= len(changed) <= len(days) / 20:
        return False
    return bool((days[changed] == period_bounds(days[changed], "M")[0]).all())
