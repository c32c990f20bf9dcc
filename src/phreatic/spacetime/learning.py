"""The variances that make the readings most likely, under a broad prior that is the same for every basin.

A variance is right when the readings lean on its term as hard as readings simulated from the model do.
Each round solves for the real readings and for some simulated sets, and moves every variance by the ratio
(MacKay 1992, Neural Computation 4, 415-447). The same rule lets single wells and readings depart from the
rest, which gives drifts, wanders and noise the heavy tails that they have in real networks.
"""

from dataclasses import dataclass, replace

import numpy as np

from phreatic.files.stored import Stored
from phreatic.spacetime import terms
from phreatic.spacetime.readings import Readings
from phreatic.spacetime.solver import OwnFilter, Solver
from phreatic.spacetime.spread import well_spreads_m

ROUNDS, SIMULATIONS = 16, 15
RESCALING_ROUNDS = (4, 9)
# A larger network is learnt from a sample of its wells, and the other wells then find their own variances.
SAMPLE_READINGS, SAMPLE_WELLS = 25_000, 100
ADAPTING_ROUNDS, ADAPTING_SIMULATIONS = 2, 7
# Degrees of freedom of the Student's t tails: the fewer, the farther a well or a reading may depart.
WELL_FREEDOM = {terms.NOISE: 6, terms.QUICK_WANDER: 20, terms.SLOW_WANDER: 5, terms.DRIFT: 4}
READING_FREEDOM = 6
# The tails reach upward only. A well that seems far quieter than the rest is often stuck or rounded, and
# trusting it that much would bend the whole region to its readings.
LEAST_FACTOR = 0.1
# Prior standard deviations of the logarithm of a variance: alone, with its term, and with its scope.
ALONE_SD, TERM_SD, DRIFT_SD, SCOPE_SD = 0.6, 0.6, 0.4, 0.4


@dataclass
class Variances(Stored):
    spread_m: np.ndarray
    """Each well's unit."""
    by_scope: np.ndarray
    """(scope, term): those of the region, of each band and of like depth, and last those of a typical
    well.
    """
    well_factor: np.ndarray
    """(well, term): a well's own variances against the typical ones."""
    reading_factor: np.ndarray
    """Each reading's noise against its well's. A large one marks an outlier."""

    @property
    def own(self) -> np.ndarray:
        return self.by_scope[-1] * self.well_factor

    def own_filter(self, readings: Readings) -> OwnFilter:
        return OwnFilter(readings, self.own, self.own[readings.well, terms.NOISE] * self.reading_factor)


def learn_variances(
    readings: Readings,
    points: np.ndarray,
    loadings: np.ndarray,
    bands: list[slice],
    spread_m: np.ndarray,
    expected: np.ndarray,
    seed: int,
) -> Variances:
    """Starting from first guesses of the wells' spreads, and from the `expected` variances (scope, term)."""
    rng = np.random.default_rng(seed)
    variances = Variances(
        spread_m,
        expected,
        np.ones((readings.wells, expected.shape[1])),
        np.ones(len(readings.well)),
    )
    if not len(wells := _sample(readings, rng)):
        return variances
    sample, rows = readings.of_wells(wells)
    learnt = Variances(variances.spread_m[wells], expected, variances.well_factor[wells], np.ones(len(rows)))
    trial = _Trial(sample, loadings[wells], bands, SIMULATIONS, rng)
    for number in range(ROUNDS):
        if number in RESCALING_ROUNDS:
            variances.spread_m = well_spreads_m(readings, points, learnt.by_scope.sum(axis=0))
            learnt.spread_m = variances.spread_m[wells]
        leaning = trial.run(learnt)
        by_scope = _step(learnt.by_scope, expected, leaning.by_scope)
        learnt = replace(
            _with_tails(learnt, leaning.by_well, leaning.by_reading) if number >= 2 else learnt,
            by_scope=by_scope,
        )
    variances.by_scope = learnt.by_scope
    variances.well_factor[wells], variances.reading_factor[rows] = learnt.well_factor, learnt.reading_factor
    if len(wells) < (np.diff(readings.starts) > 1).sum():
        for _ in range(ADAPTING_ROUNDS):
            variances = _adapt(readings, loadings, bands, variances, rng)
    return variances


def _adapt(
    readings: Readings,
    loadings: np.ndarray,
    bands: list[slice],
    variances: Variances,
    rng: np.random.Generator,
) -> Variances:
    """A round for the tails alone. Among so many wells, a simulated one need not be solved with the rest."""
    own = variances.own_filter(readings)
    solver, white = (
        Solver(own, loadings, bands, variances.by_scope[:-1]),
        own.whiten_levels(variances.spread_m),
    )
    white -= solver.surprises(solver.solve(white, np.zeros_like(solver.variance_left), 0.1))
    weights = np.column_stack([white, random_signs(rng, (len(white), ADAPTING_SIMULATIONS))])
    return _with_tails(variances, *_own_leaning(own, variances, weights))


def _sample(readings: Readings, rng: np.random.Generator) -> np.ndarray:
    order = rng.permutation(np.flatnonzero(np.diff(readings.starts) > 1))  # one reading is all datum
    enough = np.searchsorted(np.diff(readings.starts)[order].cumsum(), SAMPLE_READINGS)
    return np.sort(order[: max(enough, SAMPLE_WELLS)])


@dataclass
class _Leaning:
    """How hard readings lean on each variance. The last axis holds the real ones, then the simulated."""

    by_scope: np.ndarray
    by_well: np.ndarray
    by_reading: np.ndarray


