"""The simple forecasts that every score stands beside."""

import numpy as np

from phreatic.forecast.forecaster import Forecaster, Weights, rows_of
from phreatic.forecast.panel import Panel

MIN_EXAMPLES = 26
YEAR_WEEKS = 365.25 / 7


class Persistence(Forecaster):
    def predict(self, weights: Weights, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        return np.zeros((len(week), len(panel.horizons)))


class Climatology(Forecaster):
    """The well's mean within two weeks of the same date in earlier years; persistence where there is none."""

    def predict(self, weights: Weights, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        total, count = np.zeros((2, len(week), len(panel.horizons)))
        for back in np.arange(YEAR_WEEKS, len(panel.weeks) + YEAR_WEEKS, YEAR_WEEKS).round().astype(int):
            for shift in range(-2, 3):
                earlier = week[:, None] + panel.horizons - back + shift
                change_m = panel.head_m[earlier.clip(0), well[:, None]] - panel.last_m[week, well, None]
                found = (earlier >= 0) & np.isfinite(change_m)
                total += np.where(found, change_m, 0)
                count += found
        return total / count.clip(1) / panel.unit_m[week, well]


class Autoregression(Forecaster):
    """Per well and horizon, least squares on the last weeks' heads; persistence for a short record."""

    @staticmethod
    def _design(
        panel: Panel, week: np.ndarray, well: np.ndarray, datum_m: np.ndarray, lags: int
    ) -> np.ndarray:
        heads = panel.filled_m[(week[:, None] - np.arange(lags)).clip(0), well[:, None]]
        heads = np.where(np.isnan(heads), heads[:, :1], heads)
        return np.c_[heads - datum_m[:, None], np.ones(len(week))]

    def fit(self, panel: Panel, targets: np.ndarray) -> Weights:
        slopes = np.zeros((len(panel.wells) + 1, len(panel.horizons), panel.lags + 1))
        datum_m = np.zeros(len(slopes))
        known = np.isfinite(targets)
        for well in np.flatnonzero(known.sum(axis=0).min(axis=-1) >= MIN_EXAMPLES):
            week = np.flatnonzero(known[:, well].any(axis=-1))
            datum_m[well] = panel.last_m[week, well].mean()
            design = self._design(panel, week, np.array([well]), datum_m[[well]], panel.lags)
            change_m = np.nan_to_num(targets[week, well]) * panel.unit_m[week, well]
            gram = (design.T * known[week, well].T[:, None]) @ design
            slopes[well] = (np.linalg.pinv(gram, 1e-10) @ (change_m.T @ design)[..., None])[..., 0]
        return {"wells": panel.wells, "slopes": slopes, "datum_m": datum_m}

    def predict(self, weights: Weights, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        row = rows_of(weights, panel.wells)[well]
        design = self._design(panel, week, well, weights["datum_m"][row], weights["slopes"].shape[-1] - 1)
        return np.einsum("nhf,nf->nh", weights["slopes"][row], design) / panel.unit_m[week, well]
