"""Step 1: what the models learn from, and the months for which that allows an estimate."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import month_numbers
from phreatic.errors import InputError
from phreatic.evaluation.climatology import climatology
from phreatic.files.fields import Fields
from phreatic.files.stored import Stored
from phreatic.storage.variables import Drivers
from phreatic.weather.record import Weather

Period = tuple[str, str]

CALENDAR, STORAGE = "season", ("tws", "gws")
WAVES = {"season_sin": np.sin, "season_cos": np.cos}
# A network's window needs 11 months before the first that it estimates.
SPIN_UP_MONTHS = 12
# A month of a user's driver counts when this share of its days has a value.
FULL_MONTH = 0.8

log = logging.getLogger(__name__)


class Predictors(Fields):
    """Monthly fields from a year before they begin until one of them ends.

    A month that a field lacks repeats another year's. It only warms up the models' memories, and is never
    estimated.
    """

    __slots__ = ()
    value: xr.DataArray
    """On (time, lat, lon, predictor), each in its own unit."""
    covered: xr.DataArray
    """On (time, predictor): the months that are no such repeats."""
    is_calendar: xr.DataArray
    """On (predictor): the sine and cosine of the season, which the networks need to be told."""
    is_storage: xr.DataArray
    storage: xr.DataArray
    """For the regression baseline: groundwater storage where it spans the months, and else total storage."""

    @property
    def measured(self) -> xr.DataArray:
        return self.value.isel(predictor=~self.is_calendar.values)

    @property
    def months(self) -> pd.DatetimeIndex:
        """Those that every predictor covers."""
        return self.indexes["time"][self.covered.all("predictor").values]

    def require(self, needed: pd.DatetimeIndex, key: str) -> None:
        time = self.indexes["time"]
        records = zip(self.predictor.values, self.covered.values.T, strict=True)
        _require_cover({name: time[covered] for name, covered in records}, needed, key)

    def outside_range(self, fitted: pd.DatetimeIndex, time: pd.DatetimeIndex) -> xr.DataArray:
        """Where (time, lat, lon) any predictor lies beyond that pixel's values in all `fitted` months."""
        seen, value = self.measured.sel(time=slice(fitted[0], fitted[-1])), self.measured.sel(time=time)
        return ((value < seen.min("time")) | (value > seen.max("time"))).any("predictor")


class Months(Fields):
    """The months to estimate."""

    __slots__ = ()
    in_reference: xr.DataArray
    """Those whose mean the anomalies refer to."""


@dataclass
class OwnDrivers(Stored):
    """The user's own drivers, such as pumping or a rain gauge, as monthly means on the predictors' months."""

    names: list[str]
    values: np.ndarray
    """(station, month, driver)"""
    well_station: np.ndarray

    @classmethod
    def none(cls, months: int, wells: int) -> Self:
        return cls([], np.zeros((1, months, 0), "float32"), np.zeros(wells, int))


def months_of(period: Period) -> pd.DatetimeIndex:
    return pd.date_range(*period, freq="MS", name="time")


def build_predictors(drivers: Drivers, names: Sequence[str], read: pd.DatetimeIndex) -> Predictors:
    """The season alone allows an estimate from the first month that was `read`, or of GRACE, to the last."""
    fields = [name for name in names if name != CALENDAR]
    if absent := [name for name in fields if name not in drivers]:
        raise InputError(
            f"The land model's files hold no {' or '.join(absent)}. "
            "Supply files that do, or list only the others in reconstruct.predictors."
        )
    records = {name: _record(drivers[name]) for name in fields}
    shared = months_of(tuple(read.union(_record(drivers.tws))[[0, -1]]))
    for record in records.values():
        shared = shared.intersection(record)
    if len(shared) < SPIN_UP_MONTHS:
        found = ", ".join(f"{name} ({_spans(record) or 'no month'})" for name, record in records.items())
        raise InputError(
            f"The predictors share under a year: {found}. Supply more months, or leave some out of "
            "reconstruct.predictors."
        )
    # The trend of storage is taken from all of its record, and from no more made-up years than needed.
    start = records.get("tws", shared)[0] - pd.DateOffset(months=SPIN_UP_MONTHS)
    time = pd.date_range(start, shared[-1], freq="MS", name="time")
    storage = _padded(drivers.gws if shared.isin(_record(drivers.gws)).all() else drivers.tws, time)

    value = xr.Dataset({name: _padded(drivers[name], time) for name in fields})
    if CALENDAR in names:
        angle = xr.zeros_like(storage).fillna(0) + 2 * np.pi * storage.time.dt.month / 12
        value = value.assign({name: wave(angle) for name, wave in WAVES.items()})
    stacked = value.to_dataarray("predictor").transpose("time", "lat", "lon", "predictor").astype("float32")
    stacked.attrs = {"units": "1", "long_name": "predictors, each in its own unit"}
    covered = [time.isin(records.get(str(name), time[SPIN_UP_MONTHS:])) for name in value]
    return Predictors(
        {
            "value": stacked,
            "covered": (("time", "predictor"), np.column_stack(covered)),
            "is_calendar": stacked.predictor.isin(list(WAVES)).variable,
            "is_storage": stacked.predictor.isin(STORAGE).variable,
            "storage": storage,
        }
    )


