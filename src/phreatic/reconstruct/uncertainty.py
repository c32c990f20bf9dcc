"""90% intervals, and the uncertainty of a long-term slope, from the errors at hidden readings.

    half width = factor · size · sqrt((1 + distance / reach) · (1 + growth · years from training))

`size` is how much the wells there vary and disagree. The factor is a conformal bound, found apart
for wells, for pixels that hold wells and for pixels that do not.
"""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from phreatic.evaluation.climatology import climatology
from phreatic.evaluation.intervals import half_width
from phreatic.interpolation.anomalies import well_anomalies
from phreatic.interpolation.distance import nearest
from phreatic.interpolation.idw import inverse_distance
from phreatic.interpolation.methods import merge_spots
from phreatic.interpolation.pixels import well_pixels, well_points
from phreatic.reconstruct.baselines import record_share, spread
from phreatic.reconstruct.fits import FOLDS, MIN_READINGS, fold_readings
from phreatic.reconstruct.validation import AT_WELLS, by_test

# The ends of these ranges keep intervals widening where a few wells cannot show by how much.
REACH_KM = np.geomspace(25, 800, 6)
GROWTH_PER_YEAR = (0.02, 1.0)
# A calendar month with under this share of the fullest one's readings counts as unread. No test can
# reach it, so its variance is taken to double this many months from the nearest that was read.
READ_SHARE, DOUBLING_MONTHS = 0.1, 4


@dataclass
class ErrorModel:
    factors: np.ndarray
    """For wells, pixels with wells, and pixels without."""
    reach_km: float
    growth_per_year: float
    drift_per_year: float
    """Variance that the error gains each year, as a random walk, in units of size squared."""

    def half_width_m(
        self, size_m: np.ndarray, distance_km: np.ndarray | None, years: np.ndarray
    ) -> np.ndarray:
        """(time, place). Wells have no `distance_km`; a pixel's is to the nearest pixel with a well."""
        factor = self.factors[0]
        if distance_km is not None:
            factor = np.where(distance_km > 0, self.factors[2], self.factors[1])
            factor = factor * np.sqrt(1 + distance_km / self.reach_km)
        return np.outer(np.sqrt(1 + self.growth_per_year * np.abs(years)), factor * size_m)

    def slope_sd_m_per_year(self, size_m: np.ndarray, record_years: float) -> np.ndarray:
        """A least-squares slope through a random walk has 6/5 of its variance per year, over the years."""
        return size_m * np.sqrt(1.2 * self.drift_per_year / record_years)


def season_widening(level_m: xr.DataArray, time: xr.DataArray) -> np.ndarray:
    """A factor on the intervals of each of `time`: 1 in the calendar months in which wells were read."""
    count = np.bincount(level_m.time.dt.month, level_m.count("well"))
    read = np.flatnonzero(count >= READ_SHARE * count.max())
    months_away = np.abs((time.dt.month.values[:, None] - read + 6) % 12 - 6).min(axis=1)
    return np.hypot(1, months_away / DOUBLING_MONTHS)


def error_sizes(level_m: np.ndarray, wells: xr.Dataset, pixels: np.ndarray) -> tuple[np.ndarray, ...]:
    """Sizes [m] at the wells and at `pixels`, and each pixel's distance [km], from `level_m` alone."""
    seen = np.isfinite(level_m).sum(axis=0) >= MIN_READINGS
    spread_m = np.full(len(seen), np.nan)
    # Validation cannot test a brief record, which fixes its well's datum and cycle less well.
    spread_m[seen] = spread(level_m[:, seen]) / np.sqrt(record_share(level_m[:, seen]))
    anomaly_m, _ = well_anomalies(level_m[:, seen], well_points(wells)[seen])
    # Filling the gaps keeps the same wells in every month's disagreement.
    anomaly_m = np.where(np.isfinite(anomaly_m), anomaly_m, climatology(anomaly_m))[
        np.isfinite(anomaly_m).any(1)
    ]
    fields = np.vstack([spread_m[seen] ** 2 + (anomaly_m**2).mean(axis=0), anomaly_m])
    fields, spots = merge_spots(fields, well_pixels(wells)[seen])
    around = inverse_distance(fields, spots, pixels)
    variance_m2 = around[0] - (around[1:] ** 2).mean(axis=0)
    return spread_m, np.sqrt(variance_m2), nearest(pixels, spots, 1)[0][:, 0].round(2)