class _Trial:
    """The real readings beside simulated ones. The random numbers stay the same, so the rounds converge."""

    def __init__(
        self,
        readings: Readings,
        loadings: np.ndarray,
        bands: list[slice],
        count: int,
        rng: np.random.Generator,
    ) -> None:
        self.readings, self.loadings, self.bands = readings, loadings, bands
        self.white = random_signs(rng, (len(readings.well), count + 1))
        self.shared = random_signs(rng, (loadings.shape[1], readings.columns, count + 1))
        self.shared[..., 0] = 0
        self.courses: np.ndarray | None = None

    def run(self, variances: Variances) -> _Leaning:
        readings, knots = self.readings, len(self.readings.knots)
        own = variances.own_filter(readings)
        solver = Solver(own, self.loadings, self.bands, variances.by_scope[:-1])
        inverse = solver.inverse_axes()
        self.white[:, :1] = own.whiten_levels(variances.spread_m)
        truth = solver.by_band([turn.T for turn in solver.turns], self.shared)
        start = None if self.courses is None else solver.by_band(inverse, self.courses)
        error = solver.solve(self.white, -truth, 0.05, start, steps=8)
        self.courses = solver.courses(error)

        member = _membership(readings)
        weights = solver.by_band([axes.T for axes in inverse], error + truth)
        by_scope = np.stack([member @ (weights[band, knots:] ** 2).sum(axis=0) for band in self.bands])
        in_time = np.ascontiguousarray(weights[:, :knots].swapaxes(0, 1))
        for term, correlation in enumerate(terms.correlations(readings.knots, readings.knots)):
            power = (np.tensordot(correlation.astype("float32"), in_time, 1) * in_time).sum(axis=0)
            by_scope[:, term] = [power[band].sum(axis=0) for band in self.bands]

        by_well, by_reading = _own_leaning(own, variances, self.white - solver.surprises(error))
        by_scope = _real_and_simulated(by_scope) * variances.by_scope[:-1, :, None]
        return _Leaning(np.concatenate([by_scope, by_well.sum(axis=0)[None]]), by_well, by_reading)


def _own_leaning(own: OwnFilter, variances: Variances, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """On each well's terms and on each reading's noise, from the surprises that the shared terms leave."""
    readings = own.readings
    field, wanders = own.weigh(weights, np.zeros_like(readings.knot), 1 + len(readings.term))
    by_reading = _real_and_simulated(weights**2) * variances.reading_factor[:, None]
    by_well = _real_and_simulated(_membership(readings) @ field[:, 1:] ** 2)
    by_well[:, terms.WANDERS] = _real_and_simulated(wanders)
    by_well[:, terms.NOISE] = np.column_stack([readings.sum_by_well(part) for part in by_reading.T])
    return by_well * variances.own[..., None], by_reading * variances.own[readings.well, terms.NOISE, None]


def _membership(readings: Readings) -> np.ndarray:
    """(term, regressor)"""
    return np.eye(readings.term.max() + 1, dtype="float32")[readings.term].T


def random_signs(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Random signs measure a variance with less scatter than normal numbers do, and are far quicker to
    draw.
    """
    return rng.integers(0, 2, shape, "int8").astype("float32") * 2 - 1


def _real_and_simulated(values: np.ndarray) -> np.ndarray:
    return np.stack([values[..., 0], values[..., 1:].mean(axis=-1)], axis=-1).astype(float)


def _with_tails(variances: Variances, by_well: np.ndarray, by_reading: np.ndarray) -> Variances:
    def moved(factor: np.ndarray, leaning: np.ndarray, freedom: float) -> np.ndarray:
        return np.maximum((factor * leaning[:, 0] + freedom) / (leaning[:, 1] + freedom), LEAST_FACTOR)

    well_factor = variances.well_factor.copy()
    for term, freedom in WELL_FREEDOM.items():
        well_factor[:, term] = moved(well_factor[:, term], by_well[:, term], freedom)
    reading_factor = moved(variances.reading_factor, by_reading, READING_FREEDOM)
    return replace(variances, well_factor=well_factor, reading_factor=reading_factor)


def _step(variances: np.ndarray, expected: np.ndarray, leaning: np.ndarray) -> np.ndarray:
    """One Newton step on the logarithms of the variances, toward their most probable values."""
    free = np.arange(variances.shape[1]) != terms.DATUM
    real, simulated = (leaning[:, free, part].ravel() for part in (0, 1))
    precision = np.linalg.inv(_prior_covariance(len(variances), np.flatnonzero(free)))
    slope = (real - simulated) / 2 - precision @ np.log(variances / expected)[:, free].ravel()
    curvature = np.diag(np.maximum(simulated, (real + simulated) / 2) / 2) + precision
    moved = variances.copy()
    moved[:, free] *= np.exp(np.linalg.solve(curvature, slope).clip(-1, 1)).reshape(len(variances), -1)
    return moved


def _prior_covariance(scopes: int, free: np.ndarray) -> np.ndarray:
    """A region has but one drift, too few to learn a variance from, so each variance learns from its kin."""
    scope, term = np.arange(scopes).repeat(len(free)), np.tile(free, scopes)
    memory = np.array([terms.EXPECTED[min(one, terms.RESPONSE)].with_memory for one in term])
    same_term = (term[:, None] == term) * np.where(term == terms.DRIFT, DRIFT_SD, TERM_SD) ** 2
    same_scope = (scope[:, None] == scope) * SCOPE_SD**2
    return ALONE_SD**2 * np.eye(len(term)) + same_term + same_scope + np.outer(memory, memory) + 1
