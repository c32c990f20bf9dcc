"""The made-up basin's shape and its aquifer."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from phreatic.units import YEAR_DAYS

CENTRE_LON, CENTRE_LAT = 66.0, 38.0
PIXEL_DEG = 0.25
ZONES = ("Upper", "Middle", "Lower")
STATION_X, STATION_Y = (axis.ravel() for axis in np.meshgrid([-1, 0, 1], [-1, 0, 1]))
CENTRAL_STATION = 4


@dataclass(frozen=True)
class Landscape:
    """Places are given as x and y, which run from about -1 to 1 across the basin."""

    width_deg: float
    height_deg: float

    def to_degrees(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return CENTRE_LON + x * self.width_deg / 2, CENTRE_LAT + y * self.height_deg / 2

    def inland(self, angle: np.ndarray, reach: np.ndarray | float = 1) -> tuple[np.ndarray, np.ndarray]:
        """x and y at the share `reach` of the way from the centre to the divide."""
        radius = reach * (1 + 0.12 * np.sin(2 * angle + 0.5) + 0.08 * np.cos(3 * angle + 1))
        radius *= 1 + 0.03 * np.sin(7 * angle)
        return radius * np.cos(angle), radius * np.sin(angle)

    def outline(self) -> np.ndarray:
        """The divide's vertices, as rows of longitude and latitude."""
        return np.column_stack(self.to_degrees(*self.inland(np.linspace(0, 2 * np.pi, 120, endpoint=False))))

    def grid(self, margin_deg: float) -> xr.Dataset:
        """x and y of the GLDAS pixels over the basin and a margin around it."""
        east, north = (
            PIXEL_DEG * (np.arange(-pixels, pixels) + 0.5)
            for pixels in np.ceil(
                (0.6 * np.array([self.width_deg, self.height_deg]) + margin_deg) / PIXEL_DEG
            )
        )
        x, y = np.meshgrid(2 * east / self.width_deg, 2 * north / self.height_deg)
        return xr.Dataset(
            {"x": (("lat", "lon"), x), "y": (("lat", "lon"), y)},
            {"lat": CENTRE_LAT + north, "lon": CENTRE_LON + east},
        )


def between_stations(series: xr.DataArray, places: xr.Dataset) -> xr.DataArray:
    """Carry a (time, station) series smoothly to `places`."""
    x, y = (xr.DataArray(axis, dims="station") for axis in (STATION_X, STATION_Y))
    weights = 1 / (0.3 + (places["y"] - y) ** 2 + (places["x"] - x) ** 2) ** 2
    weights = (weights / weights.sum("station")).astype("float32")
    return xr.dot(series.astype("float32"), weights, dim="station", optimize=True)


def specific_yield(places: xr.Dataset) -> xr.DataArray:
    return 0.1 + 0.02 * xr.ufuncs.sin(places["y"])


def elevation_m(places: xr.Dataset) -> xr.DataArray:
    """The land falls eastward, and toward the river on the basin's axis."""
    return 300 - 120 * places["x"] + 60 * places["y"] ** 2


def planted_trend_m_per_year(places: xr.Dataset, depletion_m_per_year: float) -> xr.DataArray:
    """Pumping is heaviest in the lower basin; the basin's mean is close to the rate given."""
    return -depletion_m_per_year * (1 + 0.5 * xr.ufuncs.tanh(places["x"] - 0.4 * places["y"]))


def water_table_m(balance: xr.Dataset, places: xr.Dataset, depletion_m_per_year: float) -> xr.DataArray:
    """Height of the water table: stored recharge over specific yield, less the depletion since 2002."""
    quick_share = 0.5 - 0.3 * xr.ufuncs.tanh(1.5 * places["x"])
    stored_mm = quick_share * between_stations(balance["quick"], places)
    stored_mm += (1 - quick_share) * between_stations(balance["slow"], places)
    years = (balance["time"] - np.datetime64("2002-01-01")) / np.timedelta64(1, "D") / YEAR_DAYS
    natural = stored_mm / 1000 / specific_yield(places)
    return (natural + years * planted_trend_m_per_year(places, depletion_m_per_year)).transpose("time", ...)
