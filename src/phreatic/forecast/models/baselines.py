"""The simple forecasts that every score stands beside."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from phreatic.forecast.inputs.panel import Panel
from phreatic.forecast.inputs.scaling import rows_of
from phreatic.forecast.models.base import ForecastModel, Method

MIN_EXAMPLES = 26


class FixedRule(Method, ForecastModel):
    """A model with nothing to learn."""

    def fit(self, panel: Panel, targets: np.ndarray) -> Self:
        return self


@dataclass(frozen=True)
class Persistence(FixedRule):
    """The head stays where it was last read."""

    def predict(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        return -panel.drifted((week, well))


@dataclass(frozen=True)
class WeeklyClimatology(FixedRule):
    """The well's mean within two weeks of the same date in earlier years, moved as far as its level has
    drifted. Where there is no such reading, only the drift is left.
    """

    ignores_the_present = True

    def predict(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        usual_m = panel.same_season_m[week[:, None] + panel.horizons, well[:, None]]
        drifted_m = panel.drift.level_m[week, well] - panel.drift.mean_m[week, well]
        change_m = usual_m + (drifted_m - panel.last_m[week, well])[:, None]
        return np.nan_to_num(change_m) / panel.unit_m[week, well]


def _departures_m(panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
    """The last weeks' heads, less the level that the well returns to."""
    lags = np.arange(panel.lags)
    heads_m = panel.filled_m[(week[:, None] - lags).clip(0), well[:, None]]
    heads_m = np.where(np.isnan(heads_m), heads_m[:, :1], heads_m)
    return heads_m - panel.drift.level_m[week, well, None] + lags * panel.drift.slope_m[week, well, None]


@dataclass(frozen=True, eq=False, repr=False)
class FittedAutoregression(ForecastModel):
    wells: np.ndarray
    slopes: np.ndarray
    """Shaped (well + 1, horizon, lag)."""

    def predict(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        slopes = self.slopes[rows_of(self.wells, panel.wells)[well]]
        return np.einsum("nhf,nf->nh", slopes, _departures_m(panel, week, well)) / panel.unit_m[week, well]


class Autoregression(Method):
    """Per well and horizon, least squares on the last weeks' heads. A short record gets only its drift."""

    def fit(self, panel: Panel, targets: np.ndarray) -> FittedAutoregression:
        slopes, known = np.zeros((len(panel.wells) + 1, panel.horizon, panel.lags)), np.isfinite(targets)
        for well in np.flatnonzero(known.sum(axis=0).min(axis=-1) >= MIN_EXAMPLES):
            week = np.flatnonzero(known[:, well].any(axis=-1))
            design = _departures_m(panel, week, np.array([well]))
            change_m = np.nan_to_num(targets[week, well]) * panel.unit_m[week, well]
            gram = (design.T * known[week, well].T[:, None]) @ design
            # Between sparse readings the lags are all but equal. One step's worth of doubt keeps them tame.
            gram += panel.step_m[week[-1], well] ** 2 * np.eye(panel.lags)
            slopes[well] = np.linalg.solve(gram, (change_m.T @ design)[..., None])[..., 0]
        return FittedAutoregression(panel.wells, slopes)
