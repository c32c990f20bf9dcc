"""One spherical variogram for many rows of values at the same wells."""

from dataclasses import dataclass

import numpy as np

from phreatic.interpolation.distance import EARTH_RADIUS_KM, great_circle_km

LAGS = 15
MAX_WELLS = 1000  # half a million pairs settle three parameters


@dataclass(frozen=True)
class Variogram:
    partial_sill: float
    range_km: float
    nugget: float

    @property
    def sill(self) -> float:
        return self.partial_sill + self.nugget

    def covariance(self, distance_km: np.ndarray) -> np.ndarray:
        """Between two different readings: the nugget is left out even at no distance."""
        lag = np.minimum(distance_km / self.range_km, 1)
        return self.partial_sill * (1 + lag * (0.5 * lag * lag - 1.5))


def fit_variogram(values: np.ndarray, points: np.ndarray) -> tuple[Variogram, np.ndarray]:
    """The variogram of `values` (row, well) with each row scaled to unit variance, and those variances.

    One month's wells give a noisy variogram, and weights that change by the month add noise to each
    pixel's series. So rows share the shape and differ only in size. Each row needs a reading.
    """
    variance = np.nanvar(values, axis=1)
    varies = np.nanmax(values, axis=1) > np.nanmin(values, axis=1)
    if not varies.any():
        return Variogram(0, 1, 1), variance
    scaled = (values - np.nanmean(values, axis=1, keepdims=True))[varies] / np.sqrt(variance[varies, None])
    wells = np.flatnonzero(np.isfinite(scaled).any(axis=0))
    wells = np.random.default_rng(0).permutation(wells)[:MAX_WELLS]
    return _fit_spherical(*_semivariances(scaled[:, wells], points[wells])), variance


def _semivariances(values: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each lag's mean distance, semivariance and weight (pairs / distance², as in gstat)."""
    read, values = np.isfinite(values).astype(float), np.nan_to_num(values)
    counts = read.T @ read
    pairs = np.triu(counts > 0, k=1)
    squares = (values**2).T @ read
    half_squares = ((squares + squares.T) / 2 - values.T @ values)[pairs]
    distance_km, counts = great_circle_km(points, points)[pairs], counts[pairs]
    cutoff_km = max(distance_km.max() / 2, np.median(distance_km)) * 1.001
    lag = (distance_km * (LAGS / cutoff_km)).astype(int)
    count, total_km, total = (
        np.bincount(lag, weights, LAGS)[:LAGS] for weights in (counts, counts * distance_km, half_squares)
    )
    lags = np.flatnonzero(count)
    return total_km[lags] / count[lags], total[lags] / count[lags], count[lags] / (lags + 0.5) ** 2


def _fit_spherical(distance_km: np.ndarray, semivariance: np.ndarray, weight: np.ndarray) -> Variogram:
    """Weighted least squares over a grid of ranges and nugget shares; the sill has a closed form."""
    if semivariance.max() < 1e-12:  # near wells agree exactly and only far ones differ
        return Variogram(1, 2 * distance_km[-1], 0)
    # Past half the globe the spherical model is no longer a valid covariance.
    range_km = np.geomspace(distance_km[0], min(6 * distance_km[-1], np.pi * EARTH_RADIUS_KM), 60)
    share = np.linspace(1, 0, 51)  # ties go to the larger nugget
    shape = 1 - (1 - share[:, None, None]) * Variogram(1, 1, 0).covariance(distance_km / range_km[:, None])
    sill = (shape * semivariance) @ weight / (shape**2 @ weight)
    misfit = (sill[..., None] * shape - semivariance) ** 2 @ weight
    best = np.unravel_index(misfit.round(9).argmin(), misfit.shape)
    nugget = sill[best] * share[best[0]]
    return Variogram(float(sill[best] - nugget), float(range_km[best[1]]), float(nugget))
