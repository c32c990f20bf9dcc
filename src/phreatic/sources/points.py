"""A raster's values at points, which are (n, 2) arrays of longitude and latitude."""

from typing import NamedTuple, Self

import numpy as np

from phreatic.errors import InputError
from phreatic.longitudes import around
from phreatic.sources.raster import NO_DATA_BELOW, Box, Raster
from phreatic.sources.regrid import cell_size

CELLS_AT_ONCE = 5_000_000


class Samples(NamedTuple):
    values: np.ndarray
    """Shaped (time, column)."""
    column: np.ndarray
    """Each point's."""


def box_around(points: np.ndarray) -> Box:
    """With a degree to spare, which takes in the neighbours of the coarsest cells."""
    lon = around(points[:, 0], points[0, 0])
    return Box(lon.min() - 1, points[:, 1].min() - 1, lon.max() + 1, points[:, 1].max() + 1)


class NearestCells:
    """Each point's own cell or, where that is sea, the nearest of the eight around it that is not."""

    def __init__(self, x_axis: np.ndarray, y_axis: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
        (columns, east), (rows, north) = _three_nearest(x_axis, x), _three_nearest(y_axis, y)
        distance = np.hypot(north[:, :, None], east[:, None, :]).reshape(-1, 9)
        order = distance.argsort(axis=1, kind="stable")
        choices = np.c_[
            np.take_along_axis(rows, order // 3, axis=1),
            np.take_along_axis(columns, order % 3, axis=1),
            (east.min(axis=1) <= 0.501) & (north.min(axis=1) <= 0.501),
        ]
        # Points that choose alike are sampled once.
        choices, self.column = np.unique(choices, axis=0, return_inverse=True)
        self._rows, self._columns, self._is_covered = choices[:, :9], choices[:, 9:18], choices[:, 18] == 1

    @classmethod
    def in_degrees(cls, lon: np.ndarray, lat: np.ndarray, points: np.ndarray) -> Self:
        return cls(lon, lat, around(points[:, 0], lon.mean()), points[:, 1])

    def sample(self, field: np.ndarray) -> np.ndarray:
        """From (time, y, x) to (time, column). `column` gives each point's."""
        values = field[:, self._rows, self._columns]
        is_known = values > NO_DATA_BELOW
        nearest = np.take_along_axis(values, is_known.argmax(axis=2)[..., None], axis=2)[..., 0]
        return np.where(self._is_covered & is_known.any(axis=2), nearest, np.nan)


def _three_nearest(axis: np.ndarray, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices on an ascending axis, and distances in cells."""
    own = np.interp(positions, axis, np.arange(axis.size)).round().astype(int)
    cells = np.clip(own[:, None] + [0, -1, 1], 0, axis.size - 1)
    return cells, np.abs(axis[cells] - positions[:, None]) / cell_size(axis)


def sample_netcdf(raster: Raster, name: str, points: np.ndarray) -> Samples:
    """A year at 1 km is gigabytes, so it is read in parts."""
    raster.require_overlap()
    cells = NearestCells.in_degrees(raster.lon, raster.lat, points)
    count = max(1, CELLS_AT_ONCE // (raster.lat.size * raster.lon.size))
    parts = (slice(first, first + count) for first in range(0, raster.axis("time").size, count))
    return Samples(np.concatenate([cells.sample(raster.read(name, part)) for part in parts]), cells.column)


def sample_geotiff(path: str, points: np.ndarray) -> tuple[Samples, str, bool]:
    """Each band's values, their stated unit, and whether the file stated a scale."""
    import rasterio.warp  # slow to import, and netCDF does without

    try:
        file = rasterio.open(path)
    except rasterio.errors.RasterioIOError as error:
        raise InputError(f"{path} does not open as a GeoTIFF: {error}") from error
    with file:
        x, y = np.array(rasterio.warp.transform("EPSG:4326", file.crs or "EPSG:4326", *points.T))
        if not file.crs or file.crs.is_geographic:
            x = around(x, (file.bounds.left + file.bounds.right) / 2)
        columns, rows, _ = np.reshape(~file.transform, (3, 3)) @ [x, y, np.ones_like(x)]
        row_axis, column_axis = _cells_around(rows, file.height), _cells_around(columns, file.width)
        cells = NearestCells(column_axis + 0.5, row_axis + 0.5, columns, rows)
        window = (row_axis[0], row_axis[-1] + 1), (column_axis[0], column_axis[-1] + 1)
        bands = (file.read([band], window=window, masked=True) for band in file.indexes)
        values = np.concatenate([cells.sample(band.astype(np.float32).filled(np.nan)) for band in bands])
        scales, offsets = np.array([file.scales, file.offsets])[..., None]
        return Samples(values * scales + offsets, cells.column), file.units[0] or "", file.scales[0] != 1


def _cells_around(positions: np.ndarray, count: int) -> np.ndarray:
    first, last = np.clip([positions.min() - 2, positions.max() + 2], 0, count - 1).astype(int)
    return np.arange(first, last + 1)
