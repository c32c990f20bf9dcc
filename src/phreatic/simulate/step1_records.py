"""The wells' daily readings beside their weather, on one axis of days counted from 1970."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from phreatic.arrays import day_numbers
from phreatic.errors import InputError
from phreatic.files.stored import Stored
from phreatic.simulate.drivers import PUMPING, STAND_INS, WARM_UP_DAYS, Drivers, Effect, complete_drivers
from phreatic.tables.layout import listed
from phreatic.weather.record import Weather
from phreatic.weather.variables import WEATHER
from phreatic.wells.observations import Wells

MAX_WELL_DAYS = 200_000_000
MIN_SHARED_READINGS = 4
"""A well uses a variable that is known at so many of its readings."""
_LONGEST_SHARE_DAYS = 90


def dates_of(day: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.asarray(day).astype("M8[D]").astype("M8[ns]"), name="date")


@dataclass(frozen=True)
class Record(Stored):
    """One well's mean head on each day that it was read."""

    day: np.ndarray
    head_m: np.ndarray
    ground_m: float = np.nan
    """On the datum of the heads."""

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, day=self.day[rows], head_m=self.head_m[rows])

    def days_each(self) -> np.ndarray:
        """The time that each reading stands for, so that a logger's year does not outvote decades by hand."""
        apart = np.diff(self.day).clip(max=_LONGEST_SHARE_DAYS)
        return (np.append(apart[:1], apart) + np.append(apart, apart[-1:])) / 2 if len(apart) else np.ones(1)

    def evenly(self, count: int) -> np.ndarray:
        """The positions of about `count` readings at most, evenly spread and with the last among them."""
        step = max(round(self.days_each().sum() / count), 1)
        return np.flatnonzero(np.diff((self.day[-1] - self.day) // step, append=-1))


@dataclass(frozen=True, repr=False)
class Network(Stored):
    sites: pd.DataFrame
    """`well_id, lon, lat, aquifer, measure`, and `trigger_m` on the datum of the heads."""
    records: list[Record]
    weather: Weather
    """On every day from the first reading or weather to the last."""

    @property
    def ids(self) -> pd.Index:
        return pd.Index(self.sites["well_id"], dtype="str", name="well_id")

    @cached_property
    def day(self) -> np.ndarray:
        return day_numbers(self.weather.days[:1]) + np.arange(len(self.weather.days))

    def known_at(self, well: int, record: Record) -> tuple[str, ...]:
        """The variables that `record` can be fitted to: known at its readings and, if predictors, varying."""
        at, names = record.day - self.day[0], []
        for name, values in _series(self.weather, well).items():
            if np.isfinite(values[at]).sum() >= MIN_SHARED_READINGS:
                span = values[max(at[0] - 365, 0) : at[-1] + 1]
                names += [name] * bool(name in WEATHER or np.nanmax(span) > np.nanmin(span))
        return tuple(names)

    def driven(self, well: int, record: Record) -> np.ndarray:
        """Which readings lie within the years of the well's leading driver, precipitation if it has any."""
        series = _series(self.weather, well)
        known = [np.flatnonzero(np.isfinite(series[name])) for name in self.known_at(well, record)]
        at = record.day - self.day[0]
        return np.any(
            [np.zeros(len(at), bool), *((at >= days[0]) & (at <= days[-1]) for days in known[:1])], axis=0
        )

    def last_onset(self, well: int, record: Record) -> int:
        """The day by which each of the well's predictors is known, and has made a fifth of its range."""
        series, onsets = _series(self.weather, well), [0]
        for name in (name for name in self.known_at(well, record) if name not in WEATHER):
            values = series[name][: record.day[-1] - self.day[0] + 1]
            span = np.fmax.accumulate(values) - np.fmin.accumulate(values)
            onsets.append(int(np.argmax(span > span[-1] / 5)))
        return int(self.day[0]) + max(onsets)

    def stand_ins(self, well: int, names: Iterable[str]) -> int:
        """One is enough, except for the doubt about the first years, where no variable has a gap."""
        series = _series(self.weather, well)
        return STAND_INS if any(np.isnan(series[name]).any() for name in names) else 1

    def drivers(
        self,
        well: int,
        effects: dict[str, Effect],
        last_known_day: int,
        other: Weather | None = None,
        stand_ins: int = STAND_INS,
    ) -> Drivers:
        """The variables named in `effects`. The `other` weather's values replace the record's."""
        first, recorded = int(self.day[0]), _series(self.weather, well)
        pumping = [name for name, effect in effects.items() if effect in PUMPING]
        latitude = float(self.sites["lat"].iloc[well])
        if other is None:
            given = {name: recorded[name] for name in effects}
            return complete_drivers(first, len(self.day), given, latitude, pumping, last_known_day, stand_ins)

        begins, ends = day_numbers(other.days[[0, -1]]).tolist()
        start = min(first, begins)
        length = max(first + len(self.day), ends + 1) - start
        before, after, changes = {}, {}, _series(other, well)
        for name in effects:
            before[name], new = np.full((2, length), np.nan)
            before[name][first - start :][: len(self.day)] = recorded[name]
            new[begins - start : ends - start + 1] = changes.get(name, np.nan)
            after[name] = np.where(np.isnan(new), before[name], new)
        drivers = complete_drivers(start, length, after, latitude, pumping, last_known_day, stand_ins)
        changed = np.any([np.abs(after[name] - before[name]) > 0 for name in effects], axis=0)
        if (same_days := int(np.argmax(changed))) < first - start + 366:
            return drivers
        # Changed years must not stand in for gaps that lie before the change.
        unchanged = complete_drivers(start, length, before, latitude, pumping, last_known_day, stand_ins)
        return drivers.after(unchanged, WARM_UP_DAYS + same_days)


def _series(weather: Weather, well: int) -> dict[str, np.ndarray]:
    station = weather.well_station.iloc[well]
    return {name: daily.values[:, station] for name, daily in weather.variables.items()}


def gather_network(wells: Wells, weather: Weather, trigger_m: pd.Series) -> Network:
    """`wells` are screened. Those without a reading are left out."""
    ids = wells.readings["well_id"].astype("category").cat
    day, level_m = day_numbers(wells.readings["date"]), wells.readings["level_m"].to_numpy(float)
    if not len(day):
        raise InputError("The screening left no reading. See wells/quality.csv, or set screen to false.")
    codes = ids.codes.to_numpy()
    new_day = np.flatnonzero(np.append(True, (codes[1:] != codes[:-1]) | (day[1:] != day[:-1])))
    head_m = np.add.reduceat(level_m, new_day) / np.diff(new_day, append=len(day))
    day, codes = day[new_day], codes[new_day]
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    rows = dict(zip(ids.categories[codes[starts]], map(slice, starts, [*starts[1:], None]), strict=True))
    sites = wells.sites[wells.sites["well_id"].isin(rows)].reset_index(drop=True)
    ground_m = sites["elevation_m"].where(sites["measure"] == "head", 0.0)
    records = [
        Record(day[rows[well]], head_m[rows[well]], float(ground))
        for well, ground in zip(sites["well_id"], ground_m, strict=True)
    ]

    read = dates_of(np.array([day.min(), day.max()]))
    first, last = min(read[0], weather.days[0]), max(read[1], weather.days[-1])
    require_room(first, last, len(sites))
    network = Network(
        sites[["well_id", "lon", "lat", "aquifer", "measure"]].assign(
            trigger_m=trigger_m.reindex(sites["well_id"]).to_numpy(float)
        ),
        records,
        weather.for_wells(sites).between(first, last),
    )
    if not any(network.known_at(well, record) for well, record in enumerate(records)):
        raise InputError(
            f"No well has {MIN_SHARED_READINGS} readings on days with {listed(weather.variables)}. The "
            f"weather runs from {weather.days[0]:%Y-%m-%d} to {weather.days[-1]:%Y-%m-%d}, and the readings "
            f"from {read[0]:%Y-%m-%d} to {read[1]:%Y-%m-%d}. Give weather for the years that were read."
        )
    return network


def require_room(first: pd.Timestamp, last: pd.Timestamp, wells: int) -> None:
    if (last - first).days * wells > MAX_WELL_DAYS:
        raise InputError(
            f"{wells:,} wells from {first:%Y} to {last:%Y} exceed the limit of {MAX_WELL_DAYS:,} wells times "
            "days. Leave out the earliest years, or split the wells between studies."
        )
