"""What models see and predict. A value at a week rests on that week and earlier ones alone.

Models predict the change from the last reading, in units of the well's usual change over that many
weeks. Those units grow out of each well's own past, so a new well needs nothing fitted, and no model holds
a head: all stay true on a new datum.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from phreatic.arrays import ratio
from phreatic.files.stored import Stored
from phreatic.forecast.inputs.drift import YEAR_WEEKS, Drift, follow_drift
from phreatic.forecast.inputs.feature import Feature
from phreatic.forecast.inputs.gaps import carry_forward, weeks_since_reading
from phreatic.wells.shifts import MendedWeeks

MAX_GAP_WEEKS = 8
MIN_STEP_M = 0.001
DEFAULT_STEP_M = 0.05


@dataclass(eq=False, repr=False)
class Panel(Stored):
    """Arrays are shaped (week, well), with horizons or features last."""

    weekly: MendedWeeks
    filled_m: np.ndarray
    """The heads, with a guess in each week that has no reading."""
    established: np.ndarray
    """Which wells have a record to learn from. Only these are neighbours."""
    neighbour: np.ndarray
    neighbour_weight: np.ndarray
    """The graph, shaped (well, rank)."""
    drivers: dict[Feature, np.ndarray]
    """The features of the weather, each shaped (week, station)."""
    missing_days: dict[str, np.ndarray]
    """For each variable of the weather, how many days it was overdue on each Sunday, shaped likewise."""
    station: np.ndarray
    """Each well's station."""
    sites: dict[Feature, np.ndarray]
    """The features of each well's site."""
    horizon: int
    lags: int

    def __post_init__(self) -> None:
        self.weeks: pd.DatetimeIndex = self.weekly.indexes["time"]
        self.wells = self.weekly["well"].values.astype(str)
        self.horizons = np.arange(1, self.horizon + 1)
        self.head_m: np.ndarray = self.weekly.head_m.values
        self.last_m = carry_forward(self.head_m)
        self.gap = weeks_since_reading(self.head_m)
        self.readings = np.isfinite(self.head_m).cumsum(axis=0)
        self.usable = self.gap <= MAX_GAP_WEEKS

    def _past_change_m(self, weeks: int) -> pd.DataFrame:
        """Change over the last `weeks`. One that spans a gap too is shortened as a random walk's would be."""
        start = np.where(self.usable, self.last_m, np.nan)
        shortened = pd.DataFrame(np.sqrt(weeks / (weeks + self.gap))).shift(weeks)
        return (self.head_m - pd.DataFrame(start).shift(weeks)) * shortened

    @cached_property
    def step_m(self) -> np.ndarray:
        """Mean size of a week's change so far. A short record borrows from the established wells."""
        size = self._past_change_m(1).abs()
        total, count = size.fillna(0).cumsum(), size.notna().cumsum()
        typical = (total / count).loc[:, self.established].median(axis=1).fillna(DEFAULT_STEP_M)
        return (total.add(typical, axis=0) / (count + 1)).clip(lower=MIN_STEP_M).to_numpy()

    def usual_change_m(self, weeks: int) -> np.ndarray:
        """Root mean square of the changes over `weeks` so far; a random walk's while they are few."""
        change = self._past_change_m(weeks).to_numpy()
        prior = 8 * weeks * np.pi / 2 * self.step_m**2
        return np.sqrt((np.nancumsum(change**2, axis=0) + prior) / (np.isfinite(change).cumsum(axis=0) + 8))

    @cached_property
    def season_change_m(self) -> np.ndarray:
        return self.usual_change_m(12)

    @cached_property
    def unit_m(self) -> np.ndarray:
        """The unit of predicted changes, which grows with the time since the last reading."""
        gap = np.minimum(self.gap, MAX_GAP_WEEKS)
        return np.stack(
            [self.usual_change_m(h) * np.sqrt(1 + gap / h) for h in self.horizons.tolist()], axis=-1
        )

    @cached_property
    def unrest(self) -> np.ndarray:
        """The last two months' weekly changes, relative to the usual ones."""
        return np.nan_to_num(
            self._past_change_m(1).abs().ewm(alpha=1 / 8).mean().to_numpy() / self.step_m, nan=1
        )

    @cached_property
    def drift(self) -> Drift:
        return follow_drift(self.head_m, self.step_m, self.season_change_m)

    @cached_property
    def same_season_m(self) -> np.ndarray:
        """The mean within two weeks of each date in earlier years, for the horizon's further weeks too."""
        padded = np.pad(self.head_m, ((2, self.horizon + 2), (0, 0)), constant_values=np.nan)
        near = sliding_window_view(np.stack([np.nan_to_num(padded), np.isfinite(padded)]), 5, axis=1).sum(-1)
        sums = np.zeros_like(near)
        for back in np.arange(YEAR_WEEKS, near.shape[1] - 1, YEAR_WEEKS).round().astype(int):
            sums[:, back:] += near[:, :-back]
        return ratio(*sums)

    def drifted(self, at: slice | tuple) -> np.ndarray:
        """The part of each horizon's change that the drift of the well's level makes."""
        weeks = self.horizons + np.minimum(self.gap[at], MAX_GAP_WEEKS)[..., None]
        return self.drift.slope_m[at][..., None] * weeks / self.unit_m[at]

    def changes(self, stop: int) -> np.ndarray:
        """The change at each horizon from each origin before `stop`, where it was read before `stop` too."""
        change_m = heads_ahead_m(self.head_m[:stop], self.horizon) - self.last_m[:stop, :, None]
        return (change_m / self.unit_m[:stop]).astype("float32")


def heads_ahead_m(head_m: np.ndarray, horizon: int) -> np.ndarray:
    """The heads 1 to `horizon` weeks after each week, as a view shaped (week, well, horizon)."""
    padded = np.pad(head_m[1:], ((0, horizon), (0, 0)), constant_values=np.nan)
    return sliding_window_view(padded, horizon, axis=0)
