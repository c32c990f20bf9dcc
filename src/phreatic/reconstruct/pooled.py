"""The pooled model: a regression at each well that borrows its coefficients from the region.

    (level - datum) / spread = regressors · (regional + own coefficients) + wander + noise

A few years at one well cannot fix twenty coefficients, but many wells together can. How far a well
may depart from its region is estimated from the readings, by empirical Bayes (MacKay 1992, Neural
Computation 4, 415-447). The constants here are the same for every basin.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from phreatic.arrays import mean_over_time
from phreatic.interpolation.distance import great_circle_km
from phreatic.reconstruct.baselines import spread
from phreatic.reconstruct.features import HARMONICS, TREND, harmonics, responses
from phreatic.reconstruct.residuals import smooth, whiten

REGION_KM = 300
CELL_DEG = 0.5  # wells in one cell share a regional fit, which keeps the cost linear in the wells
# Wells share the same few years of weather, so any number of them weighs no more than this many.
INDEPENDENT_WELLS = 5
# Prior variances, in units of a well's spread squared. The responses' is shared among their terms.
REGIONAL_RESPONSE, OWN_RESPONSE = 0.18, 0.06
REGIONAL_SEASON, OWN_SEASON = 0.4, 0.2
DATUM = 100.0
NOISE_PRIOR_READINGS = 30
ROUNDS = 4
WELLS_AT_ONCE = 1000


@dataclass
class PooledFit:
    level_m: np.ndarray
    """(time, well), for every month of the predictors."""
    coefficients_m: np.ndarray
    """(well, term): metres for one unit of each scaled regressor."""
    terms: list[str]


def fit_pooled(
    level_m: np.ndarray, predictors: np.ndarray, names: list[str], points: np.ndarray
) -> PooledFit:
    """Fit `level_m` (time, well; NaN where unseen) to finite `predictors` (time, well, name).

    Every well needs a reading. With no predictors this is a seasonal cycle pooled over the region.
    """
    first, last = np.flatnonzero(np.isfinite(level_m).any(axis=1))[[0, -1]]
    fitted = slice(first, last + 1)
    response, response_terms = responses(predictors, names, fitted)
    season, season_terms = harmonics(len(level_m))
    common = np.column_stack([season, np.ones(len(season))])
    mean_m, spread_m = mean_over_time(level_m), spread(level_m)
    scaled = (level_m - mean_m) / spread_m

    products = _cross_products(response[fitted], common[fitted], scaled[fitted])
    coefficients = _coefficients(products, np.isfinite(scaled).sum(axis=0), points, response_terms)
    slopes, cycle = np.split(coefficients, [len(response_terms)], axis=1)
    estimate = np.einsum("twp,wp->tw", response, slopes.astype(np.float32)) + common @ cycle.T
    if names:
        estimate += smooth(scaled - estimate)
    terms = [*response_terms, *season_terms, "datum"]
    return PooledFit(mean_m + spread_m * estimate, coefficients * spread_m[:, None], terms)


def _cross_products(response: np.ndarray, common: np.ndarray, scaled: np.ndarray) -> np.ndarray:
    """Each well's whitened [regressors, level]' [regressors, level]: all that the fit needs of its data."""
    parts = []
    for start in range(0, scaled.shape[1], WELLS_AT_ONCE):
        wells = slice(start, start + WELLS_AT_ONCE)
        level = scaled[:, wells]
        shared = np.broadcast_to(common[:, None], (*level.shape, common.shape[1]))
        columns = np.dstack([response[:, wells], shared, np.nan_to_num(level)])
        white = whiten(columns, np.isfinite(level)).swapaxes(0, 1)
        parts.append(white.mT @ white)
    return np.concatenate(parts)


def _coefficients(
    products: np.ndarray, readings: np.ndarray, points: np.ndarray, terms: list[str]
) -> np.ndarray:
    """Posterior means (well, term), alternating with the variances of own departures and of the noise."""
    slopes, harmonic = len(terms), np.repeat(np.arange(1, HARMONICS + 1), 2)
    group = np.r_[np.zeros(slopes, dtype=int), harmonic]
    share = np.ones(slopes) / max(slopes, 1)
    regional_variance = np.r_[REGIONAL_RESPONSE * share, REGIONAL_SEASON / harmonic**3, 1e-9]
    own_variance = np.r_[OWN_RESPONSE * share, OWN_SEASON / harmonic**3, DATUM]
    trends = [index for index, term in enumerate(terms) if term.endswith(TREND)]
    noise = np.full(len(points), 0.5)
    region = _Region(points)
    for _ in range(ROUNDS):
        weighted = products[:, :-1] / noise[:, None, None]
        normal = weighted[..., :-1]
        covariance = np.linalg.inv(normal + np.diag(1 / own_variance))
        # What each well says of the regional coefficients once its own departure is integrated out.
        evidence = covariance @ weighted / own_variance[:, None]
        # A trend's prior has heavy tails, which damp a faint trend and let a clear one through.
        shown = (region.fit(evidence, regional_variance)[:, trends] ** 2).mean(axis=0)
        regional_variance[trends] = np.maximum(REGIONAL_RESPONSE * share[trends], shown)
        regional = region.fit(evidence, regional_variance)
        own = (covariance @ (weighted[..., -1:] - normal @ regional[..., None]))[..., 0]
        coefficients = regional + own

        determined = 1 - np.einsum("wii->wi", covariance) / own_variance
        squares, freedom = (np.bincount(group, part.sum(axis=0)[:-1])[group] for part in (own**2, determined))
        own_variance[:-1] = np.maximum(squares / np.maximum(freedom, 1e-9), 1e-5)
        signed = np.column_stack([coefficients, -np.ones(len(points))])
        misfit = np.einsum("wi,wij,wj->w", signed, products, signed)
        left = np.maximum(readings - determined.sum(axis=1), 1e-3)
        typical = max(misfit.sum() / left.sum(), 1e-4)
        noise = (misfit + NOISE_PRIOR_READINGS * typical) / (left + NOISE_PRIOR_READINGS)
    return coefficients


class _Region:
    """Distance-weighted ridge regression around each cell that holds wells."""

    def __init__(self, points: np.ndarray) -> None:
        _, self.cell, wells = np.unique(points // CELL_DEG, axis=0, return_inverse=True, return_counts=True)
        self.members = csr_array((np.ones(len(points)), (self.cell, np.arange(len(points)))))
        centres = self.members @ points / wells[:, None]
        closeness = np.exp(-great_circle_km(centres, centres) / REGION_KM)
        self.weight = closeness / (1 + closeness @ wells / INDEPENDENT_WELLS)[:, None]

    def fit(self, evidence: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """Coefficients (well, term) from each well's normal equations, right-hand side last."""
        summed = self.weight @ (self.members @ evidence.reshape(len(evidence), -1))
        summed = summed.reshape(-1, *evidence.shape[1:])
        return np.linalg.solve(summed[..., :-1] + np.diag(1 / variance), summed[..., -1:])[self.cell, :, 0]
