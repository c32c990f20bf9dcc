"""What the drivers leave unexplained: reading errors, and wanders that last days, months and decades.

Each wander is an Ornstein-Uhlenbeck process, so a Kalman filter handles readings at any spacing in time
proportional to their number (Durbin and Koopman 2012, Time Series Analysis by State Space Methods, ch. 4).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.signal import lfilter

from phreatic.compiled import compiled
from phreatic.files.stored import Stored

WANDER_DAYS = np.array([5.0, 40, 300, 10_000])
DRIFT = len(WANDER_DAYS) - 1
"""The slowest wander. Over a record's length it is close to a random walk."""

_LAGS_DAYS = np.array([1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192])
_USUAL_SHARES = np.array([0.03, 0.1, 0.3, 0.4, 1.5])
"""The variances, over the residuals' own, that hold where the readings cannot tell."""
_PRIOR_PAIRS, _MOST_PAIRS, _STARTS = 1.0, 200, 500


@dataclass(frozen=True)
class Noise(Stored):
    reading_m2: float
    wander_m2: np.ndarray

    @classmethod
    def fit(cls, day: np.ndarray, residual_m: np.ndarray, least_m2: float) -> Self:
        """Match the variogram, which weighs long lags more than a likelihood does, as intervals need."""
        size_m2 = residual_m.var() + least_m2
        prior_m2 = _USUAL_SHARES * size_m2
        first = np.arange(0, len(day), -(-len(day) // _STARTS))
        second = np.searchsorted(day, day[first] + _LAGS_DAYS[:, None]).clip(max=len(day) - 1)
        apart = day[second] - day[first]
        paired = (apart >= _LAGS_DAYS[:, None]) & (apart < 2 * _LAGS_DAYS[:, None])
        pairs = np.maximum(paired.sum(axis=1), 1)
        measured_m2 = (paired * (residual_m[second] - residual_m[first]) ** 2).sum(axis=1) / (2 * pairs)
        lag_days = np.maximum((paired * apart).sum(axis=1) / pairs, 1)
        shapes = np.column_stack([np.ones(len(pairs)), -np.expm1(-lag_days[:, None] / WANDER_DAYS)])
        independent = np.minimum(
            paired.sum(axis=1), np.minimum(np.ptp(day) / lag_days - 1, _MOST_PAIRS).clip(0)
        )
        weighted, variance_m2 = independent[:, None] * shapes, prior_m2
        measured_m2 += least_m2 * (shapes @ _USUAL_SHARES)
        # Each step raises the posterior of a chi-squared variogram under a prior that is broad in the log.
        for _ in range(30):
            fitted_m2 = shapes @ variance_m2
            pull = np.log(prior_m2 / variance_m2) * _PRIOR_PAIRS
            up = variance_m2 * ((measured_m2 / fitted_m2**2) @ weighted)
            down = variance_m2 * ((1 / fitted_m2) @ weighted)
            variance_m2 = variance_m2 * np.exp((up - down + pull) / (np.maximum(up, down) + _PRIOR_PAIRS))
        return cls(float(variance_m2[0]), variance_m2[1:])

    def covariance_m2(self, lag_days: np.ndarray) -> np.ndarray:
        return np.exp(-np.abs(lag_days)[..., None] / WANDER_DAYS) @ self.wander_m2

    def variance_from_m2(self, lag_days: np.ndarray) -> np.ndarray:
        """So many days from one on which the drift was known."""
        drifted = -np.expm1(-np.abs(lag_days) / WANDER_DAYS[DRIFT])
        return self.reading_m2 + self.wander_m2[:DRIFT].sum() + 2 * self.wander_m2[DRIFT] * drifted

    def paths_m(self, shocks: np.ndarray) -> np.ndarray:
        """Daily paths (wander, day), from standard normal `shocks` of that shape."""
        kept = np.exp(-1 / WANDER_DAYS)
        return np.array(
            [
                np.sqrt(variance)
                * lfilter([np.sqrt(1 - share**2)], [1, -share], own, zi=[share * own[-1]])[0]
                for variance, share, own in zip(self.wander_m2, kept, shocks, strict=True)
            ]
        )


class Kalman:
    """The noise on the rising `day`. `extra_m2` is each day's further doubt, infinite where it is not read.

    The last state is a constant of variance `level_m2`.
    """

    def __init__(
        self, noise: Noise, day: np.ndarray, extra_m2: np.ndarray | float = 0.0, level_m2: float = 0.0
    ) -> None:
        step = np.diff(day, prepend=day[0])
        self.kept = np.exp(np.arange(step.max() + 1)[:, None] / -np.append(WANDER_DAYS, np.inf))[step]
        states = self.kept.shape[1]
        self.precision = np.empty(len(day))
        """One over the variance of each day's surprise; 0 where it is not read."""
        self.covariance_m2 = np.empty((len(day), states, states))
        """Of the states, given the readings up to and on each day."""
        self._link = np.empty((len(day), states))
        sharpness = np.zeros(len(day)) + 1 / (noise.reading_m2 + extra_m2)
        prior_m2 = np.append(noise.wander_m2, level_m2)
        _factorise(self.kept, prior_m2, sharpness, self._link, self.precision, self.covariance_m2)

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        """Turn (day, column) into independent surprises of variance 1, were the columns this noise."""
        return self._filter(columns)[0] * np.sqrt(self.precision)[:, None]

    def states_m(self, residual_m: np.ndarray) -> np.ndarray:
        """(day, state), given the readings up to and on each day."""
        return self._filter(residual_m[:, None])[1]

    def smooth(self, columns: np.ndarray) -> np.ndarray:
        """The wanders' sum on every day, given all readings, for each of the columns (day, column)."""
        smoothed = self._filter(columns)[0]
        _smooth(self.kept, self._link, self.precision, np.require(columns, float, ["C", "W"]), smoothed)
        return smoothed

    def variance_m2(self) -> np.ndarray:
        """Of the error of `smooth` on each day."""
        variance_m2 = np.empty(len(self.kept))
        _smoothed_variance(self.kept, self._link, self.precision, variance_m2)
        return variance_m2.clip(0)

    def _filter(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        surprise, states = np.array(columns, float, order="C"), np.empty(self.kept.shape)
        _filter(self.kept, self._link, self.precision, surprise, states)
        return surprise, states


_STATES = len(WANDER_DAYS) + 1


@compiled
def _factorise(
    kept: np.ndarray,
    prior: np.ndarray,
    sharpness: np.ndarray,
    link: np.ndarray,
    precision: np.ndarray,
    covariance: np.ndarray,
) -> None:
    """`link` is each state's covariance with the day's level, before the day's reading."""
    for day in range(len(kept)):
        total = 0.0
        for a in range(_STATES):
            link[day, a] = 0.0
            for b in range(_STATES):
                steady = prior[a] if a == b else 0.0
                before = covariance[day - 1, a, b] if day else steady
                covariance[day, a, b] = steady + (before - steady) * kept[day, a] * kept[day, b]
                link[day, a] += covariance[day, a, b]
            total += link[day, a]
        precision[day] = sharpness[day] / (1 + total * sharpness[day])
        for a in range(_STATES):
            for b in range(_STATES):
                covariance[day, a, b] -= link[day, a] * link[day, b] * precision[day]


@compiled
def _filter(
    kept: np.ndarray, link: np.ndarray, precision: np.ndarray, values: np.ndarray, first_states: np.ndarray
) -> None:
    """Replace `values` by their surprises."""
    state = np.zeros((_STATES, values.shape[1]))
    for day in range(len(kept)):
        for a in range(_STATES):
            share = kept[day, a]
            for column in range(values.shape[1]):
                state[a, column] *= share
                values[day, column] -= state[a, column]
        for a in range(_STATES):
            gain = link[day, a] * precision[day]
            for column in range(values.shape[1]):
                state[a, column] += gain * values[day, column]
            first_states[day, a] = state[a, 0]


@compiled
def _smooth(
    kept: np.ndarray, link: np.ndarray, precision: np.ndarray, values: np.ndarray, surprise: np.ndarray
) -> None:
    """Replace `surprise` by the smoothed level."""
    pull = np.zeros((_STATES, values.shape[1]))
    for day in range(len(kept) - 1, -1, -1):
        for column in range(values.shape[1]):
            left, total = surprise[day, column], 0.0
            for a in range(_STATES):
                left -= link[day, a] * pull[a, column]
                total += link[day, a]
            push = left * precision[day]
            surprise[day, column] = values[day, column] - left + total * push
            for a in range(_STATES):
                pull[a, column] = (pull[a, column] + push) * kept[day, a]


@compiled
def _smoothed_variance(
    kept: np.ndarray, link: np.ndarray, precision: np.ndarray, variance: np.ndarray
) -> None:
    later, seen = np.zeros((_STATES, _STATES)), np.zeros(_STATES)
    for day in range(len(kept) - 1, -1, -1):
        total, told, weight = 0.0, 0.0, precision[day]
        for a in range(_STATES):
            seen[a] = 0.0
            for b in range(_STATES):
                seen[a] += later[a, b] * link[day, b]
            total += link[day, a]
            told += link[day, a] * seen[a]
        left = 1 - total * weight
        variance[day] = total * left - told * left * left
        for a in range(_STATES):
            for b in range(_STATES):
                later[a, b] += weight * (1 + weight * told - seen[a] - seen[b])
                later[a, b] *= kept[day, a] * kept[day, b]
