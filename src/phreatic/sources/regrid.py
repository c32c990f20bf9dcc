"""From a product's (time, lat, lon) cells to another grid. Missing cells, as at sea, carry no weight."""

import numpy as np
import xarray as xr

from phreatic.arrays import ratio
from phreatic.files.fields import Fields
from phreatic.units import KM_PER_DEGREE

# A product's coarse cells leave some coastal land without a value. Such a pixel takes that of the nearest
# land cell within this distance.
COAST_DEGREES = 0.55


def cell_size(axis: np.ndarray | xr.DataArray) -> float:
    """Degrees between cell centres. A lone cell is taken to be GLDAS's."""
    return float(np.median(np.abs(np.diff(axis)))) if axis.size > 1 else 0.25


def regrid(field: xr.DataArray, grid: Fields, interpolate: bool = True) -> xr.DataArray:
    """Area means of finer cells. Coarser ones are interpolated bilinearly, or else stay blocks."""
    lat_weights, lon_weights = (
        _axis_weights(field[axis].values, grid[axis].values, interpolate) for axis in ("lat", "lon")
    )
    result = _weighted_mean(field, grid, lat_weights, lon_weights)
    _extend_coast(result, field)
    return result


def smooth(field: xr.DataArray, grid: Fields, radius_km: float) -> xr.DataArray:
    """Gaussian means around the grid's pixels. The weight halves at `radius_km`, as in GRACE's filters."""
    north_km = KM_PER_DEGREE * np.subtract.outer(grid.lat.values, field.lat.values)
    degree_km = KM_PER_DEGREE * np.cos(np.radians(grid.lat.values))
    east_km = np.multiply.outer(degree_km, np.subtract.outer(grid.lon.values, field.lon.values))
    return _weighted_mean(field, grid, *(_gaussian(km / radius_km) for km in (north_km, east_km)))


def _gaussian(radii: np.ndarray) -> np.ndarray:
    return np.where(np.abs(radii) < 4, 0.5 ** np.square(radii), 0)


def _axis_weights(source: np.ndarray, target: np.ndarray, interpolate: bool) -> np.ndarray:
    source_size, target_size = cell_size(source), cell_size(target)
    distance = np.abs(np.subtract.outer(target, source))
    if interpolate and source_size > 1.001 * target_size:
        weights = 1 - distance / source_size
    else:
        overlap = (source_size + target_size) / 2 - distance
        weights = np.minimum(overlap / min(source_size, target_size), 1)
    return np.where(weights > 1e-3, weights, 0)  # float32 coordinates make neighbours overlap by a hair


def _weighted_mean(
    field: xr.DataArray, grid: Fields, lat_weights: np.ndarray, lon_weights: np.ndarray
) -> xr.DataArray:
    """`lon_weights` is (pixel, cell), or one such matrix for each row of pixels."""
    rows = (lat_weights * np.cos(np.radians(field.lat.values))).astype(np.float32)
    columns = np.swapaxes(lon_weights, -1, -2).astype(np.float32)

    def weighted_sum(values: np.ndarray) -> np.ndarray:
        return ((rows @ values).swapaxes(0, 1) @ columns).swapaxes(0, 1)

    known = np.isfinite(field.values)
    weight = weighted_sum((known[:1] if (known == known[0]).all() else known).astype(np.float32))
    values = ratio(weighted_sum(np.where(known, field.values, 0)), weight)
    coords = {"time": field.time.values, "lat": grid.lat.variable, "lon": grid.lon.variable}
    return xr.DataArray(np.ascontiguousarray(values, np.float32), coords, attrs=field.attrs)


def _extend_coast(result: xr.DataArray, field: xr.DataArray) -> None:
    rows, columns = np.nonzero(np.isnan(result.values).all(axis=0))
    if not rows.size:
        return
    from scipy.spatial import KDTree  # slow to import, and inland regions never need it

    land_rows, land_columns = np.nonzero(np.isfinite(field.values).any(axis=0))
    land = KDTree(np.column_stack([field.lat.values[land_rows], field.lon.values[land_columns]]))
    pixels = np.column_stack([result.lat.values[rows], result.lon.values[columns]])
    distance, cell = land.query(pixels, distance_upper_bound=COAST_DEGREES)
    near = np.isfinite(distance)
    result.values[:, rows[near], columns[near]] = field.values[
        :, land_rows[cell[near]], land_columns[cell[near]]
    ]
