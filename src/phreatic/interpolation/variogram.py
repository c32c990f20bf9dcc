"""One variogram for many rows of values at the same wells. The models' formulas are PyKrige's."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigvalsh

from phreatic.errors import InputError
from phreatic.interpolation.choices import VariogramModel
from phreatic.interpolation.distance import EARTH_RADIUS_KM, great_circle_km

LAGS = 15
MAX_WELLS = 1000  # half a million pairs are plenty for three parameters
# Without a nugget, these models can make kriging unstable, so that the map swings beyond the readings.
NEEDS_NUGGET = ("gaussian", "hole-effect", "power")
LEAST_NUGGET_SHARE = 0.02
STABILITY_WELLS = 200


@dataclass(frozen=True)
class Variogram:
    """`linear` and `power` rise without end. For them, `partial_sill` is the rise over `range_km`."""

    partial_sill: float
    range_km: float
    nugget: float
    model: VariogramModel = "spherical"
    exponent: float = 1
    """Of the `power` model, between 0 and 2."""

    @property
    def sill(self) -> float:
        return self.partial_sill + self.nugget

    def covariance(self, distance_km: np.ndarray) -> np.ndarray:
        """The sill less the semivariance, for two different readings: the nugget is never part of it."""
        from pykrige import OrdinaryKriging  # slow to import, and IDW does without

        if self.model not in OrdinaryKriging.variogram_dict:
            known = ", ".join(OrdinaryKriging.variogram_dict)
            raise InputError(f"There is no variogram model '{self.model}'. Choose one of {known}.")
        unit_rise = {"linear": [1, 0], "power": [1, self.exponent, 0]}.get(self.model, [1, 1, 0])
        rise = OrdinaryKriging.variogram_dict[self.model](unit_rise, distance_km / self.range_km)
        return self.partial_sill * (1 - rise)


def fit_variogram(
    values: np.ndarray, points: np.ndarray, model: VariogramModel = "spherical"
) -> tuple[Variogram, np.ndarray]:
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
    wells = np.random.default_rng(0).permutation(wells)
    lags = _semivariances(scaled[:, wells[:MAX_WELLS]], points[wells[:MAX_WELLS]])
    return _fit(model, points[wells], *lags), variance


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


def _fit(
    model: VariogramModel,
    points: np.ndarray,
    distance_km: np.ndarray,
    semivariance: np.ndarray,
    weight: np.ndarray,
) -> Variogram:
    """Weighted least squares over a grid of curves and nugget shares; the sill has a closed form."""
    if semivariance.max() < 1e-12:  # near wells agree exactly and only far ones differ
        return Variogram(1, 2 * distance_km[-1], 0)
    curves = _unit_curves(model, distance_km)
    share = np.linspace(1, 0, 51)  # ties go to the larger nugget
    shape = 1 - (1 - share[:, None, None]) * np.array([curve.covariance(distance_km) for curve in curves])
    sill = (shape * semivariance) @ weight / (shape**2 @ weight)
    misfit = (sill[..., None] * shape - semivariance) ** 2 @ weight
    if model in NEEDS_NUGGET:
        misfit[share[:, None] < _least_nugget_shares(curves, points) - 1e-9] = np.inf
    best = np.unravel_index(misfit.round(9).argmin(), misfit.shape)
    nugget = float(sill[best] * share[best[0]])
    return replace(curves[best[1]], partial_sill=float(sill[best] - nugget), nugget=nugget)


def _unit_curves(model: VariogramModel, distance_km: np.ndarray) -> list[Variogram]:
    """The variograms to try, each with a sill of one and no nugget."""
    if model in ("linear", "power"):
        exponents = np.linspace(0.1, 1.9, 37).tolist() if model == "power" else [1]
        return [Variogram(1, float(distance_km[-1]), 0, model, exponent) for exponent in exponents]
    # With a range past half the globe, the spherical model is no longer a valid covariance.
    longest_km = min(6 * distance_km[-1], np.pi * EARTH_RADIUS_KM)
    return [Variogram(1, km, 0, model) for km in np.geomspace(distance_km[0], longest_km, 60).tolist()]


def _least_nugget_shares(curves: list[Variogram], points: np.ndarray) -> np.ndarray:
    """For each curve, a share of the sill that keeps every kriging variance among `points` positive.

    PyKrige's hole effect is a valid covariance only along a line, and the others only on a plane. The nugget
    must outweigh the most negative eigenvalue, which grows in step with the number of wells. It is found
    for a sample of them, scaled up, and doubled for safety.
    """
    sample = points[:STABILITY_WELLS]
    distance_km, centre = great_circle_km(sample, sample), np.eye(len(sample)) - 1 / len(sample)
    lowest = np.array([eigvalsh(centre @ curve.covariance(distance_km) @ centre)[0] for curve in curves])
    nugget = 2 * np.maximum(-lowest, 0) * len(points) / len(sample)
    return np.maximum(nugget / (1 + nugget), LEAST_NUGGET_SHARE)
