"""The record that models are fitted and scored on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from phreatic.files.stored import Stored
from phreatic.forecast.inputs.assembly import PanelPlan
from phreatic.forecast.inputs.panel import Panel
from phreatic.forecast.inputs.periods import WeekSplit

MIN_READINGS_TO_LEARN = 8


@dataclass(frozen=True, eq=False, repr=False)
class ForecastRecord(Stored):
    plan: PanelPlan
    panel: Panel
    periods: WeekSplit
    unseen: np.ndarray
    """Which wells are kept out of every scored fit."""
    wells: pd.DataFrame
    """Each well's part in the forecast, with the reason where it has none."""
    graph: pd.DataFrame

    def targets(self, stop: int | None = None) -> np.ndarray:
        """The changes to learn: those complete before `stop` at wells not kept unseen, or else all."""
        learn = self.panel.usable & (self.panel.readings >= MIN_READINGS_TO_LEARN)
        if stop is not None:
            learn &= ~self.unseen
        changes = self.panel.changes(stop or len(learn))
        changes[~learn[:stop]] = np.nan
        return changes

    @property
    def validation_origins(self) -> slice:
        return slice(self.periods.validation - 1, self.periods.test - 1)

    def validation_targets(self) -> np.ndarray:
        return self.targets(self.periods.test)[self.validation_origins]
