"""Step 5: the cells of the maps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from phreatic.errors import InputError
from phreatic.files.stored import Stored
from phreatic.units import KM_PER_DEGREE
from phreatic.water_table.step1_networks import Survey, spacing_km

RESOLUTIONS = [round(step * 10.0**power, 6) for power in range(-5, 1) for step in (1, 2, 5)]
CELLS_PER_SPACING = 8
USUAL_CELLS, USUAL_VALUES = 400_000, 4_000_000
MAX_CELLS, MAX_VALUES = 4_000_000, 100_000_000
"""A value is one cell of one aquifer in one month."""


@dataclass
class Grid(Stored):
    lon: np.ndarray
    lat: np.ndarray
    resolution: float

    @classmethod
    def of(cls, survey: Survey, resolution: float | None) -> Self:
        """By default, several cells lie between neighbouring wells, unless the maps would grow large."""
        bounds, maps = survey.land.bounds, len(survey.months) * len(survey.networks)
        area = float(np.prod(bounds[2:] - bounds[:2]))
        if resolution is None:
            spacing = min(spacing_km(one.points, 0.5) for one in survey.networks if one.can_be_mapped)
            finest = max(
                spacing / CELLS_PER_SPACING / KM_PER_DEGREE,
                np.sqrt(area / min(USUAL_CELLS, USUAL_VALUES / maps)),
            )
            finest = max(min(finest, np.sqrt(area) / 50), np.sqrt(area / USUAL_CELLS))
            resolution = next((step for step in RESOLUTIONS if step >= finest), RESOLUTIONS[-1])
        require_size(area / resolution**2, maps)
        edges = np.round(bounds / resolution, 6)
        first, stop = np.floor(edges[:2]), np.ceil(edges[2:])
        lon, lat = (
            np.round((np.arange(low, max(high, low + 2)) + 0.5) * resolution, 8)
            for low, high in zip(first, stop, strict=True)
        )
        return cls(lon, lat, resolution)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.lat), len(self.lon)

    @property
    def points(self) -> np.ndarray:
        return np.column_stack([axis.ravel() for axis in np.meshgrid(self.lon, self.lat)])

    def area_km2(self, points: np.ndarray) -> np.ndarray:
        return (self.resolution * KM_PER_DEGREE) ** 2 * np.cos(np.radians(points[:, 1]))


def require_size(cells: float, maps: int) -> None:
    if cells > MAX_CELLS or cells * maps > MAX_VALUES:
        raise InputError(
            f"{maps:,} maps of {cells:,.0f} cells exceed the limit of {MAX_CELLS:,} cells and {MAX_VALUES:,} "
            "values in all. Raise water_table.resolution, or map fewer months."
        )
