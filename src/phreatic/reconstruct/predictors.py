"""The fields that models learn from, and the months for which they allow an estimate."""

from functools import reduce

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.errors import InputError

SEASON = ["season_sin", "season_cos"]
# A network's window needs 11 months before the first that it estimates.
SPIN_UP_MONTHS = 12


def months_of(period: tuple[str, str]) -> pd.DatetimeIndex:
    return pd.date_range(*period, freq="MS", name="time")


def build_predictors(drivers: xr.Dataset, names: list[str], training: tuple[str, str]) -> xr.Dataset:
    """`value` (time, lat, lon, predictor) from a year before GRACE until a named driver ends.

    Months before a driver's record only warm up the models' memories, and are never estimated.
    `storage` is for the regression baseline: GWS where it spans the predictors' months, otherwise TWS.
    """
    fields = [name for name in dict.fromkeys(names) if name != "season"]
    if absent := [name for name in fields if name not in drivers]:
        raise InputError(
            f"The land model's files hold no {' or '.join(absent)}. "
            "Supply files that do, or list only the others in reconstruct.predictors."
        )
    records = {name: _record(drivers[name]) for name in fields}
    _require_cover(records, training, "training")
    shared = reduce(pd.Index.intersection, records.values())
    start = _record(drivers["tws"])[0] - pd.DateOffset(months=SPIN_UP_MONTHS)
    time = pd.date_range(min(start, shared[0] - pd.DateOffset(months=SPIN_UP_MONTHS)), shared[-1], freq="MS")
    value = xr.Dataset({name: _spun_up(drivers[name], time) for name in fields})
    if "season" in names:
        angle = 2 * np.pi * value.time.dt.month / 12
        value = value.assign(dict(zip(SEASON, (np.sin(angle), np.cos(angle)), strict=True)))
    stacked = value.to_dataarray("predictor").transpose("time", "lat", "lon", "predictor").astype("float32")
    spans = {f"{name}_record": f"{m[0]:%Y-%m}/{m[-1]:%Y-%m}" for name, m in records.items()}
    stacked.attrs = spans | {"units": "1", "long_name": "predictors, each in its own unit"}
    storage = "gws" if shared.isin(_record(drivers["gws"])).all() else "tws"
    return xr.Dataset({"value": stacked, "storage": _spun_up(drivers[storage], time)})


def _spun_up(field: xr.DataArray, time: pd.DatetimeIndex) -> xr.DataArray:
    """`field` on `time`, with its first year repeated before its record and its last year after."""
    record = _record(field)
    step = np.asarray(12 * (time.year - record[0].year) + time.month - record[0].month)
    step = np.where(
        step < 0, step % 12, np.where(step < len(record), step, len(record) - 12 + (step - len(record)) % 12)
    )
    return field.sel(time=record[step]).assign_coords(time=time.values)


def months_to_estimate(
    predictors: xr.Dataset, training: tuple[str, str], retrieval: tuple[str, str]
) -> xr.Dataset:
    """The months of both periods, which the predictors must cover."""
    records = {
        key.removesuffix("_record"): months_of(span.split("/"))
        for key, span in predictors["value"].attrs.items()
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


def outside_training_range(predictors: xr.Dataset, months: xr.Dataset) -> xr.DataArray:
    """Where (time, lat, lon) any predictor lies beyond all of that pixel's training months."""
    value = measured(predictors).sel(time=months.time)
    trained = value.isel(time=months["in_training"].values)
    return ((value < trained.min("time")) | (value > trained.max("time"))).any("predictor")


def _record(field: xr.DataArray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(field.time[field.notnull().any(["lat", "lon"])])


def _require_cover(records: dict[str, pd.DatetimeIndex], period: tuple[str, str], key: str) -> None:
    short = [
        f"{name} ({months[0]:%Y-%m} to {months[-1]:%Y-%m})" if len(months) else f"{name} (no month)"
        for name, months in records.items()
        if not months_of(period).isin(months).all()
    ]
    if short:
        raise InputError(
            f"reconstruct.{key} runs from {period[0]} to {period[1]}, outside the data for "
            f"{', '.join(short)}. "
            "Shorten the period, supply more months, or leave those out of reconstruct.predictors."
        )
