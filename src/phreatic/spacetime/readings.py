"""A network's readings as one list, laid out for the Kalman filter."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from phreatic.spacetime import terms

# Shared wanders are solved for in this many months at most. In a longer record, a thinly read month
# takes those of the nearest such month.
MAX_KNOTS = 256


@dataclass
class Readings:
    """Sorted by well and month."""

    well: np.ndarray
    month: np.ndarray
    change_m: np.ndarray
    """The level less the mean of that well's readings."""
    design: np.ndarray
    """(reading, state): a one for each wander, then the regressors."""
    term: np.ndarray
    """The term of each regressor."""
    wells: int
    knots: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return np.searchsorted(self.well, np.arange(self.wells + 1))

    @cached_property
    def kept(self) -> np.ndarray:
        """(reading, wander): the share of a wander that is left from the reading before."""
        return np.exp(-np.abs(np.diff(self.month, prepend=0))[:, None] / terms.WANDER_MONTHS).astype(
            "float32"
        )

    @cached_property
    def knot(self) -> np.ndarray:
        return np.searchsorted((self.knots[1:] + self.knots[:-1]) / 2, self.month)

    @property
    def columns(self) -> int:
        """The unknowns of one spatial pattern: its value at each knot, then its coefficients."""
        return len(self.knots) + len(self.term)

    def of_wells(self, wells: np.ndarray) -> tuple[Self, np.ndarray]:
        """The readings of these rising well numbers, renumbered, and their positions in this list."""
        counts = np.diff(self.starts)[wells]
        rows = np.arange(counts.sum()) + np.repeat(self.starts[wells] - counts.cumsum() + counts, counts)
        parts = self.month[rows], self.change_m[rows], self.design[rows]
        return type(self)(
            np.arange(len(wells)).repeat(counts), *parts, self.term, len(wells), self.knots
        ), rows

    def sum_by_well(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.well, values, self.wells)


def choose_knots(month: np.ndarray) -> np.ndarray:
    """The months read or, of very many, an even share that favours those in which many wells were."""
    months, count = np.unique(month, return_counts=True)
    if len(months) <= MAX_KNOTS:
        return months
    total = np.sqrt(count).cumsum()
    return months[np.unique(np.searchsorted(total, np.linspace(0, total[-1], MAX_KNOTS)))]
