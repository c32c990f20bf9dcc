"""The space-time model of monthly levels.

    level = datum + spread × (season + responses + drift + slow wander + quick wander + noise)

Every term is the sum of a part that the whole region shares, parts that neighbours share, and a well's own.
The readings set the proportions. Draws of the error come from conditioning simulated levels on the same
wells and months (Matheron's rule), so they narrow at and near readings, and carry every correlation.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from phreatic.arrays import mean_over_time
from phreatic.files.stored import Stored
from phreatic.interpolation.distance import nearest
from phreatic.interpolation.methods import MIN_WELLS
from phreatic.spacetime import terms
from phreatic.spacetime.depth import depth_pattern
from phreatic.spacetime.kalman import carry
from phreatic.spacetime.learning import Variances, learn_variances, random_signs
from phreatic.spacetime.patterns import BAND_EDGES, Patterns
from phreatic.spacetime.places import MIN_READINGS, DriverSeries, Places
from phreatic.spacetime.readings import Readings, choose_knots
from phreatic.spacetime.responses import Responses
from phreatic.spacetime.solver import Solver
from phreatic.spacetime.spread import well_spreads_m

DRAWS, DRAWS_AT_ONCE = 64, 16
# The share of a well's noise that is an error of measurement. The rest is a real, brief movement.
MEASUREMENT_SHARE = 0.1
NEIGHBOURS = 5
VALUES_AT_ONCE = 4_000_000


class Block(NamedTuple):
    """The levels of some of the places that were asked for."""

    rows: slice
    levels: np.ndarray
    """(place, month, series). Series 0 is the best estimate, and the others are draws of its error."""


@dataclass
class SpaceTimeModel(Stored):
    month: np.ndarray
    """Consecutive months, counted from January 1970."""
    level_m: np.ndarray
    """(month, well): the readings. NaN where there is none."""
    points: np.ndarray
    drivers: DriverSeries
    responses: Responses
    patterns: Patterns
    loadings: np.ndarray
    """(well, pattern): the spatial patterns, and last that of depth."""
    variances: Variances
    courses: np.ndarray
    """(pattern, knot or coefficient, series): what the wells share, and draws of its error."""
    seed: int
    season_and_responses: bool = False
    """Whether to leave the drift, the wanders and the noise out of the levels."""

    @classmethod
    def fit(
        cls,
        month: np.ndarray,
        level_m: np.ndarray,
        wells: Places,
        drivers: DriverSeries | None = None,
        draws: int = DRAWS,
        seed: int = 0,
        patterns: Patterns | None = None,
        ground_m: np.ndarray | None = None,
    ) -> Self:
        """Without `drivers`, it learns from the readings alone. `patterns` of the same wells save time.

        `ground_m` is the ground at each well on the datum of its levels, or NaN.
        """
        drivers, patterns = drivers or DriverSeries.none(len(wells.points)), patterns or Patterns.of(wells)
        responses, loadings = Responses.of(drivers), patterns.at(wells)[0]
        readings = _list_readings(month, level_m, drivers, responses)
        expected = terms.expected_variances(len(patterns.bands), len(drivers.names))
        spread_m = well_spreads_m(readings, wells.points, expected.sum(axis=0))
        depth_m = (np.nan if ground_m is None else ground_m) - level_m
        loadings = np.column_stack([loadings, depth_pattern(depth_m, spread_m, loadings[:, : BAND_EDGES[2]])])
        variances = learn_variances(
            readings, wells.points, loadings, _bands(patterns), spread_m, expected, seed
        )
        courses = _solve(readings, variances, loadings, _bands(patterns), draws, seed)
        model = cls(
            month, level_m, wells.points, drivers, responses, patterns, loadings, variances, courses, seed
        )
        model.readings = readings
        return model

    def without(self, hidden: np.ndarray, draws: int) -> Self:
        """The same variances, conditioned on the readings of the wells that are not `hidden`."""
        rows = ~hidden[self.readings.well]
        level_m = np.where(hidden, np.nan, self.level_m)
        variances = replace(self.variances, reading_factor=self.variances.reading_factor[rows])
        model = replace(self, level_m=level_m, variances=variances)
        model.courses = _solve(
            model.readings, variances, self.loadings, _bands(self.patterns), draws, self.seed
        )
        return model

    def without_draws(self, season_and_responses: bool = False) -> Self:
        """For the best estimate alone, which is many times quicker."""
        model = replace(self, courses=self.courses[..., :1], season_and_responses=season_and_responses)
        model.readings = self.readings
        return model

    @property
    def mean_m(self) -> np.ndarray:
        """The mean of each well's readings; NaN for a well without any."""
        return mean_over_time(self.level_m)

    @cached_property
    def readings(self) -> Readings:
        return _list_readings(self.month, self.level_m, self.drivers, self.responses)

    @property
    def draws(self) -> int:
        return self.courses.shape[-1] - 1

    @cached_property
    def coefficients_m(self) -> np.ndarray:
        """(well, regressor): metres for one unit of each of `terms.CALENDAR` and of the responses."""
        axis, parts = self.month, []
        for rows, field in self.without_draws()._conditioned(axis):
            parts.append(field[:, len(axis) :, 0] * self.variances.spread_m[rows, None])
        return np.concatenate(parts)

    def known_wells(self, month: np.ndarray) -> np.ndarray:
        """Those that were read a few times in these years or, if hardly any were, in any years."""
        read = np.isfinite(self.level_m)
        known = read[(month.min() <= self.month) & (self.month <= month.max())].sum(axis=0) >= MIN_READINGS
        return (
            known
            if known.sum() >= MIN_WELLS
            else read.sum(axis=0) >= min(MIN_READINGS, read.sum(axis=0).max())
        )

    def at_wells(self, month: np.ndarray, drivers: DriverSeries | None = None) -> Iterator[Block]:
        """Levels at the fitted wells in metres from `mean_m`, under their own drivers or other `drivers`."""
        axis = np.arange(min(month.min(), self.month[0]), max(month.max(), self.month[-1]) + 1)
        for rows, field in self._conditioned(axis):
            other = drivers and drivers.take(rows)
            levels_m = self._levels(field, axis, month, self.drivers.take(rows), other)
            levels_m *= self.variances.spread_m[rows, None, None].astype("float32")
            yield Block(rows, levels_m)

    def elsewhere(
        self,
        month: np.ndarray,
        places: Places,
        drivers: DriverSeries | None = None,
        other: DriverSeries | None = None,
    ) -> Iterator[Block]:
        """Levels at new wells, in units of their spread and on no datum.

        `drivers` are those of the fit at these places, and `other` any that are to stand in for them.
        """
        drivers = drivers or DriverSeries.none(len(places.points))
        axis, (loadings, unrevealed) = np.arange(month.min(), month.max() + 1), self.patterns.at(places)
        courses, rng = self._shared(axis), np.random.default_rng([self.seed, 3])
        by_scope, known = self.variances.by_scope, self.known_wells(month)
        # A new well is taken to lie as deep as the wells around it.
        around = nearest(places.points, self.points[known], NEIGHBOURS)[1]
        loadings = np.column_stack([loadings, self.loadings[known, -1][around].mean(axis=1)])
        typical = (
            by_scope[-1] * self.variances.well_factor.mean(axis=0)
            + by_scope[-2] * self.loadings[known, -1].var()
        )
        for rows in self._blocks(len(loadings), axis):
            own = typical + np.outer(unrevealed[rows], by_scope[1:-2].sum(axis=0))
            own[:, terms.DATUM] = 0
            field = np.tensordot(loadings[rows], courses, 1)
            field[..., 1:] += self._simulate(own, axis, rng)
            yield Block(
                rows, self._levels(field, axis, month, drivers.take(rows), other and other.take(rows))
            )

    def _blocks(self, places: int, axis: np.ndarray) -> Iterator[slice]:
        size = max(VALUES_AT_ONCE // (len(axis) * max(self.draws, 32)), 1)
        return (slice(start, min(start + size, places)) for start in range(0, places, size))

    def _shared(self, axis: np.ndarray) -> np.ndarray:
        """`courses`, carried from the knots to every month of `axis`."""
        knots, parts = self.readings.knots, []
        span = np.arange(min(axis[0], knots[0]), max(axis[-1], knots[-1]) + 1)
        rng = np.random.default_rng([self.seed, 1])
        for band, variances in zip(_bands(self.patterns), self.variances.by_scope, strict=False):
            free = self._simulate(np.tile(variances, (band.stop - band.start, 1)), span, rng)
            at_knots, coefficients = np.split(self.courses[band].copy(), [len(knots)], axis=1)
            at_knots[..., 1:] -= free[:, knots - span[0]]
            among, toward = (terms.covariance(variances, knots, other) for other in (knots, axis))
            carried = np.linalg.solve(among, toward).T.astype("float32") @ at_knots
            carried[..., 1:] += free[:, axis - span[0]]
            parts.append(np.concatenate([carried, coefficients], axis=1))
        return np.concatenate(parts)

    def _simulate(self, variances: np.ndarray, axis: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draws (place, month or coefficient, draw) from the prior with these `variances` (place, term)."""
        sd, shape = np.sqrt(variances, dtype="float32")[..., None], (len(variances), len(axis), self.draws)
        in_time = random_signs(rng, shape) * sd[:, terms.NOISE, None]
        for term, months in zip(terms.WANDERS, terms.WANDER_MONTHS, strict=True):
            kept, steps = float(np.exp(-1 / months)), random_signs(rng, shape) * sd[:, term, None]
            steps[:, 1:] *= (1 - kept**2) ** 0.5
            in_time += carry(steps, kept)
        sd = sd[:, self.readings.term]
        return np.concatenate([in_time, unit_draws(rng, (*sd.shape[:2], self.draws)) * sd], axis=1)

    def _conditioned(self, axis: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Some wells at a time: all that moves them (well, month or coefficient, series), given the
        readings.
        """
        courses, rng, variances = self._shared(axis), np.random.default_rng([self.seed, 2]), self.variances
        for rows in self._blocks(self.readings.wells, axis):
            readings, positions = self.readings.of_wells(np.arange(rows.start, rows.stop))
            own = replace(
                variances,
                well_factor=variances.well_factor[rows],
                reading_factor=variances.reading_factor[positions],
            )
            field = np.tensordot(self.loadings[rows], courses, 1)
            field[..., 1:] += self._simulate(own.own, axis, rng)
            filters, column = own.own_filter(readings), readings.month - axis[0]
            white = -filters.whiten(field, column)
            white[:, :1] += filters.whiten_levels(variances.spread_m[rows])
            weights, _ = filters.weigh(white, column, field.shape[1])
            share = own.own.astype("float32")[..., None]
            field[:, len(axis) :] += weights[:, len(axis) :] * share[:, readings.term]
            weights = np.ascontiguousarray(weights[:, : len(axis)])
            field[:, : len(axis)] += (1 - MEASUREMENT_SHARE) * share[:, terms.NOISE, None] * weights
            backward = np.ascontiguousarray(weights[:, ::-1])
            for term, kept in zip(terms.WANDERS, np.exp(-1 / terms.WANDER_MONTHS), strict=True):
                spread_out = carry(weights, kept) + carry(backward, kept)[:, ::-1] - weights
                field[:, : len(axis)] += share[:, term, None] * spread_out
            yield rows, field

    def _levels(
        self,
        field: np.ndarray,
        axis: np.ndarray,
        month: np.ndarray,
        drivers: DriverSeries,
        other: DriverSeries | None,
    ) -> np.ndarray:
        calendar = terms.calendar_regressors(month, self.month.mean())
        of_calendar, of_responses = np.split(field[:, len(axis) :], [calendar.shape[1]], axis=1)
        levels = self.responses.at(month, drivers, other) @ of_responses
        if self.season_and_responses:
            return levels + calendar * (np.array(list(terms.CALENDAR.values())) != terms.DRIFT) @ of_calendar
        return levels + calendar @ of_calendar + field[:, month - axis[0]]


def unit_draws(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Normal numbers whose mean square along the last axis is exactly one, which steadies an interval."""
    draws = rng.standard_normal(shape, "float32")
    return draws / np.sqrt(np.einsum("...s,...s->...", draws, draws) / max(shape[-1], 1))[..., None]


def _bands(patterns: Patterns) -> list[slice]:
    return [*patterns.bands, slice(patterns.bands[-1].stop, patterns.bands[-1].stop + 1)]


def _list_readings(
    month: np.ndarray, level_m: np.ndarray, drivers: DriverSeries, responses: Responses
) -> Readings:
    well, row = np.nonzero(np.isfinite(level_m).T)
    calendar = terms.calendar_regressors(month, month.mean())
    wanders = np.ones((len(well), len(terms.WANDERS)), "float32")
    design = np.concatenate([wanders, calendar[row], responses.at(month, drivers)[well, row]], axis=1)
    change_m = level_m[row, well] - mean_over_time(level_m)[well]
    term = np.array([*terms.CALENDAR.values(), *(terms.RESPONSE + responses.driver)])
    return Readings(well, month[row], change_m, design, term, level_m.shape[1], choose_knots(month[row]))


def _solve(
    readings: Readings, variances: Variances, loadings: np.ndarray, bands: list[slice], draws: int, seed: int
) -> np.ndarray:
    own = variances.own_filter(readings)
    solver, rng = Solver(own, loadings, bands, variances.by_scope[:-1]), np.random.default_rng([seed, 0])
    shape = loadings.shape[1], readings.columns
    parts = [solver.solve(own.whiten_levels(variances.spread_m), np.zeros((*shape, 1), "float32"), 0.01)]
    for count in np.diff([*range(0, draws, DRAWS_AT_ONCE), draws]):
        parts.append(
            solver.solve(unit_draws(rng, (len(readings.well), count)), unit_draws(rng, (*shape, count)), 0.03)
        )
    return solver.courses(np.concatenate(parts, axis=-1))
