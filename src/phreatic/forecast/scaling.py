"""The part of the features that is fitted: each well's datum, and each feature's mean and spread."""

import re

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.forecast.features import MAX_HEAD_FEATURE, features_of
from phreatic.forecast.forecaster import Weights, rows_of
from phreatic.forecast.panel import Panel

MAX_STANDARD_SCORE = 8
MAX_SAMPLE = 100_000
MIN_DATUM_WEEKS = 52
ANOMALIES = ["level: against mean", "level: excess over mean"]


class Scaled:
    """Standardised features, indexed by (week, well).

    Heads return toward the mean of a long record. A running mean is a poor guess of it in the early
    years, and would teach a false drift, so a well known to the fit takes its mean over the whole fit.
    """

    def __init__(self, scaler: Weights, panel: Panel) -> None:
        self.panel, self.features = panel, features_of(panel)
        self.columns = pd.Index(self.features.names).get_indexer(scaler["names"])
        if lacking := {name.split(": ")[0] for name in scaler["names"][self.columns < 0]}:
            raise InputError(
                f"The saved model needs {', '.join(sorted(lacking))}, which the inputs no longer hold. "
                "Restore them, or retrain with the forecast target."
            )
        self.anomalies = pd.Index(scaler["names"]).get_indexer(ANOMALIES)
        self.datum_m, self.range_m = scaler["datums_m"][rows_of(scaler, panel.wells)].T
        self.scaler = scaler

    def unscaled(self, at: tuple) -> np.ndarray:
        values = self.features.values[at][..., self.columns]
        anomaly = (self.panel.filled_m[at] - self.datum_m[at[1]]) / self.range_m[at[1]]
        fitted = np.isfinite(anomaly) & self.panel.usable[at]
        for column, lowest in zip(self.anomalies, (-MAX_HEAD_FEATURE, 0), strict=True):
            values[..., column][fitted] = anomaly[fitted].clip(lowest, MAX_HEAD_FEATURE)
        return values

    def __getitem__(self, at: tuple) -> np.ndarray:
        values = self.unscaled(at)
        values -= self.scaler["mean"].astype("float32")
        values /= self.scaler["spread"].astype("float32")
        return values.clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE, out=values)


def fit_scaler(panel: Panel, targets: np.ndarray, without: str) -> Weights:
    """From the weeks and wells that `targets` covers, `without` the features that match that pattern."""
    learned = np.isfinite(targets).any(axis=-1)
    wells, last = np.flatnonzero(learned.any(axis=0)), len(targets) - 1
    datums_m = np.c_[np.nanmean(panel.head_m[: last + 1, wells], axis=0), panel.season_change_m[last, wells]]
    datums_m[panel.readings[last, wells] < MIN_DATUM_WEEKS] = np.nan
    names = np.array([name for name in features_of(panel).names if not re.search(without, name)])
    scaler = {"names": names, "wells": panel.wells[wells], "datums_m": np.r_[datums_m, [[np.nan, np.nan]]]}

    points = np.argwhere(learned)
    sample = Scaled(scaler, panel).unscaled(tuple(points[:: len(points) // MAX_SAMPLE + 1].T)).astype(float)
    spread = sample.std(axis=0)
    # A feature that never varied in training has taught nothing, and is silenced.
    return scaler | {"mean": sample.mean(axis=0), "spread": np.where(spread > 1e-6, spread, np.inf)}
