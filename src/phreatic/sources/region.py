"""The type of the study's grid."""

import numpy as np
import xarray as xr

from phreatic.files.fields import Fields
from phreatic.longitudes import around

WHOLE = "region"
"""The name of the whole region among the areas."""


class Region(Fields):
    """The pixels of the region's box and a halo, on (lat, lon): `results/region.nc`."""

    __slots__ = ()
    inside: xr.DataArray
    """Whether any of the pixel lies in the region."""
    area_km2: xr.DataArray
    """How much of it does."""
    zone: xr.DataArray
    """The position in `zone_name` of the zone that covers most of the pixel, or -1."""
    zone_area_km2: xr.DataArray | None
    """On (zone_name, lat, lon): how much of the pixel lies in each zone."""
    zone_wkt: xr.DataArray | None
    """On (zone_name): each zone's polygons as text."""
    valley: xr.DataArray
    """Which of the outline's separate parts is nearest."""

    @property
    def zone_names(self) -> list[str]:
        return self.zone_name.values.astype(str).tolist() if "zone_name" in self.coords else []

    def in_zones(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """Which `points` (longitude, latitude) lie in each zone, by its polygons and not by pixels."""
        if not self.zone_names:
            return {}
        import shapely  # slow to load

        lon = around(points[:, 0], float(self.lon.mean()))
        shapes = zip(self.zone_names, shapely.from_wkt(self["zone_wkt"].values), strict=True)
        return {name: shapely.intersects_xy(shape, lon, points[:, 1]) for name, shape in shapes}

    def pixels_of(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row and column of each point. One beyond the grid gets the halo's outer ring."""
        lon = around(points[:, 0], float(self.lon.mean()))
        row = self.indexes["lat"].get_indexer(points[:, 1], method="nearest")
        return row, self.indexes["lon"].get_indexer(lon, method="nearest")

    def reaches(self, points: np.ndarray) -> np.ndarray:
        """Whether each point lies in the region's pixels, or next to one."""
        padded = np.pad(self.inside.values, 1)
        row, column = self.pixels_of(points)
        return np.any([padded[row + up, column + right] for up, right in np.ndindex(3, 3)], axis=0)
