"""The region's and the zones' boundaries, ready to draw without loading a GIS library."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import ArrayLike

from phreatic.longitudes import around

# Finer than a figure or a screen can show.
TOLERANCE_OF_EXTENT = 1 / 2000


@dataclass(frozen=True)
class Outlines:
    region: np.ndarray
    """Rows of longitude and latitude, with a row of NaN after each ring."""
    zones: np.ndarray
    zone_centres: dict[str, tuple[float, float]]
    polygons: dict[str, shapely.Geometry] = field(default_factory=dict)
    """Of the `region` and of each zone, by name."""

    @property
    def bounds(self) -> np.ndarray:
        """West, south, east and north."""
        return np.concatenate([np.nanmin(self.region, 0), np.nanmax(self.region, 0)])

    def near(self, lon: ArrayLike) -> np.ndarray:
        """The same longitudes as the region spells them, which runs past 180 across the date line."""
        return around(lon, self.bounds[::2].mean())

    def holds(self, area: str, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        return shapely.intersects_xy(self.polygons[area], self.near(lon), np.asarray(lat))


def _rings(shapes: list[shapely.Geometry], tolerance: float) -> np.ndarray:
    rings = shapely.get_rings(shapely.get_parts(shapely.simplify(shapes, tolerance))) if shapes else []
    return np.vstack([np.empty((0, 2)), *([*ring.coords, (np.nan, np.nan)] for ring in rings)])


def read_outlines(path: str | Path) -> Outlines:
    shapes: dict[str, dict[str, shapely.Geometry]] = {"region": {}, "zone": {}}
    for feature in json.loads(Path(path).read_bytes())["features"]:
        about = feature["properties"]
        shapes[about["kind"]][about["name"]] = shapely.force_2d(shapely.geometry.shape(feature["geometry"]))
    region, zones = list(shapes["region"].values()), list(shapes["zone"].values())
    west, south, east, north = shapely.total_bounds(region)
    tolerance = TOLERANCE_OF_EXTENT * max(east - west, north - south)
    centres = {name: zone.point_on_surface().coords[0] for name, zone in shapes["zone"].items() if zone.area}
    polygons = {"region": shapely.geometrycollections(region), **shapes["zone"]}
    return Outlines(_rings(region, tolerance), _rings(zones, tolerance), centres, polygons)
