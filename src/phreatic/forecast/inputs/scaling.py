"""The part of the features that is fitted: the mean and spread of each."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phreatic.files.stored import Stored
from phreatic.forecast.inputs.feature import Feature
from phreatic.forecast.inputs.features import DEPARTURE, EXCESS, MAX_HEAD_FEATURE, features_of
from phreatic.forecast.inputs.panel import Panel

MAX_STANDARD_SCORE = 8
MAX_SAMPLE = 100_000
HALF_YEAR_WEEKS, MOST_KEPT = 26, 0.4


def rows_of(known: np.ndarray, wells: np.ndarray) -> np.ndarray:
    """Each well's row among the `known` ones. A new well gets -1, and a model keeps its last row for it."""
    return pd.Index(known).get_indexer(wells)


@dataclass(frozen=True, eq=False)
class FeatureScaler(Stored):
    features: list[Feature]
    last_week: pd.Timestamp
    """The last that the fit saw."""
    mean: np.ndarray
    spread: np.ndarray

    def scaled(self, panel: Panel, at: tuple) -> np.ndarray:
        """The standardised features at an index of (week, well)."""
        values = _values(panel, self.features, self.last_week, at)
        values -= self.mean
        values /= self.spread
        return values.clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE, out=values)


def _values(panel: Panel, features: list[Feature], last_week: pd.Timestamp, at: tuple) -> np.ndarray:
    """In the weeks that a model learns from, the level is revised by the later ones of those weeks."""
    values = features_of(panel).chosen(features, at)
    until = max(panel.weeks.searchsorted(last_week, side="right") - 1, 0)
    revision = panel.usable[at] * panel.drift.revision_m(at, until) / panel.season_change_m[at]
    departure = (values[..., features.index(DEPARTURE)] - revision).clip(-MAX_HEAD_FEATURE, MAX_HEAD_FEATURE)
    values[..., features.index(DEPARTURE)], values[..., features.index(EXCESS)] = departure, departure.clip(0)
    return values


def tells_the_date(feature: Feature, panel: Panel, weeks: int) -> bool:
    """Whether it is slow by nature, or is a driver that kept its rank for half a year in the first `weeks`.

    Pumping that grows year by year does, and rain and rivers do not.
    """
    if feature.slow or feature not in panel.drivers:
        return feature.slow
    rank = pd.DataFrame(panel.drivers[feature][:weeks]).rank().to_numpy() - (weeks + 1) / 2
    return bool(np.sum(rank[HALF_YEAR_WEEKS:] * rank[:-HALF_YEAR_WEEKS]) > MOST_KEPT * np.sum(rank**2))


def fit_scaler(panel: Panel, targets: np.ndarray, wanted: Callable[[Feature], bool]) -> FeatureScaler:
    """From the weeks and wells that `targets` covers."""
    table, points = features_of(panel), np.argwhere(np.isfinite(targets).any(axis=-1))
    features, last_week = list(filter(wanted, table.features)), panel.weeks[len(targets) - 1]
    sample = _values(panel, features, last_week, tuple(points[:: len(points) // MAX_SAMPLE + 1].T)).astype(
        float
    )
    spread = sample.std(axis=0)
    # A feature that never varied in training has taught nothing, and is silenced.
    spread = np.where(spread > 1e-6, spread, np.inf)
    return FeatureScaler(features, last_week, sample.mean(axis=0).astype("float32"), spread.astype("float32"))
