"""A window of a netCDF file on a longitude-latitude grid, whatever the order and range of its axes."""

import re
from pathlib import Path
from typing import NamedTuple, Self

import cftime
import numpy as np
import xarray as xr

from phreatic.errors import InputError
from phreatic.longitudes import around
from phreatic.sources.netcdf_input import InputVariable, NetcdfInput
from phreatic.sources.region import Region
from phreatic.sources.regrid import cell_size
from phreatic.units import KM_PER_DEGREE

AXES = {
    "time": ("time", "valid_time", "date", "month", "band"),
    "lat": ("lat", "latitude", "y"),
    "lon": ("lon", "longitude", "x"),
}
MM_PER_UNIT = {"m": 1000, "meter": 1000, "metre": 1000, "cm": 10, "centimeter": 10, "centimetre": 10}
MM_PER_UNIT |= dict.fromkeys(["mm", "millimeter", "millimetre", "kg"], 1)  # kg m-2

NO_DATA_BELOW = -9998  # -9999 and Peng's -32768 are often left undeclared

# At this distance, a cell has under 2% of the central weight in GRACE's 300 km footprint. The margin also
# holds every mascon that touches the region.
FOOTPRINT_MARGIN_KM = 750


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float


def footprint_box(grid: Region) -> Box:
    """The part of a product whose water GRACE senses from the grid's pixels."""
    lon, lat = grid.lon.values, grid.lat.values
    lat_margin = FOOTPRINT_MARGIN_KM / KM_PER_DEGREE
    lon_margin = min(lat_margin / np.cos(np.radians(np.abs(lat).max())), 45)
    return Box(lon[0] - lon_margin, lat[0] - lat_margin, lon[-1] + lon_margin, lat[-1] + lat_margin)


def attribute(variable: InputVariable, name: str) -> str:
    """An attribute as text, which is empty where the file lacks it."""
    return str(variable.attrs.get(name, ""))


