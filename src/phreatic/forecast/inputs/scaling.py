"""The part of the features that is fitted: each well's mean head, and each feature's mean and spread."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.files.stored import Stored
from phreatic.forecast.inputs.feature import Feature
from phreatic.forecast.inputs.features import AGAINST_MEAN, EXCESS_OVER_MEAN, MAX_HEAD_FEATURE, features_of
from phreatic.forecast.inputs.panel import Panel

MAX_STANDARD_SCORE = 8
MAX_SAMPLE = 100_000
MIN_DATUM_WEEKS = 52


def rows_of(known: np.ndarray, wells: np.ndarray) -> np.ndarray:
    """Each well's row among the `known` ones. A new well gets -1, and a model keeps its last row for it."""
    return pd.Index(known).get_indexer(wells)


@dataclass(frozen=True, eq=False)
class FeatureScaler(Stored):
    """Heads return toward the mean of a long record. A running mean is a poor guess of it in the early
    years, and would teach a false drift, so a well known to the fit takes its mean over the whole fit.
    """

    features: list[Feature]
    wells: np.ndarray
    datums_m: np.ndarray
    """Each well's mean head and its usual change over a season."""
    mean: np.ndarray
    spread: np.ndarray

    def unscaled(self, panel: Panel, at: tuple) -> np.ndarray:
        table = features_of(panel)
        if lacking := {feature.driver for feature in self.features if feature not in table.features}:
            raise InputError(
                f"The saved model needs {', '.join(sorted(lacking))}, which the inputs no longer hold. "
                "Restore them, or retrain with the forecast target."
            )
        values = table.values[at][..., [table.features.index(feature) for feature in self.features]]
        datum_m, range_m = self.datums_m[rows_of(self.wells, panel.wells)][at[1]].T
        anomaly = (panel.filled_m[at] - datum_m) / range_m
        fitted = np.isfinite(anomaly) & panel.usable[at]
        for feature, lowest in ((AGAINST_MEAN, -MAX_HEAD_FEATURE), (EXCESS_OVER_MEAN, 0)):
            values[..., self.features.index(feature)][fitted] = anomaly[fitted].clip(lowest, MAX_HEAD_FEATURE)
        return values

    def scaled(self, panel: Panel, at: tuple) -> np.ndarray:
        """The standardised features at an index of (week, well)."""
        values = self.unscaled(panel, at)
        values -= self.mean.astype("float32")
        values /= self.spread.astype("float32")
        return values.clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE, out=values)


def fit_scaler(panel: Panel, targets: np.ndarray, wanted: Callable[[Feature], bool]) -> FeatureScaler:
    """From the weeks and wells that `targets` covers."""
    learned = np.isfinite(targets).any(axis=-1)
    wells, last = np.flatnonzero(learned.any(axis=0)), len(targets) - 1
    datums_m = np.c_[np.nanmean(panel.head_m[: last + 1, wells], axis=0), panel.season_change_m[last, wells]]
    datums_m[panel.readings[last, wells] < MIN_DATUM_WEEKS] = np.nan
    features = list(filter(wanted, features_of(panel).features))
    scaler = FeatureScaler(
        features, panel.wells[wells], np.r_[datums_m, [[np.nan, np.nan]]], *np.zeros((2, 0))
    )

    points = np.argwhere(learned)
    sample = scaler.unscaled(panel, tuple(points[:: len(points) // MAX_SAMPLE + 1].T)).astype(float)
    spread = sample.std(axis=0)
    # A feature that never varied in training has taught nothing, and is silenced.
    return replace(scaler, mean=sample.mean(axis=0), spread=np.where(spread > 1e-6, spread, np.inf))
