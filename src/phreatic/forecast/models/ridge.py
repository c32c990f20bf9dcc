"""Ridge regressions: one for all wells, and one per well that is drawn toward it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phreatic.forecast.inputs.feature import Kind
from phreatic.forecast.inputs.panel import Panel
from phreatic.forecast.inputs.scaling import FeatureScaler, fit_scaler, rows_of
from phreatic.forecast.models.base import MAX_TARGET, Explanation, ForecastModel, Method


class Penalty(NamedTuple):
    """Two pulls: of the common slope toward zero, and of a well's slope toward the common one.

    Each is given as the number of weeks of data that weigh as much as it does.
    """

    light: tuple[float, float]
    heavy: tuple[float, float]
    growth: float = 0.75
    """Penalties grow as the horizon to this power: overlapping changes hold fewer independent events."""


# Seasons and slow weather memories take many years to pin down, and mislead where rivers or pumps set the
# head, so the heavy penalties all but drop them.
PENALTIES = {
    Kind.CHANGE: Penalty((10, 20), (20, 20)),
    Kind.DEPARTURE: Penalty((100, 300), (30, 800), growth=0),
    Kind.LEVEL: Penalty((100, 200), (800, 800)),
    Kind.NEIGHBOURS: Penalty((50, 100), (25, 100)),
    Kind.YEARLY_SEASON: Penalty((100, 50), (1600, 1200), growth=0),
    Kind.HALF_YEARLY_SEASON: Penalty((100, 150), (3200, 3200), growth=0),
    Kind.RECENT_WATER: Penalty((200, 75), (100, 100), growth=1),
    Kind.EARLIER_WATER: Penalty((100, 150), (1600, 1200)),
    Kind.WARMTH: Penalty((100, 150), (1600, 1200)),
}
INTERCEPT_PENALTY = Penalty((400, 400), (1600, 1200))


@dataclass(frozen=True, eq=False, repr=False)
class FittedRidge(ForecastModel):
    scaler: FeatureScaler
    wells: np.ndarray
    slopes: np.ndarray
    """Shaped (well + 1, horizon, feature + 1). The common slopes and the intercepts come last."""

    def predict(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        slopes = self.slopes[rows_of(self.wells, panel.wells)[well]]
        values = self.scaler.scaled(panel, (week, well))
        return np.einsum("nhf,nf->nh", slopes[..., :-1], values) + slopes[..., -1]

    def explain(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> Explanation:
        """A linear model's SHAP value is its slope times the feature's distance from its training mean."""
        slopes = self.slopes[rows_of(self.wells, panel.wells)[well], 0]
        values = self.scaler.scaled(panel, (week, well))
        return Explanation(
            list(map(str, self.scaler.features)), values, slopes[:, :-1] * values, slopes[:, -1]
        )


@dataclass(frozen=True)
class Ridge(Method):
    heavy: bool

    def _penalties(self, scaler: FeatureScaler, horizons: np.ndarray) -> np.ndarray:
        """The common and the per-well penalty as matrices shaped (horizon, feature, feature)."""
        found = [*(PENALTIES[feature.kind] for feature in scaler.features), INTERCEPT_PENALTY]
        strength = np.array([penalty.heavy if self.heavy else penalty.light for penalty in found]).T
        growth = horizons[:, None] ** np.array([penalty.growth for penalty in found])
        return (strength[:, None] * growth)[..., None] * np.eye(len(found))

    def fit(self, panel: Panel, targets: np.ndarray) -> FittedRidge:
        scaler = fit_scaler(panel, targets, lambda feature: feature.kind in PENALTIES)
        common_penalty, well_penalty = self._penalties(scaler, panel.horizons)
        known = np.isfinite(targets)
        # Past the first week, a large change is mostly weather that no feature could foresee.
        limit = np.where(panel.horizons == 1, MAX_TARGET, MAX_TARGET / 2)
        wells = np.flatnonzero(known.any(axis=(0, 2)))
        gram = np.empty((len(wells), *well_penalty.shape))
        moment = np.empty((*gram.shape[:-1], 1))
        for row, well in enumerate(wells):
            week = np.flatnonzero(known[:, well].any(axis=-1))
            design = np.c_[scaler.scaled(panel, (week, well)), np.ones(len(week))]
            # Horizons share nearly all their examples, so each takes away the few that it lacks.
            gram[row] = design.T @ design
            for horizon, lacking in enumerate(~known[week, well].T):
                gram[row, horizon] -= design[lacking].T @ design[lacking]
            moment[row, ..., 0] = np.nan_to_num(targets[week, well]).clip(-limit, limit).T @ design
        # Wells share their weather, so all of them together count as one record of mean length.
        common = np.linalg.solve(gram.mean(axis=0) + common_penalty, moment.mean(axis=0))
        gram += well_penalty
        own = np.linalg.solve(gram, moment + well_penalty @ common)
        return FittedRidge(scaler, panel.wells[wells], np.concatenate([own, common[None]])[..., 0])
