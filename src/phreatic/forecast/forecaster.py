"""What every forecasting model offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from phreatic.forecast.panel import Panel

Weights = dict[str, np.ndarray]

CHUNK = 4096
VALIDATION_FOLDS = 3
# One flood or pumping test would otherwise outweigh years of ordinary weeks.
MAX_TARGET = 4


@dataclass
class Explanation:
    """SHAP values of the first week's change, shaped (forecast, feature), which add up from `base`."""

    names: np.ndarray
    values: np.ndarray
    shap: np.ndarray
    base: np.ndarray


class Forecaster(ABC):
    """A model holds settings only; all that it learns is in its weights, which are plain arrays."""

    def fit(self, panel: Panel, targets: np.ndarray) -> Weights:
        return {}

    @abstractmethod
    def predict(self, weights: Weights, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        """Changes in the panel's units, shaped (forecast, horizon), from pairs of origin and well."""

    def explain(
        self, weights: Weights, panel: Panel, week: np.ndarray, well: np.ndarray
    ) -> Explanation | None:
        return None

    def history(self) -> dict[str, pd.DataFrame]:
        """Tables about the training, by name."""
        return {}

    def forecast(self, weights: Weights, panel: Panel, week: np.ndarray) -> np.ndarray:
        """Changes from `week`, which broadcasts to (origin, well); NaN where a well was long unread."""
        week = np.broadcast_to(week, (len(week), len(panel.wells)))
        change = np.full((*week.shape, len(panel.horizons)), np.nan, dtype="float32")
        origins, wells = np.nonzero(np.take_along_axis(panel.usable, week, axis=0))
        for first in range(0, len(wells), CHUNK):
            origin, well = origins[first : first + CHUNK], wells[first : first + CHUNK]
            change[origin, well] = self.predict(weights, panel, week[origin, well], well)
        return change

    def hindcast(self, weights: Weights, panel: Panel, start: int, stop: int) -> np.ndarray:
        """From the origins that lead into weeks `start` to `stop` - 1."""
        return self.forecast(weights, panel, np.arange(start - 1, stop - 1)[:, None])

    def validate(self, panel: Panel) -> np.ndarray:
        """Hindcast the validation weeks block by block, each from a fit on all that came before it."""
        edges = np.linspace(panel.periods.validation, panel.periods.test, VALIDATION_FOLDS + 1).astype(int)
        return np.concatenate(
            [
                self.hindcast(self.fit(panel, panel.targets(start)), panel, start, stop)
                for start, stop in pairwise(edges)
            ]
        )


def rows_of(weights: Weights, wells: np.ndarray) -> np.ndarray:
    """Each well's row in per-well weights. A new well gets -1: the last row is kept for it."""
    return pd.Index(weights["wells"]).get_indexer(wells)
