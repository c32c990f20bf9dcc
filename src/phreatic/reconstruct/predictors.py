"""The fields that models learn from, and the months for which they allow an estimate."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import month_numbers
from phreatic.errors import InputError

SEASON = ["season_sin", "season_cos"]
# A network's window needs 11 months before the first that it estimates.
SPIN_UP_MONTHS = 12


def months_of(period: tuple[str, str]) -> pd.DatetimeIndex:
    return pd.date_range(*period, freq="MS", name="time")


def build_predictors(drivers: xr.Dataset, names: Sequence[str], training: tuple[str, str]) -> xr.Dataset:
    """`value` (time, lat, lon, predictor) from a year before the drivers begin until one of them ends.

    Months that a driver lacks only warm up the models' memories, and are never estimated.
    `storage` is for the regression baseline: GWS where it spans the predictors' months, otherwise TWS.
    """
    fields = [name for name in names if name != "season"]
    if absent := [name for name in fields if name not in drivers]:
        raise InputError(
            f"The land model's files hold no {' or '.join(absent)}. "
            "Supply files that do, or list only the others in reconstruct.predictors."
        )
    records = {name: _record(drivers[name]) for name in fields}
    _require_cover(records, training, "training")
    shared = reduce(pd.Index.intersection, records.values())
    # The trend of storage is taken from all of its record, and from no more made-up years than needed.
    start = records.get("tws", shared)[0] - pd.DateOffset(months=SPIN_UP_MONTHS)
    time = pd.date_range(start, shared[-1], freq="MS")
    value = xr.Dataset({name: _padded(drivers[name], time) for name in fields})
    if "season" in names:
        angle = 2 * np.pi * value.time.dt.month / 12
        value = value.assign(dict(zip(SEASON, (np.sin(angle), np.cos(angle)), strict=True)))
    stacked = value.to_dataarray("predictor").transpose("time", "lat", "lon", "predictor").astype("float32")
    spans = {f"{name}_record": _spans(record) for name, record in records.items()}
    stacked.attrs = spans | {"units": "1", "long_name": "predictors, each in its own unit"}
    storage = drivers["gws" if shared.isin(_record(drivers["gws"])).all() else "tws"]
    storage = _padded(storage, time).assign_attrs(record=_spans(_record(storage)))
    return xr.Dataset({"value": stacked, "storage": storage})


def storage_covers(predictors: xr.Dataset, time: pd.DatetimeIndex) -> bool:
    """Where no storage is among the predictors, the periods may reach beyond GRACE."""
    return bool(time.isin(_months_in(predictors["storage"].attrs["record"])).all())


def _padded(field: xr.DataArray, time: pd.DatetimeIndex) -> xr.DataArray:
    """`field` on `time`. A month that it lacks repeats that calendar month of the nearest year."""
    record = _record(field)
    apart = np.abs(month_numbers(time)[:, None] - month_numbers(record))
    source = np.where(apart % 12, np.inf, apart).argmin(axis=1)
    return field.sel(time=record[source]).assign_coords(time=time.values)


def months_to_estimate(
    predictors: xr.Dataset, training: tuple[str, str], retrieval: tuple[str, str]
) -> xr.Dataset:
    """The months of both periods, which the predictors must cover."""
    records = {
        key.removesuffix("_record"): _months_in(spans)
        for key, spans in predictors["value"].attrs.items()
        if key.endswith("_record")
    }
    _require_cover(records, retrieval, "retrieval")
    time = months_of(training).union(months_of(retrieval))
    attrs = {"units": "1", "long_name": "month of the training period"}
    return xr.Dataset(
        {"in_training": ("time", time.isin(months_of(training)), attrs)},
        {"time": time.values},
        {"training": "/".join(training), "retrieval": "/".join(retrieval)},
    )


def measured(predictors: xr.Dataset) -> xr.DataArray:
    """The predictors without the calendar's."""
    return predictors["value"].drop_sel(predictor=SEASON, errors="ignore")


def outside_training_range(predictors: xr.Dataset, fitted: xr.DataArray) -> xr.DataArray:
    """Where (time, lat, lon) any predictor lies beyond that pixel's values in all `fitted` (time) months."""
    value = measured(predictors).sel(time=fitted.time)
    trained = value.isel(time=fitted.values)
    return ((value < trained.min("time")) | (value > trained.max("time"))).any("predictor")


def _record(field: xr.DataArray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(field.time[field.notnull().any(["lat", "lon"])])


def _spans(months: pd.DatetimeIndex) -> str:
    """The unbroken runs of `months`: "2002-04 to 2009-12, 2013-01 to 2022-12"."""
    runs = np.split(np.arange(len(months)), np.flatnonzero(np.diff(month_numbers(months)) > 1) + 1)
    return ", ".join(f"{months[run[0]]:%Y-%m} to {months[run[-1]]:%Y-%m}" for run in runs if len(run))


def _months_in(spans: str) -> pd.DatetimeIndex:
    return reduce(pd.Index.union, (pd.date_range(*run.split(" to "), freq="MS") for run in spans.split(", ")))


def _require_cover(records: dict[str, pd.DatetimeIndex], period: tuple[str, str], key: str) -> None:
    short = [
        f"{name} ({_spans(months) or 'no month'})"
        for name, months in records.items()
        if not months_of(period).isin(months).all()
    ]
    if short:
        raise InputError(
            f"reconstruct.{key} runs from {period[0]} to {period[1]}, outside the data for "
            f"{', '.join(short)}. "
            "Shorten the period, supply more months, or leave those out of reconstruct.predictors."
        )
