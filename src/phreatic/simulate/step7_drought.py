"""Droughts in the filled record, and each well's latest level against the usual for the season."""

from typing import NamedTuple

import numpy as np

from phreatic.evaluation.distribution import STANDARD_DEVIATIONS
from phreatic.hydrology.drought import MIN_YEARS, droughts, standardised_index
from phreatic.simulate.months import Months, months_of
from phreatic.simulate.step1_records import Record
from phreatic.simulate.step3_validate import EXPLAINED, WellFit
from phreatic.simulate.step5_fill import Alone, Filled
from phreatic.units import YEAR_DAYS

USUAL = (0.1, 0.9)
"""The usual range lies between these quantiles of the same season in other years."""
CLASSES = {
    0.1: "much below normal",
    0.25: "below normal",
    0.75: "normal",
    0.9: "above normal",
    2: "much above normal",
}
"""The classes of the USGS Groundwater Watch, by the share of years that were lower."""
TOO_SHORT = f"under {MIN_YEARS} years"
NEAR_DAYS, SEASON_DAYS = 92, 15
EVENT_COLUMNS = ["start", "end", "months", "lowest_sgi", "severity", "read_share", "ongoing"]
STATUS_COLUMNS = [
    *("date", "head_m", "lower_m", "upper_m", "last_reading", "usual_low_m", "usual_m", "usual_high_m"),
    *("years", "percentile", "class", "sgi"),
]


class WellDrought(NamedTuple):
    monthly_m: np.ndarray
    """NaN where neither readings nor drivers say enough."""
    sgi: np.ndarray
    read: np.ndarray
    """The months with a reading."""
    events: list[tuple]
    status: tuple


def assess_drought(
    record: Record, fitted: WellFit, own: Alone, filled: Filled, day: np.ndarray
) -> WellDrought:
    """Away from its readings, a well's record counts only where drivers that explain it are known."""
    within = (day >= record.day[0]) & (day <= record.day[-1])
    trusted = (within & (own.away_days <= NEAR_DAYS)) | (own.heads.unknown < 0.5) & (
        fitted.status == EXPLAINED
    )
    months = Months(day)
    counted = months.mean(trusted) * months.days
    monthly_m = np.where(
        counted >= 14, months.mean(filled.head_m * trusted) * months.days / counted.clip(1), np.nan
    )
    index, read = standardised_index(monthly_m), np.isin(months.number, months_of(record.day))
    latest = np.flatnonzero(np.isfinite(index))[-1:]
    events = [
        (
            months.time[first],
            months.time[last],
            length,
            lowest,
            severity,
            read[first : last + 1].mean(),
            last in latest,
        )
        for first, length, lowest, severity in droughts(index)
        for last in [first + length - 1]
    ]
    today = int(np.flatnonzero(trusted)[-1])
    reach_m = STANDARD_DEVIATIONS * filled.sd_m[today]
    level = (filled.head_m[today], filled.head_m[today] - reach_m, filled.head_m[today] + reach_m)
    dates = np.array([day[today], record.day[-1]], "M8[D]")
    recent = index[months.number >= months_of(day[today]) - 1][:2]
    sgi = [np.nan, *recent[np.isfinite(recent)]][-1]
    status = (dates[0], *level, dates[1], *_against_season(filled.head_m, trusted, today), sgi)
    return WellDrought(monthly_m, index, read, events, status)


def _against_season(head_m: np.ndarray, trusted: np.ndarray, today: int) -> tuple:
    anniversaries = today - np.round(YEAR_DAYS * np.arange(1, today / YEAR_DAYS)).astype(int)
    season = (anniversaries[:, None] + np.arange(-SEASON_DAYS, SEASON_DAYS + 1)).clip(0)
    usual_m, years = head_m[season][trusted[season]], int(trusted[season].any(axis=1).sum())
    if years < MIN_YEARS:
        return (np.nan, np.nan, np.nan, years, np.nan, TOO_SHORT)
    share = np.mean(usual_m < head_m[today]) + np.mean(usual_m == head_m[today]) / 2
    name = next(name for bound, name in CLASSES.items() if share < bound)
    return (*np.quantile(usual_m, [USUAL[0], 0.5, USUAL[1]]), years, 100 * share, name)


def usual_low_m(monthly_m: np.ndarray, first_month: int, month: np.ndarray) -> np.ndarray:
    """The low end of the usual range of monthly means, for the calendar month of each `month`."""
    low_m = np.full(12, np.nan)
    for calendar in range(12):
        levels_m = np.sort(monthly_m[(calendar - first_month) % 12 :: 12])
        if (years := np.isfinite(levels_m).sum()) >= MIN_YEARS:
            low_m[calendar] = np.interp(USUAL[0] * (years - 1), range(years), levels_m[:years])
    return low_m[month % 12]
