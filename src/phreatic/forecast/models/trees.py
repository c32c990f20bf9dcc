"""Boosted trees, pooled over wells. LightGBM is slow to load, so it waits until it is needed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from phreatic.forecast.inputs.feature import Feature, Kind
from phreatic.forecast.inputs.panel import Panel
from phreatic.forecast.inputs.scaling import FeatureScaler, fit_scaler, tells_the_date
from phreatic.forecast.models.base import MAX_TARGET, Explanation, ForecastModel, Method

MAX_EXAMPLES = 100_000
SETTINGS = {
    "objective": "huber",
    "alpha": 1.0,
    "num_iterations": 150,
    "learning_rate": 0.08,
    "num_leaves": 15,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.3,
    "max_bin": 31,
    "deterministic": True,
    "force_col_wise": True,
    # These fits are so small that threads gain little, and lose much on a busy machine.
    "num_threads": 1,
    "verbose": -1,
}


def fitted_horizons(last: int) -> list[int]:
    """Neighbouring horizons differ little, so those between these are interpolated."""
    return [horizon for horizon in (1, 2, 4, 8, 16) if horizon < last] + [last]


@dataclass(frozen=True, eq=False, repr=False)
class FittedTrees(ForecastModel):
    scaler: FeatureScaler
    trees: list[str]
    """LightGBM's own text for each fitted horizon."""

    @cached_property
    def _boosters(self) -> list[Any]:
        import lightgbm

        return [lightgbm.Booster(model_str=text) for text in self.trees]

    def predict(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        values, fitted = self.scaler.scaled(panel, (week, well)), fitted_horizons(panel.horizon)
        change = np.array([booster.predict(values, num_threads=1) for booster in self._boosters])
        shares = np.array([np.interp(panel.horizons, fitted, one) for one in np.eye(len(fitted))])
        return change.T @ shares

    def explain(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> Explanation:
        values = self.scaler.scaled(panel, (week, well))
        parts = np.asarray(self._boosters[0].predict(values, pred_contrib=True, num_threads=1))
        return Explanation(list(map(str, self.scaler.features)), values, parts[:, :-1], parts[:, -1])


@dataclass(frozen=True)
class Trees(Method):
    seed: int

    def fit(self, panel: Panel, targets: np.ndarray) -> FittedTrees:
        import lightgbm

        def is_used(feature: Feature) -> bool:
            return feature.kind not in (Kind.SITE, Kind.WARMTH) and not tells_the_date(
                feature, panel, len(targets)
            )

        scaler, trees = fit_scaler(panel, targets, is_used), []
        for horizon in fitted_horizons(panel.horizon):
            examples = np.argwhere(np.isfinite(targets[..., horizon - 1]))
            week, well = np.random.default_rng(self.seed).permutation(examples)[:MAX_EXAMPLES].T
            change = targets[week, well, horizon - 1].clip(-MAX_TARGET, MAX_TARGET)
            data = lightgbm.Dataset(scaler.scaled(panel, (week, well)), change)
            trees.append(lightgbm.train(SETTINGS | {"seed": self.seed}, data).model_to_string())
        return FittedTrees(scaler, trees)
