"""The linear part of a fit: how many metres each store, response and wave adds to the head.

Gains are solved exactly for every set of the other parameters (Golub and Pereyra 1973, SIAM Journal on
Numerical Analysis 10, 413-432). A driver's gains all have one sign, so less rain or more pumping cannot
raise a head. Heads are in units of the well's spread, and errors are whitened by `FIT_NOISE`.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from phreatic.simulate.drivers import Drivers, Effect
from phreatic.simulate.ensemble import Response, season_waves
from phreatic.simulate.forms import Forms
from phreatic.simulate.noise import Kalman, Noise
from phreatic.simulate.step1_records import Record

FIT_NOISE = Noise(0.05, np.array([0.03, 0.2, 0.4, 3.0]))
"""Slow drift is expected, so that the fit does not bend the physics to follow it."""
UNKNOWN_DRIVERS = 20.0
"""The further variance of a reading whose drivers are missing."""

# Prior standard deviations of the gains.
LEVEL_SD, SEASON_SD, RESPONSE_SD = 100.0, np.repeat([0.2, 0.08, 0.04], 2), 0.3
PUMPED_SEASON = 0.1
STORE_SD = np.array([0.2, 0.4, 0.25, 0.25, 0.25, 0.25])
NATURAL_DEPTH_M, NATURAL_DEPTH_SD_M, NATURAL_DEGREES = 3.0, 3.0, 3
_FREE = 1 + len(SEASON_SD)
"""The level and the waves come first, and may have either sign."""


class Solution(NamedTuple):
    """The first axis is the member."""

    gains: np.ndarray
    normal: np.ndarray
    """The matrix of the normal equations, priors included."""
    stores: np.ndarray
    """(member, row, store): whitened."""
    error: np.ndarray
    """(member, row): whitened."""
    variance: np.ndarray
    cost: np.ndarray
    """Twice the negative log of the posterior."""


class Term(NamedTuple):
    """One predictor's columns."""

    columns: slice
    used: np.ndarray
    """Which of the responses they are."""
    per_unit: float
    mean: np.ndarray
    forms: Forms


