"""Seeing a field of water as GRACE sees it, so that the two can be subtracted."""

import numpy as np
import xarray as xr

from phreatic.arrays import ratio
from phreatic.errors import InputError
from phreatic.sources.gldas import LandModel
from phreatic.sources.grace import Grace
from phreatic.sources.region import Region
from phreatic.sources.regrid import cell_size, regrid, smooth

MARGIN_DEGREES = 3
NEGLIGIBLE_CONTRAST_MM = 2


def grace_on_grid(field: xr.DataArray, grid: Region) -> xr.DataArray:
    """Mascon grids keep their blocks; the smooth 1° grids are interpolated."""
    return regrid(field, grid, interpolate=cell_size(field.lat) > 0.6)


def at_footprint(field: xr.DataArray, grace: Grace, grid: Region, radius_km: float) -> xr.DataArray:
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


def mascon_of_pixels(grace: Grace, grid: Region) -> xr.DataArray:
    """The mascon of the cell nearest to each pixel."""
    nearest = grace["mascon"].sel(lat=grid.lat, lon=grid.lon, method="nearest")
    return nearest.assign_coords(lat=grid.lat, lon=grid.lon).fillna(0).astype(np.int32)


def require_margin(land: LandModel, grace: Grace, grid: Region, radius_km: float) -> None:
    """Refuse files cut so close to the region that the footprint would lack part of its water.

    The cells in the file then stand in for those beyond it. That is harmless only if they all vary alike.
    """
    by_mascon = "mascon" in grace
    if not radius_km or (by_mascon and _holds_whole_mascons(land, grace, grid)):
        return
    margin = MARGIN_DEGREES if by_mascon else min(MARGIN_DEGREES, radius_km / 100)
    west, south, east, north = _extent(grid.isel(lat=grid.inside.any("lon"), lon=grid.inside.any("lat")), 0)
    needed = np.array([west - margin, max(south - margin, -60), east + margin, min(north + margin, 90)])
    for name, product in {"the land model": land, **({"GRACE": grace} if by_mascon else {})}.items():
        # A file that is cut to the needed box keeps the cells whose centres lie in it.
        slack = cell_size(product.lat) + cell_size(grid.lat) / 2
        is_short = ((_extent(product, slack) - needed) * [1, 1, -1, -1] > 1e-3).any()
        if is_short and not _varies_alike(land):
            wider = needed + cell_size(grid.lat) / 2 * np.array([-1, -1, 1, 1])
            west, south, east, north = np.r_[np.floor(wider[:2]), np.ceil(wider[2:])].astype(int)
            raise InputError(
                f"The files of {name} end too near the region. GRACE also senses the water around it, so "
                f"soil and snow must be subtracted there too. Cut the files to at least west {west}, "
                f"south {south}, east {east}, north {min(north, 90)}, or leave them global."
            )


def _extent(cells: xr.Dataset, reach: float) -> np.ndarray:
    """West, south, east and north, `reach` degrees beyond the outermost centres."""
    lon, lat = cells.lon.values, cells.lat.values
    return np.array([lon[0] - reach, lat[0] - reach, lon[-1] + reach, lat[-1] + reach])


def _holds_whole_mascons(land: LandModel, grace: Grace, grid: Region) -> bool:
    west, south, east, north = _extent(land, cell_size(land.lat) / 2)
    mascons = grace["mascon"].sel(lon=slice(west, east), lat=slice(south, north)).values
    at_edge = np.concatenate([mascons[:1], mascons[-1:], mascons[:, :1].T, mascons[:, -1:].T], axis=None)
    return not np.isin(mascon_of_pixels(grace, grid).values[grid.inside.values], at_edge).any()


def _varies_alike(land: LandModel) -> bool:
    """Whether the cells' anomalies of soil and snow hardly differ. Too few cells cannot show it."""
    water = land.soil + land.get("snow", 0)
    anomaly = water - water.mean("time")
    contrast_mm = np.sqrt(anomaly.var(("lat", "lon")).mean())
    return min(land.sizes["lat"], land.sizes["lon"]) >= 3 and not contrast_mm > NEGLIGIBLE_CONTRAST_MM
