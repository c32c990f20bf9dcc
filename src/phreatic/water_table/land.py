"""What is known of any place without a well: its ground, its valley, and whether it lies in the study."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from phreatic.files.stored import Stored
from phreatic.longitudes import around
from phreatic.sources.region import WHOLE
from phreatic.spacetime.places import Places
from phreatic.water_table.terrain import Terrain


class Spots(NamedTuple):
    """Wells, planned wells or the centres of cells."""

    points: np.ndarray
    """(spot, 2): longitude and latitude."""
    valley: np.ndarray
    ground_m: np.ndarray
    """NaN where it is unknown."""
    floor_m: np.ndarray
    """The level of the valley floors nearby. NaN throughout a study without terrain."""

    @property
    def places(self) -> Places:
        return Places(self.points, self.valley)

    def take(self, rows: np.ndarray | slice) -> "Spots":
        return Spots(*(part[rows] for part in self))


@dataclass
class StudyArea(Stored):
    bounds: np.ndarray
    """West, south, east and north of the maps. East exceeds 180 where they cross that meridian."""
    outlines: dict[str, str]
    """The polygons of the region and then of each zone, as text. Empty without a region."""
    terrain: Terrain | None

    def spots(self, points: np.ndarray, elevation_m: np.ndarray | None = None) -> Spots:
        """The terrain stands in where no `elevation_m` is given."""
        points = np.column_stack([around(points[:, 0], self.bounds[::2].mean()), points[:, 1]])
        ground_m, floor_m = self.terrain.at(points) if self.terrain else np.full((2, len(points)), np.nan)
        if elevation_m is not None:
            ground_m = np.where(np.isnan(elevation_m), ground_m, elevation_m)
        valley = np.zeros(len(points), "int32")
        if self.outlines:
            from phreatic.sources.grid import valleys  # slow to load

            valley = valleys(self._shapes[WHOLE], *points.T)
        return Spots(points, valley, ground_m, floor_m)

    @property
    def areas(self) -> list[str]:
        return list(self.outlines) or [WHOLE]

    def holds(self, area: str, points: np.ndarray) -> np.ndarray:
        """Which `points` lie in the region or a zone. Without a region, all do."""
        if not self.outlines:
            return np.ones(len(points), bool)
        import shapely

        return shapely.intersects_xy(self._shapes[area], *points.T)

    @cached_property
    def _shapes(self) -> dict[str, Any]:
        import shapely

        shapes = {name: shapely.from_wkt(text) for name, text in self.outlines.items()}
        shapely.prepare(list(shapes.values()))
        return shapes
