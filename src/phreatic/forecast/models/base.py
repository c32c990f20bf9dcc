"""What every forecasting method and every fitted model offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pandas as pd

from phreatic.files.stored import Stored
from phreatic.forecast.inputs.panel import Panel
from phreatic.forecast.inputs.record import ForecastRecord

CHUNK = 4096
VALIDATION_FOLDS = 3
# In usual changes. One flood or pumping test would otherwise outweigh years of ordinary weeks.
MAX_TARGET = 4


@dataclass
class Explanation:
    """SHAP values of the first week's change, shaped (forecast, feature), which add up from `base`."""

    names: list[str]
    values: np.ndarray
    shap: np.ndarray
    base: np.ndarray


class ForecastModel(Stored, ABC):
    """A fitted model."""

    ignores_the_present: ClassVar[bool] = False
    """Whether it forecasts the usual heads however far from them the well now stands."""

    @abstractmethod
    def predict(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        """Changes beyond the drift, in the panel's units, shaped (forecast, horizon), from pairs of origin
        and well.
        """

    def explain(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> Explanation | None:
        return None

    def release(self) -> None:  # noqa: B027 (most models keep nothing)
        """Free what `predict` keeps between calls."""

    def forecast(self, panel: Panel, week: np.ndarray) -> np.ndarray:
        """Whole changes from `week`, which broadcasts to (origin, well); NaN where a well was long unread."""
        week = np.broadcast_to(week, (len(week), len(panel.wells)))
        change = np.full((*week.shape, panel.horizon), np.nan, dtype="float32")
        origins, wells = np.nonzero(np.take_along_axis(panel.usable, week, axis=0))
        for first in range(0, len(wells), CHUNK):
            origin, well = origins[first : first + CHUNK], wells[first : first + CHUNK]
            at = week[origin, well], well
            change[origin, well] = self.predict(panel, *at) + panel.drifted(at)
        return change

    def hindcast(self, panel: Panel, start: int, stop: int) -> np.ndarray:
        """From the origins that lead into weeks `start` to `stop` - 1."""
        return self.forecast(panel, np.arange(start - 1, stop - 1)[:, None])


@dataclass
class Validation:
    changes: np.ndarray
    """The hindcast of the validation weeks, shaped (origin, well, horizon)."""
    tuned: "Method"
    """The method with the settings that did best there."""
    search: pd.DataFrame = field(default_factory=pd.DataFrame)
    losses: pd.DataFrame = field(default_factory=pd.DataFrame)


class Method(ABC):
    """A kind of model with its settings, before it has seen any data."""

    @abstractmethod
    def fit(self, panel: Panel, targets: np.ndarray) -> ForecastModel:
        """Learn the changes in `targets` (origin, well, horizon) that are not NaN."""

    def validate(self, record: ForecastRecord) -> Validation:
        """Hindcast the validation weeks block by block, each from a fit on all that came before it."""
        edges = np.linspace(record.periods.validation, record.periods.test, VALIDATION_FOLDS + 1).astype(int)
        blocks = [
            self.fit(record.panel, record.targets(start)).hindcast(record.panel, start, stop)
            for start, stop in pairwise(edges)
        ]
        return Validation(np.concatenate(blocks), self)

    def ablations(self) -> dict[str, "Method"]:
        """Variants that each lack one part, by name. They are scored, and never blended."""
        return {}
