"""The record that models are fitted and scored on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from phreatic.files.stored import Stored
from phreatic.forecast.inputs.assembly import PanelPlan
from phreatic.forecast.inputs.panel import Panel
from phreatic.forecast.inputs.periods import WeekSplit

MIN_READINGS_TO_LEARN = 8
# In usual changes. One fault at a calm well would otherwise set the blend and the intervals of all.
MAX_CHANGE = 12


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
        """What models learn: those `changes`, less the drift."""
        changes = self.changes(stop)
        changes -= self.panel.drifted(slice(stop))
        return changes

    def changes(self, stop: int | None = None) -> np.ndarray:
        """The changes that are complete before `stop` at wells not kept unseen, or else all."""
        learn = self.panel.usable & (self.panel.readings >= MIN_READINGS_TO_LEARN)
        if stop is not None:
            learn &= ~self.unseen
        changes = self.panel.changes(stop or len(learn))
        changes[~learn[:stop]] = np.nan
        return changes.clip(-MAX_CHANGE, MAX_CHANGE, out=changes)

    @property
    def validation_origins(self) -> slice:
        return slice(self.periods.validation - 1, self.periods.test - 1)

    @cached_property
    def validation_changes(self) -> np.ndarray:
        return self.changes(self.periods.test)[self.validation_origins].copy()

    @cached_property
    def validation_calm(self) -> np.ndarray:
        """By horizon, the size of the validation weeks' changes against that of all before the test."""
        earlier, training = np.abs(self.changes(self.periods.test)), slice(self.periods.validation - 1)
        # A well's usual change is still unsettled in its first year.
        earlier[training][self.panel.readings[training] <= 52] = np.nan
        sizes = np.nanmean(np.abs(self.validation_changes), axis=(0, 1))
        return (sizes + 1e-6) / (np.nanmean(earlier, axis=(0, 1)) + 1e-6)
