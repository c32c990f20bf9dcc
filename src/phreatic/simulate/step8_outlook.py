"""The seasonal outlook: mean heads of the coming calendar months."""

import numpy as np
from scipy.special import ndtr, ndtri

from phreatic.simulate.futures import Future, Futures
from phreatic.simulate.months import first_day_of, months_of
from phreatic.simulate.step1_records import Network
from phreatic.simulate.step3_validate import WellFit
from phreatic.weather.variables import RAIN

STEP_DAYS = 3
"""Futures are kept on every third day, which is enough for a month's mean."""
PROBABILITIES = (0.05, 0.1, 0.2, 0.25, 0.5, 0.75, 0.8, 0.9, 0.95)
_SCORES = ndtri((np.arange(41) + 0.5) / 41)


class MonthsAhead:
    """Each month's level: a normal distribution about each earlier year's result, all equally likely."""

    def __init__(self, future: Future, weights: np.ndarray, reading_m2: np.ndarray | float = 0.0) -> None:
        """`weights` (month, day ahead) make a month's level from the days'."""
        self.centres_m = future.heads_m @ weights.T
        self.covariance_m2 = weights @ future.covariance_m2 @ weights.T
        self.sd_m = np.sqrt(np.diag(self.covariance_m2).clip(1e-12) + reading_m2)

    def samples_m(self) -> np.ndarray:
        """(sample, month): sorted, and evenly spread in probability."""
        return np.sort(
            (self.centres_m[:, None] + _SCORES[:, None] * self.sd_m).reshape(-1, len(self.sd_m)), axis=0
        )

    def probability_below(self, level_m: np.ndarray | float) -> np.ndarray:
        return ndtr((level_m - self.centres_m) / self.sd_m).mean(axis=0)

    def draws_m(self, normals: np.ndarray) -> np.ndarray:
        """Joint draws from standard `normals` (draw, month). Draw by draw, all wells have the same year."""
        size, axes = np.linalg.eigh(self.covariance_m2)
        root_m = axes * np.sqrt(size.clip(0)) @ axes.T
        return self.centres_m[np.arange(len(normals)) % len(self.centres_m)] + normals @ root_m


def quantiles_of(samples_m: np.ndarray) -> np.ndarray:
    """(probability, month) at `PROBABILITIES`, from sorted samples."""
    return samples_m[(np.array(PROBABILITIES) * len(samples_m)).astype(int)]


def latest_day(network: Network) -> int:
    """The day of the last reading or the last precipitation. Pumping may be planned beyond it."""
    variables = network.weather.variables
    leading = variables.get(RAIN) or next(iter(variables.values()))
    known = np.flatnonzero(np.isfinite(leading.values).any(axis=1))
    return max(
        *(int(record.day[-1]) for record in network.records), *network.day[known[-1:]].tolist(), -(10**6)
    )


def days_ahead(months: int) -> np.ndarray:
    return np.arange(2, 31 * (months + 1), STEP_DAYS)


def month_weights(origin: int, months: int, ahead: np.ndarray) -> np.ndarray:
    """(month, day ahead): the means of the calendar months after the one in which `origin` lies."""
    bounds = first_day_of(months_of(origin) + np.arange(1, months + 2))
    inside = (origin + ahead >= bounds[:-1, None]) & (origin + ahead < bounds[1:, None])
    return inside / inside.sum(axis=1, keepdims=True)


def look_ahead(network: Network, well: int, fitted: WellFit, origin: int, months: int) -> MonthsAhead:
    fit, ahead = fitted.fit, days_ahead(months)
    drivers = network.drivers(well, fit.ensemble.effects, fit.ensemble.last_day, stand_ins=1)
    future = Futures(fit, network.records[well], drivers, np.array([origin]), ahead, fitted.widening)[0]
    return MonthsAhead(future, month_weights(origin, months, ahead))
