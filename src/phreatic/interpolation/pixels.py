"""Moving between the grid and its pixels' centres."""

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
