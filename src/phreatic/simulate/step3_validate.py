"""Fit each well to its earlier years, score it on the later ones, and then fit it to all of them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from phreatic.evaluation.climatology import climatology
from phreatic.evaluation.distribution import STANDARD_DEVIATIONS
from phreatic.evaluation.intervals import LEVEL
from phreatic.files.stored import Stored
from phreatic.hydrology.evaporation import day_of_year
from phreatic.simulate.drivers import Drivers
from phreatic.simulate.effects import Shared
from phreatic.simulate.ensemble import Ensemble
from phreatic.simulate.months import first_day_of, months_of
from phreatic.simulate.noise import WANDER_DAYS, Kalman, Noise
from phreatic.simulate.step1_records import MIN_SHARED_READINGS, Network, Record, dates_of
from phreatic.simulate.step2_calibrate import FINAL_STEPS, RECENT_DAYS, STEPS, calibrate, halfway_back
from phreatic.units import YEAR_DAYS

TEST_SHARE, MIN_FITTED, MIN_TESTED = 0.3, 8, 4
EXPLAINED, UNEXPLAINED, UNTESTED, NO_DRIVERS = "explained", "not explained", "too short to test", "no drivers"
LEAST_EVIDENCE = 1.65
"""In standard errors: how clearly the test readings must follow what the drivers add to the season."""
USUAL_WIDENING = 1.35
"""Errors in later years, over those that a fit's own residuals predict, at real wells."""
NETWORK_WEIGHT, OWN_WEIGHT, USUAL_WELLS = 0.35, 0.25, 5
_SIZES = (np.arange(40) + 0.5) / 40


@dataclass(frozen=True)
class Fit(Stored):
    ensemble: Ensemble
    noise: Noise

    def variance_m2(self, day: np.ndarray) -> np.ndarray:
        """Of the noise about the head from drivers alone. Drift grows both ways from the last reading."""
        return self.noise.variance_from_m2(np.abs(day - self.ensemble.last_day) + RECENT_DAYS / 4)


@dataclass(frozen=True)
class Test(Stored):
    """A fit to the earlier years, and how it did in the later ones."""

    fit: Fit
    first_day: int
    readings: int
    variance_m2: float
    mse_m2: float
    climatology_mse_m2: float
    coverage: float
    evidence: float
    amplitude: float
    """How far the readings moved for each metre that the simulation did."""
    error_sizes: np.ndarray
    """Evenly spaced quantiles of the errors, over their predicted standard deviation."""


@dataclass(frozen=True)
class WellFit(Stored):
    fit: Fit
    test: Test | None
    fitted_nse: float
    monthly_residuals: Record
    """Dated the first of each month that was read."""
    widening: float = USUAL_WIDENING
    """Multiplies the standard deviation of the head from drivers alone."""

    @property
    def status(self) -> str:
        if not self.fit.ensemble.effects and len(self.monthly_residuals.day) >= MIN_SHARED_READINGS:
            return NO_DRIVERS
        if self.test is None:
            return UNTESTED
        beats_climatology = self.test.mse_m2 < self.test.climatology_mse_m2
        return EXPLAINED if beats_climatology and self.test.evidence > LEAST_EVIDENCE else UNEXPLAINED

    @property
    def amplitude_doubt(self) -> float:
        """The relative error of any driver's effect: a tenth, and what the test showed."""
        return float(np.hypot(0.1, min(abs(self.test.amplitude - 1), 1) if self.test else 0.5))


class _Fitted(NamedTuple):
    fit: Fit
    position: np.ndarray | None
    head_m: np.ndarray
    doubt_m2: np.ndarray


def earlier_years(network: Network, well: int) -> Record | None:
    """The readings before the test, which takes the last of those with drivers. None if too few."""
    record = network.records[well]
    driven = np.flatnonzero(network.driven(well, record))
    if len(driven) < MIN_FITTED + MIN_TESTED:
        return None
    day, elapsed = record.day[driven], record.take(driven).days_each().cumsum()
    count = np.searchsorted(elapsed, (1 - TEST_SHARE) * elapsed[-1])
    # A fit can learn nothing of a well field that opens in the test years, so the test starts later.
    count = max(count, np.searchsorted(day, (network.last_onset(well, record) + day[-1]) / 2))
    count = np.clip(count, MIN_FITTED, len(day) - MIN_TESTED)
    return record.take(slice(driven[count])) if day[count] - day[0] >= 365 else None


