"""The simple forecasts that every score stands beside."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from phreatic.forecast.inputs.panel import Panel
from phreatic.forecast.inputs.scaling import rows_of
from phreatic.forecast.models.base import ForecastModel, Method

MIN_EXAMPLES = 26
YEAR_WEEKS = 365.25 / 7


class FixedRule(Method, ForecastModel):
    """A model with nothing to learn."""

    learns = False

    def fit(self, panel: Panel, targets: np.ndarray) -> Self:
        return self


@dataclass(frozen=True)
class Persistence(FixedRule):
    """The head stays where it was last read."""

    def predict(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        return np.zeros((len(week), panel.horizon))


@dataclass(frozen=True)
class WeeklyClimatology(FixedRule):
    """The well's mean within two weeks of the same date in earlier years; persistence where there is none."""

    pulls_to_past = True

    def predict(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        total, count = np.zeros((2, len(week), panel.horizon))
        for back in np.arange(YEAR_WEEKS, len(panel.weeks) + YEAR_WEEKS, YEAR_WEEKS).round().astype(int):
            for shift in range(-2, 3):
                earlier = week[:, None] + panel.horizons - back + shift
                change_m = panel.head_m[earlier.clip(0), well[:, None]] - panel.last_m[week, well, None]
                found = (earlier >= 0) & np.isfinite(change_m)
                total += np.where(found, change_m, 0)
                count += found
        return total / count.clip(1) / panel.unit_m[week, well]


def _lagged_heads(panel: Panel, week: np.ndarray, well: np.ndarray, datum_m: np.ndarray) -> np.ndarray:
    heads = panel.filled_m[(week[:, None] - np.arange(panel.lags)).clip(0), well[:, None]]
    heads = np.where(np.isnan(heads), heads[:, :1], heads)
    return np.c_[heads - datum_m[:, None], np.ones(len(week))]


@dataclass(frozen=True, eq=False, repr=False)
class FittedAutoregression(ForecastModel):
    pulls_to_past = True

    wells: np.ndarray
    slopes: np.ndarray
    """Shaped (well + 1, horizon, lag + 1)."""
    datum_m: np.ndarray

    def predict(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        row = rows_of(self.wells, panel.wells)[well]
        design = _lagged_heads(panel, week, well, self.datum_m[row])
        return np.einsum("nhf,nf->nh", self.slopes[row], design) / panel.unit_m[week, well]


class Autoregression(Method):
    """Per well and horizon, least squares on the last weeks' heads; persistence for a short record."""

    def fit(self, panel: Panel, targets: np.ndarray) -> FittedAutoregression:
        slopes = np.zeros((len(panel.wells) + 1, panel.horizon, panel.lags + 1))
        datum_m = np.zeros(len(slopes))
        known = np.isfinite(targets)
        for well in np.flatnonzero(known.sum(axis=0).min(axis=-1) >= MIN_EXAMPLES):
            week = np.flatnonzero(known[:, well].any(axis=-1))
            datum_m[well] = panel.last_m[week, well].mean()
            design = _lagged_heads(panel, week, np.array([well]), datum_m[[well]])
            change_m = np.nan_to_num(targets[week, well]) * panel.unit_m[week, well]
            gram = (design.T * known[week, well].T[:, None]) @ design
            slopes[well] = (np.linalg.pinv(gram, 1e-10) @ (change_m.T @ design)[..., None])[..., 0]
        return FittedAutoregression(panel.wells, slopes, datum_m)
