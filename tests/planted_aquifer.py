"""A planted aquifer: its head is a subdued copy of hilly ground, with a growing cone of depression."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyproj
import rasterio

from phreatic.wells.observations import Wells


@dataclass
class PlantedAquifer:
    """A square of `width` degrees. x and y run from 0 to 1 across it."""

    west: float = 20.0
    south: float = 45.0
    width: float = 0.4
    relief_m: float = 60.0
    months: int = 60
    seed: int = 0

    @property
    def bounds(self):
        return self.west, self.south, self.west + self.width, self.south + self.width

    @property
    def time(self):
        return pd.date_range("2010-01", periods=self.months, freq="MS")

    def ground_m(self, lon, lat):
        x, y = self._unit(lon, lat)
        return 300 + 80 * x + self.relief_m * self._hills(x, y)

    def head_m(self, lon, lat, month):
        """`month` counts from the first."""
        x, y = self._unit(lon, lat)
        surface_m = 295 + 80 * x + 0.55 * self.relief_m * self._hills(x, y) + self._waves(x, y, 1, 6)
        cone = np.exp(-((x - 0.6) ** 2 + (y - 0.4) ** 2) / 0.08)
        return surface_m - (1 + 6 * cone) * month / 60 + 0.5 * np.sin(2 * np.pi * month / 12)

    def sites(self, count, seed=0):
        lon, lat = (
            [self.west, self.south] + self.width * np.random.default_rng([self.seed, seed]).random((count, 2))
        ).T
        table = {"lon": (lon + 180) % 360 - 180, "lat": lat, "elevation_m": self.ground_m(lon, lat)}
        return pd.DataFrame(table, pd.Index([f"W{seed}_{number}" for number in range(count)], name="well_id"))

    def heads(self, sites, noise_m=0.0):
        """(month, site). With noise, each well is off by a constant and from month to month."""
        rng, month = np.random.default_rng(self.seed), np.arange(self.months)[:, None]
        head_m = self.head_m(sites["lon"].to_numpy(), sites["lat"].to_numpy(), month)
        head_m += noise_m * (rng.normal(size=len(sites)) + 0.3 * rng.normal(size=head_m.shape))
        return pd.DataFrame(head_m, self.time, sites.index)

    def wells(self, count=80, unread=0):
        """Those in the east stop being read halfway, and those in the north start late."""
        sites = self.sites(count + unread)
        heads = self.heads(sites[:count], 0.3)
        x, y = self._unit(sites["lon"].to_numpy()[:count], sites["lat"].to_numpy()[:count])
        heads.iloc[self.months // 2 + 1 :, x > 0.8] = np.nan
        heads.iloc[: self.months // 3, y > 0.7] = np.nan
        return Wells.of(heads, sites)

    def write_terrain(self, path, crs=4326, pixels=150, factor=1.0, nodata=-9999, hole=None):
        """A GeoTIFF that reaches beyond the square. `hole` is a point around which it has no data."""
        to_file = pyproj.Transformer.from_crs(4326, crs, always_xy=True)
        box = np.array(self.bounds) + 0.3 * self.width * np.array([-1, -1, 1, 1])
        west, south, east, north = box if crs == 4326 else to_file.transform_bounds(*box)
        transform = rasterio.transform.from_bounds(west, south, east, north, pixels, pixels)
        lon, lat = to_file.transform(
            *(transform * (np.indices((pixels, pixels))[::-1] + 0.5)), direction="INVERSE"
        )
        values = factor * self.ground_m(lon, lat)
        if hole is not None:
            values[np.hypot(lon - hole[0], lat - hole[1]) < 0.05 * self.width] = -9999
        layout = {"width": pixels, "height": pixels, "count": 1, "dtype": "float32", "transform": transform}
        with rasterio.open(path, "w", "GTiff", crs=f"EPSG:{crs}", nodata=nodata, **layout) as file:
            file.write(values, 1)
        return str(path)

    def _unit(self, lon, lat):
        return ((lon - self.west + 90) % 360 - 90) / self.width, (lat - self.south) / self.width

    def _hills(self, x, y):
        return self._waves(x, y, 2, 12) ** 2 / 2

    def _waves(self, x, y, stream, frequency):
        rng = np.random.default_rng([self.seed, stream])
        waves = zip(*rng.normal(0, frequency, (2, 12)), rng.uniform(0, 7, 12), strict=True)
        return sum(np.cos(east * x + north * y + phase) for east, north, phase in waves) / np.sqrt(6)
