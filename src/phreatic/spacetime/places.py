"""Where wells and pixels lie, and what drives their levels."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from phreatic.files.stored import Stored

MIN_READINGS = 3
"""Monthly values of one well. Fewer give a datum and little else, so they say nothing of the ground
around.
"""


class Places(NamedTuple):
    points: np.ndarray
    """(place, 2): longitude and latitude."""
    valley: np.ndarray
    """A number for each separate part of the region."""

    def take(self, rows: np.ndarray | slice) -> "Places":
        return Places(self.points[rows], self.valley[rows])


@dataclass
class DriverSeries(Stored):
    """Monthly drivers at some places, without gaps."""

    first_month: int
    """Counted from January 1970."""
    values: np.ndarray
    """(place, month, driver)"""
    names: list[str]
    is_storage: list[bool]
    """GRACE's storage holds ice and deep aquifers too, so its trend is a response of its own."""

    @classmethod
    def none(cls, places: int) -> Self:
        return cls(0, np.zeros((places, 12, 0), "float32"), [], [])

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.first_month, self.values[rows], self.names, self.is_storage)