class Regression:
    def __init__(self, record: Record, drivers: Drivers, effects: dict[str, Effect], spread_m: float) -> None:
        at = record.day - drivers.first_day
        self.count, self.spread_m, mean_m = len(at), spread_m, record.head_m.mean()
        self.terms: dict[str, Term] = {}
        self._kalman = Kalman(FIT_NOISE, record.day, UNKNOWN_DRIVERS * drivers.unknown[at] ** 2)
        columns = [np.ones((len(at), 1)), season_waves(record.day)]
        prior_sd, natural = [np.array([LEVEL_SD]), SEASON_SD], [np.ones(1), np.zeros(len(SEASON_SD))]
        for name, series in drivers.predictors.items():
            forms = Forms.of(series[0, at[0] - 365 : at[-1] + 1], effects[name])
            used = (relative_sd := forms.prior_sd(at[-1])) > 0
            responses = forms.respond(series, at).mean(axis=0)[:, used]
            per_unit, first = (1 if effects[name] == "raises" else -1) / forms.size, sum(map(len, prior_sd))
            term = Term(slice(first, first + used.sum()), used, per_unit, responses.mean(axis=0), forms)
            columns.append(per_unit * (responses - term.mean))
            prior_sd.append(RESPONSE_SD * relative_sd[used])
            natural.append(-per_unit * term.mean * forms.is_pumping)
            self.terms[name] = term
        if pumped := any(term.forms.is_pumping for term in self.terms.values()):
            prior_sd[1] = SEASON_SD * PUMPED_SEASON  # what recurs each year is then most likely the pumping
        self.design = np.hstack(columns)
        self.target = (record.head_m - mean_m) / spread_m
        whitened = self._kalman.whiten(np.column_stack([self.design, self.target]))
        self.fixed, self._target = np.ascontiguousarray(whitened[:, :-1]), whitened[:, -1]
        self._normal, self._right = self.fixed.T @ self.fixed, self._target @ self.fixed
        self._prior = np.concatenate(prior_sd) ** -2.0
        is_pumped = pumped and np.isfinite(record.ground_m)
        self._natural = np.concatenate(natural) * is_pumped
        self._natural_head = (record.ground_m - NATURAL_DEPTH_M - mean_m) / spread_m if is_pumped else 0.0

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        """From (row, member, column) to whitened (member, row, column)."""
        return self._kalman.whiten(columns.reshape(self.count, -1)).reshape(columns.shape).swapaxes(0, 1)

    def solve(self, stores: np.ndarray, last: Solution | None = None) -> Solution:
        """`stores` (row, member, store) are standardised. The `last` solution tells the errors' size."""
        members, fixed, size = stores.shape[1], len(self._prior), len(self._prior) + stores.shape[2]
        variance = np.full(members, 0.3) if last is None else last.variance
        stores = self.whiten(stores) if stores.size else stores.swapaxes(0, 1)
        prior = np.append(self._prior, STORE_SD[: size - fixed] ** -2.0)
        normal, right = np.empty((members, size, size)), np.empty((members, size))
        normal[:, :fixed, :fixed], right[:, :fixed] = self._normal, self._right
        normal[:, :fixed, fixed:] = self.fixed.T @ stores
        normal[:, fixed:, :fixed] = normal[:, :fixed, fixed:].mT
        normal[:, fixed:, fixed:], right[:, fixed:] = stores.mT @ stores, self._target @ stores
        normal[:, range(size), range(size)] += variance[:, None] * prior
        if last is not None and self._natural.any():
            weight = variance * (NATURAL_DEGREES + 1) / (NATURAL_DEGREES + self._natural_misfit(last.gains))
            weight *= (self.spread_m / NATURAL_DEPTH_SD_M) ** 2
            normal[:, :fixed, :fixed] += weight[:, None, None] * np.outer(self._natural, self._natural)
            right[:, :fixed] += weight[:, None] * self._natural * self._natural_head
        gains = _one_signed(normal, right)
        error = self._target - gains[:, :fixed] @ self.fixed.T - (stores @ gains[:, fixed:, None])[..., 0]
        # A few readings can be matched by chance, so the errors' size has a prior worth three of them.
        variance = ((error**2).sum(axis=1) + 1) / (self.count + 3)
        cost = (self.count + 3) * np.log(variance) + gains**2 @ prior
        cost += (NATURAL_DEGREES + 1) * np.log1p(self._natural_misfit(gains) / NATURAL_DEGREES)
        return Solution(gains, normal, stores, error, variance, cost)

    def solve_alone(self) -> Solution:
        """For a well without weather. The weights of the priors settle in a few rounds."""
        stores = np.empty((self.count, 1, 0))
        solution = self.solve(stores)
        for _ in range(7):
            solution = self.solve(stores, solution)
        return solution

    def responses(self, solution: Solution, weight: np.ndarray, recent: np.ndarray) -> dict[str, Response]:
        """Each predictor's gains in metres. `recent` weighs the rows that fix today's level."""
        best = weight.argmax()
        covariance = solution.variance[best] * np.linalg.inv(solution.normal[best])
        responses = {}
        for name, (columns, used, per_unit, mean, forms) in self.terms.items():
            gain_m, latest = np.zeros((len(used), len(weight))), np.zeros(len(used))
            doubt_m = np.zeros((len(used), len(mean)))
            gain_m[used] = solution.gains[:, columns].T * per_unit * self.spread_m
            doubt_m[used] = np.linalg.cholesky(covariance[columns, columns]) * per_unit * self.spread_m
            latest[used] = mean + recent @ self.design[:, columns] / per_unit
            responses[name] = Response(gain_m, doubt_m, latest, forms)
        return responses

    def _natural_misfit(self, gains: np.ndarray) -> np.ndarray:
        """Readings taken under pumping say little of the head without it, which mostly lies near the ground.

        The prior has Student's heavy tails, so that a naturally deep water table overrules it.
        """
        natural = gains[:, : len(self._natural)] @ self._natural
        return ((natural - self._natural_head) * self.spread_m / NATURAL_DEPTH_SD_M) ** 2


def _one_signed(normal: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve each member's normal equations, with all but the first `_FREE` gains at or above zero."""
    both = np.concatenate([normal, right[..., None]], axis=2)
    free = np.linalg.solve(normal[:, :_FREE, :_FREE], both[:, :_FREE, _FREE:])
    signed = np.zeros((len(normal), right.shape[1] - _FREE))
    if signed.size:
        rest = both[:, _FREE:, _FREE:] - normal[:, _FREE:, :_FREE] @ free
        root = np.linalg.cholesky(rest[..., :-1])
        target = np.linalg.solve(root, rest[..., -1:])[..., 0]
        signed[:] = [nnls(own.T, aim, maxiter=1000)[0] for own, aim in zip(root, target, strict=True)]
    return np.hstack([free[..., -1] - (free[..., :-1] @ signed[..., None])[..., 0], signed])
