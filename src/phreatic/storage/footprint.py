"""Seeing a field of water as GRACE sees it, so that the two can be subtracted."""

import numpy as np
import xarray as xr

from phreatic.arrays import ratio
from phreatic.sources.grace import Grace
from phreatic.sources.regrid import cell_size, regrid, smooth


def grace_on_grid(field: xr.DataArray, grid: xr.Dataset) -> xr.DataArray:
    """Mascon grids keep their blocks; the smooth 1° grids are interpolated."""
    return regrid(field, grid, interpolate=cell_size(field.lat) > 0.6)


def at_footprint(field: xr.DataArray, grace: Grace, grid: xr.Dataset, radius_km: float) -> xr.DataArray:
    """`field` on the grid, averaged over each mascon where `grace` names them, or else smoothed.

    A radius of 0 leaves the field at its own resolution.
    """
    if not radius_km:
        return regrid(field, grid)
    if "mascon" not in grace:
        return smooth(field, grid, radius_km)
    cells = regrid(field, grace)
    is_land = grace.tws.notnull().any("time").values
    weight = (is_land * np.cos(np.radians(grace.lat.values))[:, None]).ravel()
    _, mascon = np.unique(grace["mascon"].values.ravel(), return_inverse=True)
    for month in cells.values.reshape(len(cells), -1):
        total = np.bincount(mascon, weight * np.isfinite(month))
        means = ratio(np.bincount(mascon, weight * np.nan_to_num(month)), total)
        month[:] = np.where(weight > 0, means[mascon], np.nan)
    return grace_on_grid(cells, grid)


def mascon_of_pixels(grace: Grace, grid: xr.Dataset) -> xr.DataArray:
    """The mascon of the cell nearest to each pixel."""
    nearest = grace["mascon"].sel(lat=grid.lat, lon=grid.lon, method="nearest")
    return nearest.assign_coords(lat=grid.lat, lon=grid.lon).fillna(0).astype(np.int32)