def months_to_estimate(
    predictors: Predictors, training: Period | None, retrieval: Period | None, changes: Sequence[Period] = ()
) -> Months:
    """Those of both periods. Without `retrieval`, all that the predictors cover."""
    if retrieval:
        predictors.require(months_of(retrieval), "retrieval")
    time = months_of(retrieval) if retrieval else predictors.months
    reference = months_of(training) if training else time
    time = time.union(reference)
    if outside := [month for period in changes for month in period if pd.Timestamp(month) not in time]:
        raise InputError(
            f"reconstruct.changes: {outside[0]} is not among the months estimated ({_spans(time)}). Choose "
            "another month, or lengthen reconstruct.retrieval."
        )
    return Months({"in_reference": ("time", time.isin(reference))}, {"time": time.values})


def own_drivers(
    weather: Weather, names: Sequence[str], time: pd.DatetimeIndex, needed: pd.DatetimeIndex, optional: bool
) -> OwnDrivers:
    """The `names` in the wells' `weather`. Each must cover the `needed` months, or be left out if
    `optional`.
    """
    weather, series = weather.between(time[0], time[-1] + pd.offsets.MonthEnd()), {}
    for name in names:
        if name not in weather.variables:
            if optional:
                continue
            raise InputError(
                f"reconstruct.predictors: the weather holds no {name}, only {', '.join(weather.variables)}. "
                "Name its column in weather.columns or weather.predictors."
            )
        days = pd.DataFrame(weather.variables[name].values, weather.days).resample("MS")
        means = (
            days.mean().where(days.count().ge(FULL_MONTH * time.days_in_month.to_numpy(), axis=0)).to_numpy()
        )
        record = time[np.isfinite(means).any(axis=1)]
        # A short gap takes the usual value for the season, but a whole year cannot be made up.
        if needed.isin(record).mean() < 0.9 or not needed.year.isin(record.year).all():
            if not optional:
                _require_cover({name: record}, needed, "training and retrieval")
            log.warning("The weather's %s does not cover the months to estimate, and is left out.", name)
            continue
        series[name] = np.nan_to_num(np.where(np.isnan(means), climatology(means), means)).T
    if not series:
        return OwnDrivers.none(len(time), len(weather.well_station))
    values = np.stack(list(series.values()), axis=-1).astype("float32")
    return OwnDrivers(list(series), values, weather.well_station.to_numpy())


def _padded(field: xr.DataArray, time: pd.DatetimeIndex) -> xr.DataArray:
    """`field` on `time`. A month that it lacks repeats that calendar month of the nearest year."""
    record = _record(field)
    apart = np.abs(month_numbers(time)[:, None] - month_numbers(record))
    source = np.where(apart % 12, np.inf, apart).argmin(axis=1)
    return field.sel(time=record[source]).assign_coords(time=time.values)


def _record(field: xr.DataArray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(field.time[field.notnull().any(["lat", "lon"])])


def _spans(months: pd.DatetimeIndex) -> str:
    """The unbroken runs of `months` in words: "2002-04 to 2009-12, 2013-01 to 2022-12"."""
    runs = np.split(np.arange(len(months)), np.flatnonzero(np.diff(month_numbers(months)) > 1) + 1)
    return ", ".join(f"{months[run[0]]:%Y-%m} to {months[run[-1]]:%Y-%m}" for run in runs if len(run))


def _require_cover(records: dict[str, pd.DatetimeIndex], needed: pd.DatetimeIndex, key: str) -> None:
    short = [
        f"{name} ({_spans(months) or 'no month'})"
        for name, months in records.items()
        if not needed.isin(months).all() and (name not in WAVES or set(records) == set(WAVES))
    ]
    if short:
        raise InputError(
            f"reconstruct.{key} runs from {needed[0]:%Y-%m} to {needed[-1]:%Y-%m}, outside the data for "
            f"{', '.join(short)}. "
            "Shorten the period, supply more months, or leave those out of reconstruct.predictors."
        )
