"""What models see and predict. A value at a week rests on that week and earlier ones alone.

Models predict the change from the last reading, in units of the well's usual change over that many
weeks. Those units grow out of each well's own past, so a new well needs nothing fitted.
"""

from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.errors import InputError
from phreatic.forecast.gaps import carry_forward, weeks_since_reading
from phreatic.forecast.periods import Periods

MAX_GAP_WEEKS = 8
MIN_READINGS_TO_LEARN = 8
MIN_EXAMPLES = 10
MIN_STEP_M = 0.001
DEFAULT_STEP_M = 0.05


class Panel:
    """Arrays are shaped (week, well), with horizons or features last."""

    def __init__(self, record: xr.Dataset) -> None:
        self.record = record
        self.weeks: pd.DatetimeIndex = record.indexes["time"]
        self.wells = record["well"].values.astype(str)
        self.periods = Periods(*(int(record.attrs[name]) for name in ("validation", "test", "end")))
        self.horizons = np.arange(1, record.attrs["horizon"] + 1)
        self.lags = int(record.attrs["lags"])
        self.unseen: np.ndarray = record["unseen"].values
        self.head_m: np.ndarray = record["head_m"].values
        self.filled_m: np.ndarray = record["filled_m"].values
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
        typical = (
            (total / count).loc[:, self.record["established"].values].median(axis=1).fillna(DEFAULT_STEP_M)
        )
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
        return np.stack([self.usual_change_m(h) * np.sqrt(1 + gap / h) for h in self.horizons], axis=-1)

    @cached_property
    def unrest(self) -> np.ndarray:
        """The last two months' weekly changes, relative to the usual ones."""
        return np.nan_to_num(
            self._past_change_m(1).abs().ewm(alpha=1 / 8).mean().to_numpy() / self.step_m, nan=1
        )

    def observed_m(self, stop: int) -> np.ndarray:
        """The head at each horizon from each origin before `stop`, if it was read before `stop` too."""
        padded = np.pad(self.head_m[1:stop], ((0, len(self.horizons)), (0, 0)), constant_values=np.nan)
        return np.lib.stride_tricks.sliding_window_view(padded, len(self.horizons), axis=0)

    def targets(self, stop: int | None = None) -> np.ndarray:
        """The changes to learn: those complete before `stop` at wells not kept unseen, or else all."""
        learn = self.usable & (self.readings >= MIN_READINGS_TO_LEARN)
        if stop is not None:
            learn &= ~self.unseen
        change_m = self.observed_m(stop or len(self.weeks)) - self.last_m[:stop, :, None]
        return np.where(learn[:stop, :, None], change_m / self.unit_m[:stop], np.nan).astype("float32")

    def to_heads_m(self, change: np.ndarray, at: slice | tuple) -> np.ndarray:
        return self.last_m[at][..., None] + change * self.unit_m[at]

    def check_examples(self) -> None:
        """Refuse a period without examples now, rather than score it as NaN later."""
        first, test = self.periods.validation, self.periods.test
        for name, targets in (
            ("training", self.targets(first)),
            ("validation", self.targets(test)[first - 1 :]),
        ):
            examples = np.isfinite(targets).sum(axis=(0, 1))
            if examples.min() < MIN_EXAMPLES:
                raise InputError(
                    f"The {name} weeks before forecast.test hold {examples.min()} examples of a "
                    f"{examples.argmin() + 1}-week change, and {MIN_EXAMPLES} are needed. Wells must be read "
                    f"at least every {MAX_GAP_WEEKS} weeks. Start the test later, or add readings."
                )
