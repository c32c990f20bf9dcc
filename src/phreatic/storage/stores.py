"""Further stores that the user knows, such as reservoirs and glaciers."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.errors import InputError
from phreatic.sources.gldas import LandModel
from phreatic.sources.months import join_in_time, label_months
from phreatic.sources.raster import Raster, footprint_box
from phreatic.sources.region import Region
from phreatic.sources.regrid import COAST_DEGREES, cell_size, regrid

MM_KM2_PER_KM3 = 1e6


def read_store(path: str, grid: Region, land: LandModel, **layout: Any) -> xr.DataArray:
    """Monthly mm: a netCDF field on the land model's cells, or a table's volume spread over the region."""
    if Path(path).suffix.lower() in (".nc", ".nc4"):
        return _read_field(path, grid, land)
    return _read_volumes_km3(path, layout) * MM_KM2_PER_KM3 / float(grid.area_km2.where(grid.inside).sum())


def _read_field(path: str, grid: Region, land: LandModel) -> xr.DataArray:
    with Raster(path, footprint_box(grid)) as raster:
        series = raster.dataset({"store": raster.read_mm(raster.only_field())})
    store = label_months(join_in_time([series], [path])).store
    # No value means no such store. Zeros around the file's edge keep its volume in the means that follow.
    reach = 2 * cell_size(land.lat) + COAST_DEGREES
    wider = {axis: _widened(store[axis].values, reach) for axis in ("lat", "lon")}
    cells = regrid(store.reindex(wider).fillna(0), land, interpolate=False).fillna(0)
    return cells.where(store.notnull().any(("lat", "lon")) & land.soil.notnull().any("time"))


def _widened(axis: np.ndarray, reach: float) -> np.ndarray:
    steps = cell_size(axis) * np.arange(1, reach / cell_size(axis) + 1)
    return np.concatenate([axis[0] - steps[::-1], axis, axis[-1] + steps])


def _read_volumes_km3(path: str, layout: dict[str, Any]) -> xr.DataArray:
    # The table reader is slow to import, and most studies have no table of stores.
    from phreatic.tables.cells import parse_numbers
    from phreatic.tables.dates import sheet_dates
    from phreatic.tables.headings import Headings
    from phreatic.tables.layout import Layout, listed
    from phreatic.tables.sheets import read_sheets, sheets_with

    sheets = read_sheets(path, Headings.dated({"storage_km3": ["storage_km3"]}), Layout("storage", **layout))
    sheet = sheets_with(sheets, ["date", "storage_km3"])[0]
    dates, (volumes, unreadable) = sheet_dates(sheet), parse_numbers(sheet["storage_km3"], sheet)
    bad = unreadable | (np.isfinite(volumes) & np.isnat(dates.values))
    if bad.any() or np.isnan(volumes).all():
        raise InputError(
            f"{sheet.place}, rows {listed(sheet.cells.index[bad])}: give a month as YYYY-MM, and storage_km3 "
            "as a number."
        )
    known = pd.Series(volumes, pd.DatetimeIndex(dates.values, name="time").as_unit("ns")).dropna()
    return xr.DataArray(known.resample("MS").mean().astype(np.float32))
