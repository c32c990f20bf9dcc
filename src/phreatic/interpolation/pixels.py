"""Moving between the grid, its pixels' centres and the wells."""

import numpy as np
import xarray as xr


def centres(mask: xr.DataArray) -> np.ndarray:
    """Longitude and latitude of the pixels where `mask` (lat, lon) is true, row by row."""
    row, column = np.nonzero(mask.values)
    return np.column_stack([mask.lon.values[column], mask.lat.values[row]])


def on_grid(values: np.ndarray, mask: xr.DataArray) -> np.ndarray:
    """Lay `values` (..., pixel), in the order of `centres`, on the grid; NaN elsewhere."""
    grid = np.full((*values.shape[:-1], *mask.shape), np.nan, dtype=np.float32)
    grid[..., mask.values] = values
    return grid


def at_wells(field: xr.DataArray, wells: xr.Dataset) -> np.ndarray:
    """`field` (..., lat, lon) in the pixel that holds each well, as (..., well)."""
    return field.transpose(..., "lat", "lon").values[..., wells["row"].values, wells["column"].values]


def well_points(wells: xr.Dataset) -> np.ndarray:
    return np.column_stack([wells.well_lon, wells.well_lat])


def well_pixels(wells: xr.Dataset) -> np.ndarray:
    """The centre of each well's pixel."""
    return np.column_stack([wells.lon.values[wells["column"].values], wells.lat.values[wells["row"].values]])


def holds_well(wells: xr.Dataset) -> xr.DataArray:
    held = np.zeros((wells.sizes["lat"], wells.sizes["lon"]), dtype=bool)
    held[wells["row"].values, wells["column"].values] = True
    return xr.DataArray(held, {"lat": wells.lat, "lon": wells.lon})