def fit_well(network: Network, well: int, before_tests: Shared, shared: Shared) -> WellFit:
    record, earlier, test = network.records[well], earlier_years(network, well), None
    tried = earlier and _fit(network, well, earlier, before_tests, None)
    final = _fit(network, well, record, shared, halfway_back(tried.position) if tried else None)
    if earlier and tried:
        later = np.flatnonzero(network.driven(well, record) & (record.day > earlier.day[-1]))
        test = _score(record, len(earlier.day), later, tried)
    residual_m = record.head_m - final.head_m
    nse = 1 - np.mean(residual_m**2) / record.head_m.var() if np.ptp(record.head_m) else np.nan
    months, month = np.unique(months_of(record.day), return_inverse=True)
    monthly = Record(first_day_of(months), np.bincount(month, residual_m) / np.bincount(month))
    return WellFit(final.fit, test, float(nse), monthly)


def _fit(network: Network, well: int, record: Record, shared: Shared, start: np.ndarray | None) -> _Fitted:
    """Fit to `record`, which is the start of the well's readings, and simulate all of them."""
    effects = {name: shared.effects[name] for name in network.known_at(well, record)}
    day = network.records[well].day
    drivers, spread_m = (
        network.drivers(well, effects, record.day[-1], None, network.stand_ins(well, effects)),
        shared.spread_of_m(record),
    )
    ensemble, position, _ = calibrate(
        record, drivers, effects, spread_m, start, FINAL_STEPS if len(record.day) == len(day) else STEPS
    )
    read = slice(len(record.day))
    members_m, _, doubt_m2 = ensemble.run(drivers, day, spread=False)
    recent = record.days_each() * np.exp((record.day - record.day[-1]) / RECENT_DAYS)
    base_m = recent @ (record.head_m[:, None] - members_m[read]) / recent.sum()
    members_m += base_m
    head_m = members_m @ ensemble.weight
    noise, level_m = _learn_noise(record, record.head_m - head_m[read], drivers, spread_m)
    doubt_m2 += (members_m - head_m[:, None]) ** 2 @ ensemble.weight
    return _Fitted(
        Fit(replace(ensemble, base_m=base_m + level_m), noise), position, head_m + level_m, doubt_m2
    )


def _learn_noise(
    record: Record, residual_m: np.ndarray, drivers: Drivers, spread_m: float
) -> tuple[Noise, float]:
    """The noise, and the mean residual that it predicts for the next years."""
    driven = drivers.unknown[record.day - drivers.first_day] < 0.3
    rows = driven if driven.sum() >= MIN_FITTED else slice(None)
    day, residual_m = record.day[rows], residual_m[rows]
    # Few readings are matched too closely, and brief records miss most of a well's movement.
    least_m2 = spread_m**2 * min(3 / len(day), 1) ** 2 + max(spread_m**2 - record.head_m.var(), 0)
    noise = Noise.fit(day, residual_m, least_m2)
    # One stray last reading must not set the level.
    smooth_m = median_filter(residual_m, 5, mode="mirror")
    reach_m = 2 * np.quantile(np.abs(residual_m - smooth_m), 0.9)
    steady_m = residual_m.clip(smooth_m - reach_m, smooth_m + reach_m)
    states_m = Kalman(noise, day, level_m2=100 * spread_m**2).states_m(steady_m)[-1]
    lasting = WANDER_DAYS / RECENT_DAYS * -np.expm1(-RECENT_DAYS / WANDER_DAYS)
    return noise, float(states_m @ np.append(lasting, 1))


def usual_for_season_m(fitted_day: np.ndarray, fitted_m: np.ndarray, day: np.ndarray) -> np.ndarray:
    """The climatology of the fitted readings on each `day`: a line through the means of calendar months."""
    month = months_of(fitted_day) % 12
    with np.errstate(invalid="ignore"):
        means_m = climatology(np.bincount(month, fitted_m, 12) / np.bincount(month, minlength=12))
    middles = (np.arange(12) + 0.5) * YEAR_DAYS / 12
    return np.interp(np.arange(366), middles, means_m, period=YEAR_DAYS)[day_of_year(day)]


