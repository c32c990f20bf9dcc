"""One well's readings, and which of its steps need explaining."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phreatic.units import YEAR_DAYS
from phreatic.wells.records import plausible_change_m

_SAME_SEASON_DAYS = 46


def allowance_m(gap_days: np.ndarray) -> np.ndarray:
    """The change that any well may show between two readings. It goes on growing over a gap of years."""
    return plausible_change_m(gap_days) * np.maximum(gap_days / YEAR_DAYS, 1)


@dataclass(frozen=True)
class Hydrograph:
    day: np.ndarray
    level_m: np.ndarray
    neighbours_moved: Callable[[float, float, float], bool]
    """Whether the nearest wells share a change [m] between two days."""

    def __len__(self) -> int:
        return len(self.day)

    def __getitem__(self, rows: np.ndarray) -> "Hydrograph":
        return replace(self, day=self.day[rows], level_m=self.level_m[rows])

    @cached_property
    def usual_step_m(self) -> float:
        """A large step for this well. The very largest few are passed over, since they are the suspects."""
        steps_m = np.abs(np.diff(self.level_m))
        rank = max(len(steps_m) - 1 - max(4, len(steps_m) // 50), (len(steps_m) - 1) // 3)
        return np.partition(steps_m, rank)[rank]

    @cached_property
    def sudden(self) -> np.ndarray:
        """The readings that follow a step beyond the allowance and three times the usual large step."""
        limit_m = np.maximum(allowance_m(np.diff(self.day)), 3 * self.usual_step_m)
        return np.flatnonzero(np.abs(np.diff(self.level_m)) > limit_m) + 1

    @cached_property
    def year_apart(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of readings in the same season of successive years: the earlier ones, and the later."""
        wanted = self.day - YEAR_DAYS
        earlier = np.searchsorted((self.day[1:] + self.day[:-1]) / 2, wanted)
        later = np.flatnonzero(np.abs(self.day[earlier] - wanted) <= _SAME_SEASON_DAYS)
        return earlier[later], later

    def shared(self, before: int, after: int) -> bool:
        """Whether the nearest wells moved with this one between two of its readings."""
        change_m = self.level_m[after] - self.level_m[before]
        return self.neighbours_moved(self.day[before], self.day[after], change_m)
