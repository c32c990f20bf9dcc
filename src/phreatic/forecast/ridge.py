"""Ridge regressions: one for all wells, and one per well that is drawn toward it."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phreatic.forecast.forecaster import MAX_TARGET, Explanation, Forecaster, Weights, rows_of
from phreatic.forecast.panel import Panel
from phreatic.forecast.scaling import Scaled, fit_scaler


class Penalty(NamedTuple):
    """Toward zero for the common slope and toward that for a well's, in weeks of data that each outweighs."""

    light: tuple[float, float]
    heavy: tuple[float, float]
    growth: float = 0.75
    """Penalties grow as the horizon to this power: overlapping changes hold fewer independent events."""


# By the first pattern that a feature's name matches. Seasons and slow weather memories take many years to
# pin down, and mislead where rivers or pumps set the head, so the heavy set all but drops them.
PENALTIES = {
    "^change:": Penalty((10, 20), (20, 20)),
    "^level: against mean": Penalty((100, 300), (30, 800), growth=0),
    "^level:": Penalty((100, 200), (800, 800)),
    "^neighbours:": Penalty((50, 100), (25, 100)),
    "^season: annual": Penalty((100, 50), (1600, 1200), growth=0),
    "^season:": Penalty((100, 150), (3200, 3200), growth=0),
    "day$|^(?!temperature|evaporation).*: this week": Penalty((200, 75), (100, 100), growth=1),
    "^intercept": Penalty((400, 400), (1600, 1200)),
    "": Penalty((100, 150), (1600, 1200)),
}


@dataclass
class Ridge(Forecaster):
    heavy: bool

    def _penalties(self, names: np.ndarray, horizons: np.ndarray) -> np.ndarray:
        """The common and the per-well penalty as matrices shaped (horizon, feature, feature)."""
        found = [
            next(p for pattern, p in PENALTIES.items() if re.search(pattern, n))
            for n in (*names, "intercept")
        ]
        strength = np.array([penalty.heavy if self.heavy else penalty.light for penalty in found]).T
        growth = horizons[:, None] ** np.array([penalty.growth for penalty in found])
        return (strength[:, None] * growth)[..., None] * np.eye(len(found))

    def fit(self, panel: Panel, targets: np.ndarray) -> Weights:
        scaler = fit_scaler(panel, targets, without="^(well|site):")
        features = Scaled(scaler, panel)
        common_penalty, well_penalty = self._penalties(scaler["names"], panel.horizons)
        known = np.isfinite(targets)
        # Past the first week, a large change is mostly weather that no feature could foresee.
        limit = np.where(panel.horizons == 1, MAX_TARGET, MAX_TARGET / 2)
        wells = np.flatnonzero(known.any(axis=(0, 2)))
        gram = np.empty((len(wells), *well_penalty.shape))
        moment = np.empty((*gram.shape[:-1], 1))
        for row, well in enumerate(wells):
            week = np.flatnonzero(known[:, well].any(axis=-1))
            design = np.c_[features[week, well], np.ones(len(week))]
            # Horizons share nearly all their examples, so each takes away the few that it lacks.
            gram[row] = design.T @ design
            for horizon, lacking in enumerate(~known[week, well].T):
                gram[row, horizon] -= design[lacking].T @ design[lacking]
            moment[row, ..., 0] = np.nan_to_num(targets[week, well]).clip(-limit, limit).T @ design
        # Wells share their weather, so all of them together count as one record of mean length.
        common = np.linalg.solve(gram.mean(axis=0) + common_penalty, moment.mean(axis=0))
        gram += well_penalty
        own = np.linalg.solve(gram, moment + well_penalty @ common)
        slopes = np.concatenate([own, common[None]])[..., 0]
        return scaler | {"slopes": slopes}

    def predict(self, weights: Weights, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        slopes = weights["slopes"][rows_of(weights, panel.wells)[well]]
        values = Scaled(weights, panel)[week, well]
        return np.einsum("nhf,nf->nh", slopes[..., :-1], values) + slopes[..., -1]

    def explain(self, weights: Weights, panel: Panel, week: np.ndarray, well: np.ndarray) -> Explanation:
        """A linear model's SHAP value is its slope times the feature's distance from its training mean."""
        slopes = weights["slopes"][rows_of(weights, panel.wells)[well], 0]
        values = Scaled(weights, panel)[week, well]
        return Explanation(weights["names"], values, slopes[:, :-1] * values, slopes[:, -1])
