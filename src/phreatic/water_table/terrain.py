"""The ground's elevation from a raster, and the level of the valley floors around each place."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import ndimage

from phreatic.arrays import ratio
from phreatic.errors import InputError
from phreatic.files.stored import Stored
from phreatic.interpolation.distance import great_circle_km
from phreatic.longitudes import around

if TYPE_CHECKING:
    import xarray as xr

MAX_PIXELS = 25_000_000
"""Of a finer raster, only every second or third row and column is kept, and so on."""
LAND_M = (-450, 8900)
"""Beyond these, a value is a code for no data that the file does not declare."""
FLOOR_PIXELS = 3


@dataclass
class Terrain(Stored):
    """The part of a raster that covers the study, in its own coordinate system."""

    elevation_m: np.ndarray
    """(row, column)"""
    floor_m: np.ndarray
    """The smoothed lowest ground nearby, on pixels that are `floor_stride` times as wide."""
    floor_stride: int
    crs: str
    to_pixel: np.ndarray
    """(2, 3): turns x, y and 1 into a row and a column, which are whole at a pixel's centre."""
    middle_x: float

    def at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ground and the valley floor at `points`. The ground is NaN where the raster has none."""
        x, y = _projected(points, self._transformer, self.middle_x)
        pixel = np.nan_to_num(self.to_pixel @ [x, y, np.ones(len(x))], nan=-1, posinf=-1, neginf=-1)
        inside = (np.abs(pixel.T + 0.5 - self._half) <= self._half).all(axis=1)
        total_m, weight = (_between(part, pixel) for part in self._known)
        floor_m = _between(self.floor_m, (pixel + 0.5) / self.floor_stride - 0.5)
        return np.where(inside & (weight > 0.25), ratio(total_m, weight), np.nan), floor_m

    @property
    def _half(self) -> np.ndarray:
        return np.array(self.elevation_m.shape) / 2

    @cached_property
    def _known(self) -> tuple[np.ndarray, np.ndarray]:
        return np.nan_to_num(self.elevation_m), np.isfinite(self.elevation_m).astype("uint8")

    @cached_property
    def _transformer(self) -> Any:
        return _from_degrees(self.crs)


def read_terrain(path: str, metres_per_unit: float, bounds: np.ndarray, floor_km: float) -> Terrain:
    """The raster within `bounds` (west, south, east, north). The floor is the lowest ground in `floor_km`."""
    with _open(path) as whole:
        raster, crs = whole.squeeze("band", drop=True), _crs(whole, path)
        transformer, transform = _from_degrees(crs), raster.rio.transform()
        lattice = np.stack(np.meshgrid(*np.linspace(bounds[:2], bounds[2:], 21).T), -1).reshape(-1, 2)
        middle_x = float(np.mean(raster.rio.bounds()[::2]))
        x, y = _projected(lattice, transformer, middle_x)
        usable = np.isfinite(x + y)
        to_pixel = np.reshape(~transform, (3, 3))[[1, 0]]
        pixel = to_pixel @ [x[usable], y[usable], np.ones(usable.sum())]
        first = np.clip(pixel.min(axis=1, initial=np.inf) - 2, 0, raster.shape).astype(int)
        stop = np.clip(pixel.max(axis=1, initial=0) + 3, first, raster.shape).astype(int)
        stride = max(int(np.ceil(np.sqrt(np.prod(stop - first) / MAX_PIXELS))), 1)
        elevation_m = _read(raster, first, stop, stride, path) * np.float32(metres_per_unit)
    elevation_m[(elevation_m < LAND_M[0]) | (elevation_m > LAND_M[1])] = np.nan
    if np.isnan(elevation_m).all():
        raise InputError(
            f"water_table.terrain: {path} has no elevation near the wells, within "
            f"{bounds.round(2).tolist()} degrees. Give one that covers them, or mend its coordinate system."
        )
    to_pixel[:, 2] -= first + 0.5
    diagonal_km = great_circle_km(*lattice[usable][[0, -1], None]).item()
    pixel_km = stride * diagonal_km / max(np.hypot(*(pixel[:, -1] - pixel[:, 0])), 1e-9)
    floor_stride = int(np.clip(floor_km / FLOOR_PIXELS / max(pixel_km, 1e-6), 1, max(elevation_m.shape)))
    return Terrain(
        elevation_m, _floor_m(elevation_m, floor_stride), floor_stride, crs, to_pixel / stride, middle_x
    )


def _open(path: str) -> "xr.DataArray":
    import rasterio.errors  # these are slow to load
    import rioxarray
    import xarray as xr

    try:
        with warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning):
            raster = rioxarray.open_rasterio(path, mask_and_scale=True, cache=False)
    except rasterio.errors.RasterioError as error:
        raise InputError(f"water_table.terrain: {path} is no raster ({error}). Give a GeoTIFF.") from error
    if not isinstance(raster, xr.DataArray) or len(raster) != 1:
        raise InputError(f"water_table.terrain: {path} has several layers. Save the elevation alone.")
    return raster.rename({raster.dims[0]: "band"}) if "band" not in raster.dims else raster


def _crs(raster: "xr.DataArray", path: str) -> str:
    if raster.rio.crs:
        return raster.rio.crs.to_wkt()
    if raster.rio.transform().is_identity or (np.abs(raster.rio.bounds()) > [361, 91, 361, 91]).any():
        raise InputError(
            f"water_table.terrain: {path} states no coordinate system, and is not in degrees. Assign it "
            f"one, as with `rio edit-info --crs EPSG:32633 {path}`."
        )
    return "EPSG:4326"


def _read(raster: "xr.DataArray", first: np.ndarray, stop: np.ndarray, stride: int, path: str) -> np.ndarray:
    """In strips, since a stride is applied only after a window has been read."""
    from rasterio.errors import RasterioError

    rows = stride * max(MAX_PIXELS // max((stop[1] - first[1]) * stride, 1), 1)
    try:
        strips = [
            raster[top : min(top + rows, stop[0]), first[1] : stop[1]]
            .values[::stride, ::stride]
            .astype("float32")
            for top in range(first[0], stop[0] if stop[1] > first[1] else 0, rows)
        ]
    except RasterioError as error:
        raise InputError(f"water_table.terrain: {path} is damaged ({error}). Copy it again.") from error
    return np.concatenate(strips) if strips else np.empty((0, 0), "float32")


def _floor_m(elevation_m: np.ndarray, stride: int) -> np.ndarray:
    lowest_m = elevation_m
    for axis in (0, 1):
        lowest_m = np.fmin.reduceat(lowest_m, np.arange(0, lowest_m.shape[axis], stride), axis)
    filled = ndimage.distance_transform_edt(np.isnan(lowest_m), return_distances=False, return_indices=True)
    lowest_m = ndimage.minimum_filter(lowest_m[tuple(filled)], 2 * FLOOR_PIXELS + 1)
    return ndimage.gaussian_filter(lowest_m, FLOOR_PIXELS / 2, mode="nearest")


def _from_degrees(crs: str) -> Any:
    from pyproj import Transformer

    return Transformer.from_crs(4326, crs, always_xy=True)


def _projected(points: np.ndarray, transformer: Any, middle_x: float) -> tuple[np.ndarray, np.ndarray]:
    x, y = transformer.transform(around(points[:, 0], 0).tolist(), points[:, 1].tolist())
    return around(x, middle_x) if transformer.target_crs.is_geographic else np.array(x), np.array(y)


def _between(values: np.ndarray, pixel: np.ndarray) -> np.ndarray:
    return ndimage.map_coordinates(values, pixel, float, order=1, mode="nearest")
