"""What every reader of weather hands on: dated values, and where they came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from phreatic.tables.layout import listed
from phreatic.weather.daily import Serves

STEP_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
"""30 and 365 stand for calendar months and years."""


class Station(NamedTuple):
    name: str = ""
    serves: Serves = "all"
    wells: tuple[str, ...] = ()
    position: tuple[float, float] | None = None
    """Longitude and latitude."""


class Origin(NamedTuple):
    """A file's column or field."""

    place: str
    is_rate: bool = False
    """Whether a total is given in mm a day, and not for its whole step."""
    unit_is_certain: bool = False
    step_days: int = 0
    """0 where the dates must show it."""
    dated_by: str | None = None
    """`start` or `end` of its step, where that is known."""
    lag_days: int = 0
    """From the end of a step, or of its year where `published_yearly`, to its publication."""
    published_yearly: bool = False


class Rows(NamedTuple):
    """One variable at one station."""

    time: np.ndarray
    """Seconds since 1970."""
    value: np.ndarray
    """In mm, mm a day or °C. NaN is a blank cell, and infinity a cell that holds a code or no number."""
    origin: np.ndarray
    """A position among the variable's origins."""
    row: np.ndarray
    """The row of a table, and 0 in a raster."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: np.ndarray) -> Self:
        return type(self)(*(column[which] for column in self))

    def places(self, origins: Sequence[Origin]) -> str:
        """For a message: the files, with their rows or dates."""
        found = []
        for origin in np.unique(self.origin)[:3]:
            own = self.take(self.origin == origin)
            days = np.unique(own.time.astype("M8[s]").astype("M8[D]"))
            cells = f"rows {listed(np.unique(own.row))}" if own.row.any() else listed(days)
            found.append(f"{origins[origin].place}, {cells}")
        return " and ".join(found)


@dataclass
class Given:
    """One variable, as all the files give it."""

    origins: list[Origin]
    stations: dict[Station, list[Rows]]


def rows_by_station(station: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each station's number, with the positions of its rows. Rows of station -1 are left out."""
    order = np.argsort(station, kind="stable")
    starts = np.flatnonzero(np.diff(station[order], prepend=-1))
    return list(zip(station[order[starts]].tolist(), np.split(order, starts)[1:], strict=True))
