"""The numbers behind the page's maps and charts. A large study is thinned, so that the page stays usable."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.longitudes import contiguous
from phreatic.report.names import area_label
from phreatic.report.outlines import Outlines
from phreatic.report.packing import pack
from phreatic.report.results import Forecast, Reconstruction, Storage
from phreatic.report.scales import colour_limit

MAX_PIXEL_MONTHS = 1_100_000
MAX_WELLS = 2000
HISTORY_WEEKS = 104
STEP_M, STEP_MM, STEP_RATIO = 0.001, 0.1, 0.001


def _coordinates(values: Any) -> list[float | None]:
    return [None if np.isnan(value) else round(value, 5) for value in np.asarray(values, float).tolist()]


def _thinned(wells: pd.DataFrame) -> pd.DataFrame:
    return wells[:: -(-len(wells) // MAX_WELLS)]


def _by_time(
    table: pd.DataFrame, keys: pd.Series, time: pd.Series, rows: Any, steps: dict[str, tuple[str, float]]
) -> dict:
    """Columns of a long table as packed (time, key) arrays. `rows` is the (times, keys) to keep."""
    wide = table.set_index([time, keys]).reindex(pd.MultiIndex.from_product(rows))
    return {name: pack(wide[column], step) for name, (column, step) in steps.items()}


def _fields(storage: Storage, reconstruction: Reconstruction | None) -> dict[str, tuple[xr.DataArray, float]]:
    fields = {name: (storage.grid[name], STEP_MM) for name in ("gws", "tws")}
    fields["filled"] = storage.grid["filled"], 1
    for quantity in ("tws", "gws", "level") if reconstruction else ("tws", "gws"):
        fields[f"{quantity}_trend"] = storage.trends[f"{quantity}_trend"], STEP_RATIO
        fields[f"{quantity}_significant"] = storage.trends[f"{quantity}_significant"], 1
    if reconstruction:
        levels = reconstruction.grid
        fields |= {end: (levels[f"level_anomaly_{end}"], STEP_M) for end in ("lower", "upper")}
        fields["level"], fields["skill"] = (levels["level_anomaly"], STEP_M), (levels["skill"], STEP_RATIO)
        fields["extrapolated"] = levels["extrapolated"], 1
    return fields


def _pixels(
    storage: Storage, reconstruction: Reconstruction | None, time: pd.DatetimeIndex
) -> dict[str, Any]:
    fields = _fields(storage, reconstruction)
    known = storage.grid["tws"][0].notnull()
    if reconstruction:
        known |= reconstruction.grid["well_distance_km"].notnull()
    stride = int(np.ceil(np.sqrt(int(known.sum()) * len(time) / MAX_PIXEL_MONTHS)))
    known = known[::stride, ::stride]
    values = {}
    for name, (field, _) in fields.items():
        field = field.compute()[..., ::stride, ::stride]
        values[name] = (field.reindex(time=time) if "time" in field.dims else field).values[..., known.values]
    limits = {name: colour_limit(field) for name, field in values.items()}
    if reconstruction:
        limits["uncertainty"] = colour_limit((values["upper"] - values["lower"]) / 2)
    return {
        "stride": stride,
        "lon": _coordinates(known["lon"]),
        "lat": _coordinates(known["lat"]),
        "cells": np.flatnonzero(known.values).tolist(),
        "limits": limits,
        "values": {name: pack(values[name], step) for name, (_, step) in fields.items()},
    }


def _areas(storage: Storage, reconstruction: Reconstruction | None, months: pd.Index) -> dict[str, Any]:
    names = storage.series["area"].unique()
    tables = [
        (storage.series, {"gws": ("gws_mm", STEP_MM), "tws": ("tws_mm", STEP_MM), "filled": ("filled", 1)})
    ]
    if reconstruction:
        tables.append(
            (reconstruction.series, {"level": ("anomaly_m", STEP_M), "observed": ("wells_m", STEP_M)})
        )
    values: dict[str, Any] = {}
    for table, steps in tables:
        values |= _by_time(table, table["area"], table["month"], (months, names), steps)
    return {"names": list(map(area_label, names)), "values": values}


def _wells(reconstruction: Reconstruction, outlines: Outlines, months: pd.Index) -> dict[str, Any]:
    wells, table = _thinned(reconstruction.wells), reconstruction.well_levels
    table = table[table["well_id"].isin(wells["well_id"])]
    steps = {name: (f"{name}_m", STEP_M) for name in ("lower", "upper", "observed")}
    steps |= {"level": ("anomaly_m", STEP_M), "extrapolated": ("extrapolated", 1)}
    return {
        "total": len(reconstruction.wells),
        "names": wells["well_id"].tolist(),
        "lon": _coordinates(outlines.near(wells["lon"])),
        "lat": _coordinates(wells["lat"]),
        "values": _by_time(table, table["well_id"], table["month"], (months, wells["well_id"]), steps),
    }


def map_data(storage: Storage, reconstruction: Reconstruction | None) -> dict[str, Any]:
    """Arrays are flat, with the month as the slow axis and the pixel, area or well as the fast one."""
    time = storage.grid.indexes["time"]
    if reconstruction:
        time = time.union(reconstruction.grid.indexes["time"])
    months, outlines = time.strftime("%Y-%m"), storage.outlines
    data = {
        "months": list(months),
        "outlines": [list(map(_coordinates, rings.T)) for rings in (outlines.zones, outlines.region)],
        "pixels": _pixels(storage, reconstruction, time),
        "areas": _areas(storage, reconstruction, months),
    }
    if reconstruction:
        data["wells"] = _wells(reconstruction, outlines, months)
        data["validated"] = (
            reconstruction.grid["validated"].reindex(time=time, fill_value=False).values.tolist()
        )
    return data


def forecast_data(forecast: Forecast) -> dict[str, Any]:
    """Heads are packed as departures from each well's `datum`: 16 bits of millimetres span only 65 m."""
    latest = forecast.latest
    places = pd.DataFrame({axis: forecast.weekly[axis].to_series() for axis in ("lon", "lat")})
    first = latest.drop_duplicates("well_id").join(places, on="well_id")
    first["low"] = first["well_id"].isin(forecast.heading_low["well_id"])
    wells = _thinned(first).set_index("well_id")
    columns = ["head_m", "lower_m", "upper_m", "usual_low_m"]
    departures = latest[columns].sub(latest["well_id"].map(wells["head_m"]), axis=0)
    horizons = np.unique(latest["horizon"])
    steps = {column.removesuffix("_m"): (column, STEP_M) for column in columns}
    values = _by_time(departures, latest["well_id"], latest["horizon"], (horizons, wells.index), steps)
    heads_m = forecast.weekly["head_m"].to_pandas()[wells.index]
    week = (
        heads_m.index.get_indexer(pd.to_datetime(wells["origin"])) + np.arange(1 - HISTORY_WEEKS, 1)[:, None]
    )
    history_m = np.where(week >= 0, np.take_along_axis(heads_m.to_numpy(), week.clip(0), 0), np.nan)
    values["observed"] = pack(history_m - wells["head_m"].to_numpy(), STEP_M)
    return {
        "total": len(first),
        "names": wells.index.tolist(),
        "lon": _coordinates(contiguous(wells["lon"])),
        "lat": _coordinates(wells["lat"]),
        "datum": wells["head_m"].tolist(),
        **{name: wells[name].tolist() for name in ("origin", "stale", "low")},
        "values": values,
    }
