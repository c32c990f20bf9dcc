"""One variable, day by day at each station."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from phreatic.files.stored import Stored

Serves = Literal["all", "nearest", "named"]
"""Which wells a station's values hold for: all of them, those nearest to it, or only those named."""


class Spans(NamedTuple):
    """One station's values, each with the first and last day that it covers, counted from 1970."""

    first: np.ndarray
    last: np.ndarray
    value: np.ndarray
    """In mm a day, where the variable is a total."""
    available: np.ndarray


@dataclass(eq=False)
class DailyValues(Stored):
    """Arrays shaped (day, station)."""

    values: np.ndarray
    """NaN where missing. A week's or a month's total is spread evenly over its days."""
    step_days: np.ndarray
    """The length of the step that a value was given at: 1 for a day, 7 for a week, and 0 where missing."""
    wait_days: np.ndarray
    """The days until a value was available: to the end of its step, and then to its publication."""
    borrowed: np.ndarray
    """Where a nearby station has filled a gap."""
    serves: Serves = "all"

    @classmethod
    def missing(cls, days: int, stations: int) -> Self:
        step_days, wait_days = np.zeros((2, days, stations), "int16")
        return cls(np.full(step_days.shape, np.nan), step_days, wait_days, np.zeros(step_days.shape, bool))

    @classmethod
    def spread(cls, stations: Sequence[Spans], first_day: int, days: int) -> Self:
        daily = cls.missing(days, len(stations))
        for station, (first, last, value, available) in enumerate(stations):
            length = last - first + 1
            day = np.repeat(last + 1 - length.cumsum(), length) + np.arange(length.sum())
            daily.values[day - first_day, station] = np.repeat(value, length)
            daily.step_days[day - first_day, station] = np.repeat(length, length)
            daily.wait_days[day - first_day, station] = np.repeat(available, length) - day
        return daily

    def take(self, positions: np.ndarray, axis: int) -> Self:
        """A copy with those days (axis 0) or stations (axis 1). Position -1 gives missing values."""
        taken = self._each(lambda array: array.take(positions, axis))
        return taken.without(np.expand_dims(positions < 0, 1 - axis)) if (positions < 0).any() else taken

    def without(self, dropped: np.ndarray) -> Self:
        return self._each(lambda array: np.where(dropped, _blank(array), array))

    def _each(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        values, step_days, wait_days, borrowed = map(
            change, (self.values, self.step_days, self.wait_days, self.borrowed)
        )
        return type(self)(values, step_days, wait_days, borrowed, self.serves)

    def last_known(self, today: np.ndarray) -> np.ndarray:
        """On each day of `today`, the last day up to which all was known, shaped (today, station).

        Days are positions, and -1 means none. A missing day holds nothing up in a daily record. After a
        longer or late step it may yet come, so it waits for the next value, just as it would have then.
        """
        day, given = np.arange(len(self.values))[:, None], self.step_days > 0
        published = np.where(given, day + self.wait_days, np.inf)
        latest = np.maximum.accumulate(np.where(given, day, 0))
        waits = np.take_along_axis((self.step_days > 1) | (self.wait_days > 0), latest, axis=0)
        following = np.minimum.accumulate(published[::-1])[::-1]
        published = np.maximum.accumulate(np.where(given, published, np.where(waits, following, day)))
        return np.stack([np.searchsorted(days, today, side="right") - 1 for days in published.T], axis=1)


def _blank(array: np.ndarray) -> np.generic:
    return array.dtype.type(np.nan if array.dtype.kind == "f" else 0)
