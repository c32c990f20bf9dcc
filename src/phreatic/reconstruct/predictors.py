"""The fields that models learn from, and the months for which they allow an estimate."""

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
    """`value` (time, lat, lon, predictor) over all months that the named `drivers` share.

    The first year is repeated before them, as spin-up; `observed` is false there.
    `storage` is for the regression baseline: GWS where it spans those months, otherwise TWS.
    """
    fields = [name for name in dict.fromkeys(names) if name != "season"]
    if absent := [name for name in fields if name not in drivers]:
        raise InputError(
            f"The land model's files hold no {' or '.join(absent)}. "
            "Supply files that do, or list only the others in reconstruct.predictors."
        )
    records = {name: _record(drivers[name]) for name in fields}
    _require_cover(records, training, "training")
    first, last = (
        max(months[0] for months in records.values()),
        min(months[-1] for months in records.values()),
    )
    shared = drivers.sel(time=slice(first, last))
    count = shared.sizes["time"]
    time = pd.date_range(end=last, periods=count + SPIN_UP_MONTHS, freq="MS")
    shared = shared.isel(time=np.r_[np.arange(SPIN_UP_MONTHS) % count, :count]).assign_coords(time=time)

    value = shared[fields]
    if "season" in names:
        angle = 2 * np.pi * shared.time.dt.month / 12
        value = value.assign(dict(zip(SEASON, (np.sin(angle), np.cos(angle)), strict=True)))
    storage = "gws" if len(_record(shared["gws"])) == len(time) else "tws"
    stacked = value.to_dataarray("predictor").transpose("time", "lat", "lon", "predictor").astype("float32")
    spans = {f"{name}_record": f"{m[0]:%Y-%m}/{m[-1]:%Y-%m}" for name, m in records.items()}
    return xr.Dataset(
        {
            "value": stacked.drop_attrs(deep=False).assign_attrs(spans, units="1", long_name="predictors"),
            "storage": shared[storage].assign_attrs(quantity=storage),
            "observed": ("time", time >= first, {"units": "1", "long_name": "not spin-up"}),
        }
    )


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
            f"reconstruct.{key} runs from {period[0]} to {period[1]}, outside the data for {', '.join(short)}. "
            "Shorten the period, supply more months, or leave those out of reconstruct.predictors."
        )
