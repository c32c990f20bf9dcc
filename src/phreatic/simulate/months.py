"""Daily series by calendar month."""

import numpy as np
import pandas as pd

from phreatic.arrays import day_numbers, month_numbers


def months_of(day: np.ndarray | int) -> np.ndarray:
    """Months since January 1970, for days counted from 1970."""
    return month_numbers(np.asarray(day).astype("M8[D]"))


def first_day_of(month: np.ndarray) -> np.ndarray:
    return day_numbers(np.asarray(month).astype("M8[M]"))


class Months:
    """The months of a run of consecutive days."""

    def __init__(self, day: np.ndarray) -> None:
        first, last = months_of(day[[0, -1]])
        self.number = np.arange(first, last + 1)
        self._starts = np.maximum(first_day_of(self.number) - day[0], 0)
        self.days = np.diff(self._starts, append=len(day))
        self.time = pd.DatetimeIndex(self.number.astype("M8[M]").astype("M8[ns]"), name="month")

    def mean(self, daily: np.ndarray) -> np.ndarray:
        """Along the first axis."""
        return (np.add.reduceat(daily, self._starts, dtype=float).T / self.days).T
