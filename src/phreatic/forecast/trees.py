"""Boosted trees, pooled over wells."""

from dataclasses import dataclass

import lightgbm
import numpy as np

from phreatic.forecast.features import SLOW_FEATURES
from phreatic.forecast.forecaster import MAX_TARGET, Explanation, Forecaster, Weights
from phreatic.forecast.panel import Panel
from phreatic.forecast.scaling import Scaled, fit_scaler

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


@dataclass
class Trees(Forecaster):
    seed: int

    def fit(self, panel: Panel, targets: np.ndarray) -> Weights:
        scaler = fit_scaler(panel, targets, without=f"^(site|temperature|evaporation):|{SLOW_FEATURES}")
        features, boosters = Scaled(scaler, panel), []
        for horizon in fitted_horizons(len(panel.horizons)):
            examples = np.argwhere(np.isfinite(targets[..., horizon - 1]))
            week, well = np.random.default_rng(self.seed).permutation(examples)[:MAX_EXAMPLES].T
            change = targets[week, well, horizon - 1].clip(-MAX_TARGET, MAX_TARGET)
            data = lightgbm.Dataset(features[week, well], change)
            boosters.append(lightgbm.train(SETTINGS | {"seed": self.seed}, data).model_to_string())
        return scaler | {"boosters": np.array(boosters)}

    def predict(self, weights: Weights, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        values = Scaled(weights, panel)[week, well]
        change = np.array(
            [lightgbm.Booster(model_str=t).predict(values, num_threads=1) for t in weights["boosters"]]
        )
        fitted = fitted_horizons(len(panel.horizons))
        return change.T @ np.array(
            [np.interp(panel.horizons, fitted, share) for share in np.eye(len(fitted))]
        )

    def explain(self, weights: Weights, panel: Panel, week: np.ndarray, well: np.ndarray) -> Explanation:
        values = Scaled(weights, panel)[week, well]
        booster = lightgbm.Booster(model_str=weights["boosters"][0])
        parts = np.asarray(booster.predict(values, pred_contrib=True, num_threads=1))
        return Explanation(weights["names"], values, parts[:, :-1], parts[:, -1])