class Raster:
    """Reads only the cells in `box`, on ascending axes, with longitudes in the box's own range."""

    def __init__(self, path: str | Path, box: Box) -> None:
        self.path = path
        self.file = NetcdfInput(path)
        self.variables = self.file.variables
        lat, lon = self._coordinates("lat"), self._coordinates("lon")
        if np.abs(lat).max() > 90.001 or np.abs(lon).max() > 360.001:
            raise InputError(f"{path} is not on a grid of longitude and latitude. Reproject it to EPSG:4326.")
        self.extent = f"longitudes {lon.min():g} to {lon.max():g}, latitudes {lat.min():g} to {lat.max():g}"
        lon = around(lon, (box.west + box.east) / 2)
        self.lat, self._rows = _within(lat, box.south, box.north)
        self.lon, self._columns = _within(lon, box.west, box.east)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()

    def axis(self, axis: str) -> InputVariable:
        """The file's variable for `time`, `lat` or `lon`."""
        for name, variable in self.variables.items():
            if name.lower() in AXES[axis] and variable.ndim <= 1:
                return variable
        raise InputError(f"{self.path} has no {axis} axis; its variables are {', '.join(self.variables)}.")

    def _coordinates(self, axis: str) -> np.ndarray:
        return self.axis(axis).coordinates().round(5)

    def stamps(self) -> np.ndarray:
        time = self.axis("time")
        units, calendar = attribute(time, "units"), attribute(time, "calendar") or "standard"
        try:
            if counted := re.match(r"\s*months? since (\d{4})-(\d\d?)", units.lower()):
                # Providers mean calendar months, which the CF conventions do not define.
                origin = np.datetime64(f"{counted[1]}-{counted[2]:0>2}")
                return (origin + np.floor(time.coordinates() + 0.01).astype(int)).astype("datetime64[s]")
            dates = cftime.num2date(time.coordinates(), units, calendar)
            return np.array([date.isoformat() for date in np.asarray(dates)], "datetime64[s]")
        except ValueError as error:
            raise InputError(
                f"{self.path}: time has the unit '{units}'. It needs one such as 'days since 2002-01-01'."
            ) from error

    def require_overlap(self) -> None:
        if not (self.lat.size and self.lon.size):
            raise InputError(f"{self.path} covers {self.extent}, which misses the study's area.")

    def read(self, name: str, steps: slice = slice(None)) -> np.ndarray:
        """A variable as float32 (time, lat, lon), NaN where missing. A constant field has one time step."""
        self.require_overlap()
        variable = self.variables[name]
        lat, lon = self.axis("lat").dims[0], self.axis("lon").dims[0]
        others = [dim for dim in variable.dims if dim not in (lat, lon)]
        layers = [dim for dim in others if dim.lower() not in AXES["time"]]
        if len(others) != variable.ndim - 2 or any(variable.sizes[dim] > 1 for dim in layers):
            raise InputError(f"{self.path}: {name} is on {variable.dims}, not on time, lat and lon.")
        order = [variable.dims.index(dim) for dim in (*others, lat, lon)]

        def block(rows: slice, columns: slice) -> np.ndarray:
            index = tuple({lat: rows, lon: columns}.get(dim, steps) for dim in variable.dims)
            values = variable.values(index).transpose(order)
            return values.reshape(-1, *values.shape[-2:])

        values = np.block([[block(r, c) for c in _runs(self._columns)] for r in _runs(self._rows)])
        values[values < NO_DATA_BELOW] = np.nan
        for axis, cells in ((1, self._rows), (2, self._columns)):
            if (np.diff(cells) < 0).any():
                values = values.take(cells.argsort().argsort(), axis)
        return values

    def unit_mm(self, name: str) -> float | None:
        """How many mm of water the unit that the file states is; None if it states none that is known."""
        words = attribute(self.variables[name], "units").lower().replace("/", " ").replace("_", " ").split()
        return MM_PER_UNIT.get(words[0].removesuffix("s")) if words else None

    def read_mm(
        self, name: str, remedy: str = "Give it the attribute `units`: m, cm, mm or kg m-2."
    ) -> np.ndarray:
        """A thickness of water in mm, by the unit that the file states."""
        if not (unit_mm := self.unit_mm(name)):
            raise InputError(
                f"{self.path}: {name} has the unit '{attribute(self.variables[name], 'units')}'. {remedy}"
            )
        return self.read(name) * np.float32(unit_mm)

    def only_field(self) -> str:
        """The name of the file's one variable on (time, lat, lon)."""
        names = [name for name, variable in self.variables.items() if variable.ndim >= 3]
        if len(names) != 1:
            raise InputError(f"{self.path} should hold one field on time, lat and lon, but holds {names}.")
        return names[0]

    def dataset(self, fields: dict[str, np.ndarray]) -> xr.Dataset:
        variables = {name: (tuple(AXES), values) for name, values in fields.items()}
        return xr.Dataset(variables, {"time": self.stamps(), "lat": self.lat, "lon": self.lon})


def _within(axis: np.ndarray, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """The ascending centres of the cells that touch the range, and their places in the file."""
    centres, places = np.unique(axis.round(5), return_index=True)  # some files hold both 0° and 360°
    reach = cell_size(centres) * 0.501
    keep = (centres >= low - reach) & (centres <= high + reach)
    return centres[keep], places[keep]


def _runs(places: np.ndarray) -> list[slice]:
    places = np.sort(places)
    return [slice(run[0], run[-1] + 1) for run in np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)]


def require_cover(product: xr.Dataset, grid: Region, path: str) -> None:
    """Refuse a product cut so small that it misses part of the region."""
    for axis, other in (("lat", "lon"), ("lon", "lat")):
        pixels, cells = grid[axis].values[grid.inside.any(other).values], product[axis].values
        reach = max(cell_size(cells), cell_size(grid[axis])) * 0.999
        if pixels[0] < cells[0] - reach or pixels[-1] > cells[-1] + reach:
            raise InputError(
                f"{path} does not cover the region: its {axis} runs from {cells[0]:g} to {cells[-1]:g}, "
                f"the region's from {pixels[0]:g} to {pixels[-1]:g}. Cut it wider, best with 7° to spare."
            )