def _score(record: Record, fitted: int, later: np.ndarray, tried: _Fitted) -> Test:
    test = record.take(later)
    head_m, weight = tried.head_m[later], test.days_each()
    read_usual_m, simulated_usual_m = (
        usual_for_season_m(record.day[:fitted], series_m[:fitted], test.day)
        for series_m in (record.head_m, tried.head_m)
    )
    # Whitening leaves independent surprises, so that one shared trend cannot pass for many readings.
    rows = test.evenly(200)
    anomalies_m = np.column_stack([test.head_m - read_usual_m, head_m - simulated_usual_m])[rows]
    read, simulated = Kalman(tried.fit.noise, test.day[rows], level_m2=1e8).whiten(anomalies_m)[1:].T
    agreement = read @ simulated / max(np.sqrt((read @ read) * (simulated @ simulated)), 1e-12)
    moved_m = head_m - np.average(head_m, weights=weight)
    sizes = np.abs(test.head_m - head_m) / np.sqrt(tried.fit.variance_m2(test.day) + tried.doubt_m2[later])
    return Test(
        tried.fit,
        int(test.day[0]),
        len(later),
        float(test.head_m.var()),
        float(np.mean((test.head_m - head_m) ** 2)),
        float(np.mean((test.head_m - read_usual_m) ** 2)),
        float(np.mean(sizes < USUAL_WIDENING * STANDARD_DEVIATIONS)),
        float(np.arctanh(np.clip(agreement, -0.999, 0.999)) * np.sqrt(max(len(read) - 2, 0))),
        float((weight * moved_m) @ (test.head_m - test.head_m.mean()) / max(weight @ moved_m**2, 1e-12)),
        np.quantile(sizes, _SIZES, weights=weight, method="inverted_cdf"),
    )


def calibrate_intervals(fits: list[WellFit]) -> list[WellFit]:
    """Widen or narrow each well's intervals by the network's test errors and its own, part of the way.

    A test holds few independent errors, and one flood or drought in it affects every well.
    """
    sizes = np.array([fit.test.error_sizes for fit in fits if fit.test])
    if not len(sizes):
        return fits
    needed = np.quantile(sizes, LEVEL) / STANDARD_DEVIATIONS
    trust = len(sizes) / (len(sizes) + USUAL_WELLS) * NETWORK_WEIGHT
    widening = USUAL_WIDENING * (max(needed, 0.5) / USUAL_WIDENING) ** trust
    typical = np.median(sizes.mean(axis=1)) + 0.1
    return [
        replace(fit, widening=float(widening * (own / typical) ** OWN_WEIGHT))
        for fit in fits
        for own in [fit.test.error_sizes.mean() + 0.1 if fit.test else typical]
    ]


def unread_share(away_days: np.ndarray) -> np.ndarray:
    """How far a head has come to rest on the drivers alone, so many days from a reading."""
    return -np.expm1(-away_days / 365)


def widening_between(near: float, unread: float, away_days: np.ndarray) -> np.ndarray:
    """From the widening that holds `near` readings to that of the head from drivers alone."""
    return near + unread_share(away_days) * max(unread - near, 0)


def score_table(network: Network, fits: list[WellFit]) -> pd.DataFrame:
    rows = []
    for record, fit in zip(network.records, fits, strict=True):
        row = {
            "status": fit.status,
            "drivers": " ".join(fit.fit.ensemble.effects),
            "readings": len(record.day),
        }
        row |= {"fitted_nse": fit.fitted_nse}
        if test := fit.test:
            variance_m2, climatology_m2 = test.variance_m2 or np.nan, test.climatology_mse_m2 or np.nan
            row |= {
                "test_from": dates_of(np.array([test.first_day]))[0],
                "test_readings": test.readings,
                "nse": 1 - test.mse_m2 / variance_m2,
                "rmse_m": np.sqrt(test.mse_m2),
                "climatology_nse": 1 - test.climatology_mse_m2 / variance_m2,
                "climatology_rmse_m": np.sqrt(test.climatology_mse_m2),
                "skill": 1 - test.mse_m2 / climatology_m2,
                "evidence": test.evidence,
                "coverage": test.coverage,
            }
        rows.append(row)
    scores = ["nse", "rmse_m", "climatology_nse", "climatology_rmse_m", "skill", "evidence", "coverage"]
    columns = ["status", "drivers", "readings", "test_from", "test_readings", *scores, "fitted_nse"]
    table = pd.DataFrame(rows, columns=columns).astype({"test_from": "M8[ns]", "test_readings": "Int64"})
    return pd.concat([network.sites[["well_id", "aquifer"]], table], axis=1)
