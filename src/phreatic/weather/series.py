"""From one variable's dated rows to one value a day, or a step, at each station."""

import logging

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.layout import listed
from phreatic.weather.daily import Spans
from phreatic.weather.limits import is_impossible, report_impossible, require_believable
from phreatic.weather.rows import Given, Rows
from phreatic.weather.steps import Cover, cover, period_bounds, repeats_monthly, usual_steps
from phreatic.weather.variables import RAIN, TOTALS

log = logging.getLogger(__name__)

_DAY_S, _HOUR_S = 86400, 3600
_WHOLE_DAY_SHARE = 0.8


class SeriesReader:
    """`blank_rain` says what blank and absent days mean, `dry` or `missing`, in a record without a zero."""

    def __init__(self, name: str, given: Given, blank_rain: str | None = None) -> None:
        self.name, self.origins, self.blank_rain = name, given.origins, blank_rain
        self._stations = [Rows.join(parts) for parts in given.stations.values()]
        self._is_rate = np.array([origin.is_rate for origin in self.origins])
        self._stated_steps = np.array([origin.step_days for origin in self.origins])
        self._lag_days = np.array([origin.lag_days for origin in self.origins])
        self._published_yearly = np.array([origin.published_yearly for origin in self.origins])
        self._starts, self._ends = (
            np.array([origin.dated_by == side for origin in self.origins]) for side in ("start", "end")
        )
        self._rejected: list[Rows] = []
        self._counts = np.zeros(len(self.origins), int)
        self._assumed: set[str] = set()

    def read(self) -> list[Spans]:
        # The longest record goes first, and lends its step to any station with a single value.
        found: dict[int, Spans] = {}
        usual_step = 0
        for station in np.argsort([-np.isfinite(rows.value).sum() for rows in self._stations], kind="stable"):
            found[station], step = self._read_station(self._stations[station], usual_step)
            usual_step = usual_step or step
        spans = [found[station] for station in range(len(found))]
        if self._rejected:
            report_impossible(self.name, Rows.join(self._rejected), self._counts, self.origins)
        certain = all(origin.unit_is_certain for origin in self.origins)
        require_believable(self.name, spans, [self._files(rows) for rows in self._stations], certain)
        if self._assumed:
            log.warning(
                "%s: each value of %s is taken to cover the days from its date on, so that none is used "
                "early. Set weather.dated_by to end if a date is the last day of its step, or else to start.",
                listed(sorted(self._assumed), 3),
                self.name,
            )
        return spans

    def _files(self, rows: Rows) -> str:
        return listed((self.origins[at].place for at in pd.unique(rows.origin)), 3)

    def _read_station(self, listed_rows: Rows, usual_step: int) -> tuple[Spans, int]:
        rows = listed_rows.take(~np.isnan(listed_rows.value))
        if not len(rows.time):
            return Spans(*np.zeros((4, 0), int)), 0
        if (np.diff(rows.time // _DAY_S) <= 0).any():
            rows = self._once_each(rows)
        day = rows.time // _DAY_S
        firsts = np.flatnonzero(np.diff(day, prepend=day[0] - 1))
        counts, origin = np.diff(firsts, append=len(day)), rows.origin[firsts]
        listed_days = (
            day[firsts] if len(day) == len(listed_rows.time) else np.unique(listed_rows.time // _DAY_S)
        )

        steps = usual_steps(day[firsts], origin, listed_days)
        steps[np.convolve(counts > 1, [1, 1, 1])[1:-1] > 0] = 1  # on and beside days with several values
        steps = np.where((self._stated_steps[origin] > 0) & (counts == 1), self._stated_steps[origin], steps)
        if not (steps := np.where(steps > 0, steps, usual_step)).all():
            raise InputError(
                f"{rows.places(self.origins)}: a single date cannot show whether {self.name} is a day's, a "
                f"week's or a month's. Give more dates, or set weather.steps, as in {{{self.name}: week}}."
            )
        covered = cover(day[firsts], steps, self._starts[origin], self._ends[origin])
        self._assumed |= {self.origins[at].place for at in np.unique(origin[covered.is_assumed])}

        value = self._per_day(rows, firsts, counts, covered)
        published = covered.last
        if not self._stated_steps[origin].any() and repeats_monthly(covered.last, value):
            published = period_bounds(published, "M")[1]
        if (yearly := self._published_yearly[origin]).any():
            published = np.where(yearly, period_bounds(published, "Y")[1], published)
        spans = Spans(covered.first, covered.last, value, published + self._lag_days[origin])
        if self.name == RAIN:
            if not (rows.value == 0).any():
                spans = self._with_dry_days(spans, listed_days, rows)
            spans = spans._replace(value=spans.value.clip(0))
        return Spans(*(part[~np.isnan(spans.value)] for part in spans)), int(np.median(steps))

    def _once_each(self, rows: Rows) -> Rows:
        """In time order, without copies. Values that disagree are never settled by the order of the files."""
        time = rows.time.copy()
        for origin in np.unique(rows.origin) if len(np.unique(time // _DAY_S)) < len(time) else []:
            own = rows.origin == origin
            times = np.unique(time[own])
            if len(times) > 1 and np.diff(times // _DAY_S).all():  # one value a day, at whatever hour
                time[own] -= time[own] % _DAY_S
                continue
            time[own] += _clocks_went_back(time[own])  # a second later, so that both hours count
            if self._ends[origin]:  # the hour that ends at midnight belongs to the day before
                time[own & (time % _DAY_S == 0)] -= 1
        rows = rows._replace(time=time).take(np.lexsort((np.isinf(rows.value), time)))
        again = np.diff(rows.time, prepend=rows.time[0] - 1) == 0
        if not again.any():
            return rows
        clash = again & ~np.isinf(rows.value) & ~np.isclose(rows.value, np.roll(rows.value, 1), atol=1e-3)
        if clash.any():
            pair = rows.take(np.flatnonzero(clash)[0] + np.array([-1, 0]))
            day = np.datetime64(int(pair.time[0] // _DAY_S), "D")
            remedy = (
                "Keep one value. If they are of different places, name the column of wells or stations in "
                "weather.columns, or choose rows with weather.where. If they are of different hours, name "
                "the column of times, as in {time: ...}."
                if pair.origin[0] == pair.origin[1]
                else "Give each date once. If the files are of different places, name each after its well, "
                "or give it columns of station, lon and lat."
            )
            raise InputError(
                f"{pair.places(self.origins)}: different values of {self.name} for one date "
                f"({pair.value[0]:g} and {pair.value[1]:g} on {day}). {remedy}"
            )
        return rows.take(~again)

    def _per_day(self, rows: Rows, firsts: np.ndarray, counts: np.ndarray, covered: Cover) -> np.ndarray:
        """A value for each date, in mm a day for a total, and NaN where it cannot be used."""
        length = covered.last - covered.first + 1
        row_days, is_rate = np.repeat(length / counts, counts), self._is_rate[rows.origin]
        bad = is_impossible(self.name, np.where(is_rate, rows.value * row_days, rows.value), row_days)
        self._counts += np.bincount(rows.origin, minlength=len(self.origins))
        if bad.any():
            self._rejected.append(rows.take(bad))
        value = np.where(bad, 0, rows.value.clip(0) if self.name == RAIN else rows.value)
        good = np.add.reduceat(~bad, firsts, dtype=int)
        shared_by = np.where(is_rate[firsts] | (self.name not in TOTALS), good.clip(1), length)
        enough = good > 0
        if counts.max() > 1:
            usual = (
                pd.Series(counts).rolling(9, center=True, min_periods=1).quantile(0.5, "higher").to_numpy()
            )
            if np.mean(counts == usual) >= 0.5:  # a steady logger, and not one that notes only events
                enough = good >= _WHOLE_DAY_SHARE * usual
        return np.where(enough, np.add.reduceat(value, firsts) / shared_by, np.nan)

    def _with_dry_days(self, spans: Spans, listed_days: np.ndarray, rows: Rows) -> Spans:
        """Many observers write down only the days on which it rained."""
        holes = spans.first[1:] - spans.last[:-1] - 1
        if self.blank_rain == "dry":
            days = np.arange(min(listed_days[0], spans.first[0]), listed_days[-1] + 1)
            latest = np.searchsorted(spans.first, days, "right") - 1
            dry = days[(latest < 0) | (days > spans.last[latest])]
            order = np.argsort(np.r_[spans.first, dry])
            return Spans(
                *(np.r_[part, new][order] for part, new in zip(spans, (dry, dry, 0 * dry, dry), strict=True))
            )
        often = np.count_nonzero(holes > 0) > max(2, 0.15 * len(spans.value))
        if self.blank_rain is None and often and holes.sum() > (spans.last[-1] - spans.first[0]) / 4:
            raise InputError(
                f"{self._files(rows)}: {RAIN} is never zero, and {holes.sum():,} days are blank or absent. "
                "Set weather.blank_rain to dry if no rain fell on them, or else to missing."
            )
        return spans


def _clocks_went_back(time: np.ndarray) -> np.ndarray:
    """The second pass through one night hour, on a weekend in spring or autumn, among hourly `time`s."""
    hour, again = time // _HOUR_S, pd.Series(time).duplicated().to_numpy()
    if not again.any():
        return again
    when, twice = pd.DatetimeIndex(time[again].astype("M8[s]")), hour[again]
    plausible = (
        when.hour.isin([23, 0, 1, 2, 3]) & (when.day_of_week >= 4) & when.month.isin([2, 3, 4, 9, 10, 11])
    )
    for beside in (twice - 1, twice + 1):
        plausible &= np.isin(beside, hour) & ~np.isin(beside, twice)
    repeated = np.zeros(len(time), bool)
    repeated[again] = plausible
    return repeated
