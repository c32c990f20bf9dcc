"""The maps that are grids. script/grids.js names and describes them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from phreatic.arrays import day_numbers
from phreatic.evaluation.trends import TrendMaps
from phreatic.report.page.packing import pack, pack_estimate, plain
from phreatic.report.page.results import Reconstruction, Results, Storage, WaterTable
from phreatic.report.page.trends import M_PER_YEAR_PER_MM_PER_MONTH, trends_of

# Cells times months, above which a layer keeps only every second or third row and column.
MAX_VALUES = 700_000
MAX_CELLS = 250_000
ENDS = ("", "_lower", "_upper")

Layer = dict[str, Any]


def _stride(field: xr.DataArray, maps: int = 1) -> int:
    """For a layer that shares its room with others, `maps` counts them all."""
    known = field.notnull()
    cells = int((known.any("time") if "time" in field.dims else known).sum())
    crowding = max(cells * maps * field.sizes.get("time", 1) / MAX_VALUES, cells / MAX_CELLS, 1)
    return int(np.ceil(np.sqrt(crowding)))


def _layer(name: str, stride: int, step: float, estimate: list[xr.DataArray], **flags: xr.DataArray) -> Layer:
    """`estimate` is the value, and its bounds if it has any. The values of one cell follow each other."""
    field = estimate[0]
    thinned = [
        x.transpose("lat", "lon", ...).values[::stride, ::stride] for x in (*estimate, *flags.values())
    ]
    by_cell = [x.reshape(x.shape[0] * x.shape[1], -1) for x in thinned]
    cells = np.flatnonzero(np.isfinite(by_cell[0]).any(axis=1))
    values = [x[cells] for x in by_cell]
    # A grid of one cell does not tell its size, and is drawn a quarter of a degree wide.
    sizes = [np.diff(field[axis].values[:2]) for axis in ("lon", "lat", "lon")]
    size = [stride * float(np.concatenate([*sizes[first:], [0.25]])[0]) for first in (0, 1)]
    return {
        "id": name,
        "stride": stride,
        "first": plain([field["lon"][0], field["lat"][0]], 8),
        "size": plain(size, 10),
        "shape": thinned[0].shape[1::-1],
        "days": day_numbers(field["time"].values).tolist() if "time" in field.dims else None,
        "arrays": {
            "cells": pack(cells, 1),
            **pack_estimate(step, *values[: len(estimate)]),
            **{flag: pack(x, 1) for flag, x in zip(flags, values[len(estimate) :], strict=True)},
        },
    }


def _trend(trends: TrendMaps, quantity: str, stride: int, periods: dict[str, str]) -> Layer:
    per_year, step = (M_PER_YEAR_PER_MM_PER_MONTH, 1e-5) if quantity == "level" else (12, 0.001)
    estimate = [per_year * trends[f"{quantity}_trend{end}"] for end in ENDS]
    layer = _layer(f"{quantity}_trend", stride, step, estimate, steady=trends[f"{quantity}_significant"])
    return layer | {"period": periods.get(quantity, "")}


def _changes(
    stride: int, estimate: list[xr.DataArray], first: xr.DataArray, last: xr.DataArray
) -> list[Layer]:
    """The pairs of months whose change has an interval. Any other pair is the difference of two maps."""
    return [
        _layer("", stride, 0.001, [x.isel(period=pair) for x in estimate])
        | {"pair": day_numbers([first.values[pair], last.values[pair]]).tolist()}
        for pair in range(min(len(first), 5))
    ]


def _levels(reconstruction: Reconstruction, storage: Storage, periods: dict[str, str]) -> Iterator[Layer]:
    grid, changes = reconstruction.grid, reconstruction.changes
    estimate = [grid[f"level_anomaly{end}"].compute() for end in ENDS]
    stride = _stride(estimate[0])
    level = _layer("level", stride, 0.001 if estimate[0].size < MAX_VALUES else 0.01, estimate)
    level["untested"] = (~(grid["validated"] & grid["season_read"])).values.tolist()
    level["reference"] = grid.attrs["reference"].split("/")
    if reconstruction.has_skill:
        yield _trend(storage.trends, "level", stride, periods)
    if reconstruction.has_skill and changes is not None:
        bounded = [changes[name] for name in ("change_m", "lower_m", "upper_m")]
        level["changes"] = _changes(stride, bounded, changes["first_month"], changes["last_month"])
    yield level
    yield _layer("skill", stride, 0.001, [grid["skill"]])


def _storage(storage: Storage, periods: dict[str, str]) -> Iterator[Layer]:
    for name, filled in (("gws", "filled"), ("tws", "tws_filled")):
        field = storage.grid[name].compute()
        months = field.notnull().any(["lat", "lon"])
        stride = _stride(field, 2)
        yield _trend(storage.trends, name, stride, periods)
        layer = _layer(
            name, stride, 0.1, [field.sel(time=months)], doubt=storage.grid[filled].sel(time=months)
        )
        yield layer | {"reference": storage.grid.attrs["baseline"].split("/")}


def _water_table(table: WaterTable) -> Iterator[Layer]:
    aquifers = table.maps["aquifer"].values.tolist() if "aquifer" in table.maps.dims else [""]
    names = [name for name in ("depth", "head") if name in table.maps]
    for number, aquifer in enumerate(aquifers):
        maps, changes = (x.isel(aquifer=number, missing_dims="ignore") for x in (table.maps, table.changes))
        stride = _stride(maps[names[0]], len(names) * len(aquifers))
        for name in names:
            layer = _layer(name, stride, 0.01, [maps[name + end] for end in ENDS]) | {"aquifer": str(aquifer)}
            if name == names[-1] and maps.sizes["time"] > 1:
                bounded = [changes[f"change{end}"] for end in ENDS]
                layer["changes"] = _changes(stride, bounded, changes["first"], changes["last"])
            yield layer


def grid_layers(results: Results) -> list[Layer]:
    periods = {trend.quantity: trend.period for trend in trends_of(results.trends) if trend.area == "region"}
    layers: list[Layer] = []
    if results.reconstruction and results.storage:
        layers += _levels(results.reconstruction, results.storage, periods)
    if results.water_table:
        layers += _water_table(results.water_table)
    if results.storage:
        layers += _storage(results.storage, periods)
    return [layer for layer in layers if layer["arrays"]["cells"]["length"]]