def hidden_errors(one: xr.Dataset, fits: xr.Dataset) -> xr.Dataset:
    """One candidate's `error_m`, with the `size_m` and `distance_km` that each fold would have given it."""
    fold = fits["fold"].values
    folds = [
        error_sizes(fold_readings(fits, k).values, fits, well_pixels(fits)) for k in range(fold.max() + 1)
    ]
    well_m, pixel_m, distance_km = map(np.array, zip(*folds, strict=True))
    fitted = np.flatnonzero(fits["seen"].sel(fit="validation").any("well"))
    return one.assign(
        error_m=one["estimate_m"] - one["observed_m"],
        size_m=(("test", "well"), by_test(well_m, pixel_m, fold)),
        distance_km=(("test", "well"), by_test(0 * distance_km, distance_km, fold)),
    ).assign_attrs(fitted_years=np.ceil((np.ptp(fitted) + 1) / 12))


def calibrate(errors: xr.Dataset) -> ErrorModel:
    scaled = (errors["error_m"] / errors["size_m"]).values
    years = np.abs(errors["years"].values)
    drift, growth = _drift(scaled[0], years, errors.attrs["fitted_years"])
    scaled = scaled / np.sqrt(1 + growth * years)[:, None]
    distance_km = np.broadcast_to(errors["distance_km"].values[1:, None], scaled[1:].shape)
    far = (distance_km > 0) & np.isfinite(scaled[1:])
    away, away_km = scaled[1:][far], distance_km[far]
    reach_km = _reach_km(away, away_km)
    strata = [scaled[0], scaled[1:][distance_km == 0], away / np.sqrt(1 + away_km / reach_km)]
    factors = np.array([half_width(stratum) for stratum in strata])
    return ErrorModel(np.where(np.isnan(factors), half_width(scaled), factors), reach_km, growth, drift)


def cross_fitted_half_widths(errors: xr.Dataset) -> xr.DataArray:
    """Intervals for the hidden readings, each calibrated on other strips of the region, to be scored."""
    width_m = np.full(errors["error_m"].shape, np.nan)
    strip = errors.well_lon.values.argsort(kind="stable").argsort() * FOLDS // errors.sizes["well"]
    for wells in (strip == number for number in np.unique(strip)):
        model = calibrate(errors.isel(well=~wells))
        for index, test in enumerate(errors.test.values):
            part = errors.sel(test=test).isel(well=wells)
            distance_km = None if test == AT_WELLS else part["distance_km"].values
            width_m[index][:, wells] = model.half_width_m(
                part["size_m"].values, distance_km, part["years"].values
            )
    return errors["error_m"].copy(data=width_m)


def _drift(scaled: np.ndarray, years: np.ndarray, fitted_years: float) -> tuple[float, float]:
    """The random walk that explains how much of an error lasts, and the growth of variance it implies."""
    bound = 2 * half_width(scaled)  # so that a few wild wells do not set it
    read, scaled = np.isfinite(scaled).astype(float), np.nan_to_num(scaled.clip(-bound, bound))
    apart = np.abs(years[:, None] - years) >= 0.25
    pairs = (read @ read.T) * apart
    # Two errors share the walk up to the nearer month, and the datum adds a third of the fitted span.
    shared_years = np.sum(pairs * (np.minimum(years[:, None], years) + fitted_years / 3))
    drift = max(np.sum((scaled @ scaled.T) * apart), 0) / max(shared_years, 1e-12)
    at_start = (np.sum(scaled**2) - drift * read.sum(axis=1) @ years) / max(read.sum(), 1)
    return float(drift), float(np.clip(drift / max(at_start, 1e-12), *GROWTH_PER_YEAR))


def _reach_km(scaled: np.ndarray, distance_km: np.ndarray) -> float:
    """The distance at which the variance has doubled, by maximum likelihood for Laplace errors."""
    if not scaled.size:
        return float(REACH_KM[0])
    widening = np.sqrt(1 + distance_km / REACH_KM[:, None])
    cost = np.mean(np.abs(scaled) / widening, axis=1) * np.exp(np.log(widening).mean(axis=1))
    return float(REACH_KM[cost.argmin()])
