"""One quantity at the wells, and the kriging that predicts each well best from the others."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from phreatic.files.stored import Stored
from phreatic.interpolation.distance import EARTH_RADIUS_KM, nearest, unit_vectors
from phreatic.spacetime.places import Places
from phreatic.water_table.kriging import OUTLIERS, SLOPES, WIDTH, Kriged, Table, krige

NEIGHBOURS = 20
FREEDOM = 4
"""Of the Student's t distribution of errors. Perched and deep wells give it heavy tails."""
TRIAL_WELLS, GROUPS = 400, 5
PRIOR_SD, PARAMETER_LIMIT = 2.0, 7.0
STEPS = (10, 6, 6)
"""Of the optimiser in each round. Between rounds, the wells that disagree with their neighbours are found."""
UNKNOWN_SD = 1000
"""Of a value that a well lacks, in units of the usual difference between neighbours."""


class Near(NamedTuple):
    """The wells nearest to some places, on (place, neighbour)."""

    well: np.ndarray
    distance_km: np.ndarray
    fading: np.ndarray
    """Grows without bound toward the edge of the neighbourhood, so that a map has no step where one well
    takes the place of another.
    """

    @classmethod
    def of(cls, distance_km: np.ndarray, well: np.ndarray) -> Self:
        """From one neighbour more than is kept, at an infinite distance if there is no further well."""
        square = (distance_km[:, :-1] / (distance_km[:, -1:] + 1e-6)) ** 2
        fading = ((square * square) ** 2) / (1 - square + 1e-6)
        return cls(np.ascontiguousarray(well[:, :-1]), distance_km[:, :-1], fading)

    def take(self, rows: np.ndarray) -> "Near":
        return Near(*(part[rows] for part in self))


class Neighbourhoods:
    """Finds the wells near any place, and near each other."""

    def __init__(self, wells: Places, seed: int) -> None:
        self.wells, self.seed = wells, seed
        self.position_km = _position_km(wells.points)
        self.group = np.random.default_rng(seed).permutation(len(wells.points)) % GROUPS

    def near(self, points: np.ndarray) -> Near:
        count = min(NEIGHBOURS, len(self.group))
        return Near.of(*self._tree.query(_position_km(points), range(1, count + 2)))

    @cached_property
    def others(self) -> Near:
        """Each well's neighbours, less itself."""
        return self.among(self.group >= 0)

    @cached_property
    def outside_groups(self) -> list[Near]:
        """The same without each group in turn."""
        return [self.among(self.group != number) for number in range(GROUPS)]

    def among(self, chosen: np.ndarray) -> Near:
        rows = np.flatnonzero(chosen)
        count = min(NEIGHBOURS, len(rows) - 1)
        distance_km, well = KDTree(self.position_km[rows]).query(self.position_km, range(1, count + 3))
        well = np.append(rows, -1)[well]
        others = np.argsort(well == np.arange(len(well))[:, None], axis=1, kind="stable")[:, :-1]
        return Near.of(*(np.take_along_axis(part, others, axis=1) for part in (distance_km, well)))

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.position_km)


@dataclass
class FieldShape(Stored):
    """What is learnt about a quantity: the usual differences between neighbours, and its variogram."""

    unit_km: float
    unit: float
    covariate_units: np.ndarray
    first_slopes: np.ndarray
    """A first guess of the slope on each covariate, which the parameters correct."""
    parameters: np.ndarray

    @classmethod
    def guess(cls, near: Near, value: np.ndarray, covariates: np.ndarray, known: np.ndarray) -> Self:
        closest = near.well[known, :3]
        steps, rises = value[closest] - value[known, None], covariates[closest] - covariates[known, None]
        slopes = np.zeros(covariates.shape[1])
        if len(slopes) and (climbs := rises[..., 0] != 0).any():
            rise = rises[..., 0][climbs]
            slopes[0] = np.quantile(steps[climbs] / rise, 0.5, weights=np.abs(rise), method="inverted_cdf")
        return cls(
            _usual(near.distance_km[known, :3][:, -1], 0.001),
            _usual(steps - rises @ slopes, 0.001),
            np.array([_usual(rise, 0.5) for rise in rises.T]),
            slopes,
            np.zeros(SLOPES + 2 * len(slopes)),
        )

    def table(self, places: Places, covariates: np.ndarray) -> Table:
        scaled = np.ascontiguousarray(covariates / self.covariate_units, float)
        return Table(_position_km(places.points) / self.unit_km, places.valley.astype(float), scaled)


@dataclass
class Field(Stored):
    points: np.ndarray
    valley: np.ndarray
    covariates: np.ndarray
    """(well, covariate)"""
    value: np.ndarray
    variance: np.ndarray
    """Of each value. It is large at a well that was read only in other years, or that stands out."""
    shape: FieldShape

    @classmethod
    def fit(
        cls,
        around: Neighbourhoods,
        value: np.ndarray,
        variance: np.ndarray,
        covariates: np.ndarray,
        like: Self | None = None,
    ) -> Self:
        """A well with NaN counts for nothing. The variogram is learnt, or else that of the field `like`."""
        known, points = np.isfinite(value + covariates.sum(axis=1)), around.wells.points
        stand_in = np.flatnonzero(known)[nearest(points, points[known], 1)[1][:, 0]]
        stand_in = np.where(known, np.arange(len(value)), stand_in)
        value, covariates = value[stand_in].astype(float), covariates[stand_in]
        near = around.others if like or known.all() else around.among(known)
        shape = like.shape if like else FieldShape.guess(near, value, covariates, known)
        variance = np.where(known, variance.astype(float), (UNKNOWN_SD * shape.unit) ** 2)
        field = cls(*around.wells, covariates, value, variance, shape)
        if not like:
            field._learn(around)
            # Parameters that were chosen to suit a few wells suit a new well less.
            shape.parameters[WIDTH] += np.log1p(2 * len(shape.parameters) / known.sum())
        misfit = np.zeros(len(value))
        for _ in STEPS:
            misfit = field._misfit(around.others, variance, misfit)
        field.variance = variance + _outlier_share(shape.parameters) * misfit
        return field

    def at(self, places: Places, near: Near, covariates: np.ndarray) -> Kriged:
        shape, variance = self.shape, self.variance[near.well]
        value, scale, weights = self._krige(shape.parameters, shape.table(places, covariates), near, variance)
        return Kriged(value * shape.unit + covariates @ shape.first_slopes, scale * shape.unit, weights)

    def at_wells(self, near: Near) -> Kriged:
        return self.at(Places(self.points, self.valley), near, self.covariates)

    @cached_property
    def _wells(self) -> Table:
        return self.shape.table(Places(self.points, self.valley), self.covariates)

    @cached_property
    def _scaled(self) -> np.ndarray:
        return (self.value - self.covariates @ self.shape.first_slopes) / self.shape.unit

    def _krige(self, parameters: np.ndarray, places: Table, near: Near, variance: np.ndarray) -> Kriged:
        variance = variance / self.shape.unit**2
        return krige(parameters, self._wells, self._scaled, places, near.well, variance, near.fading)

    def _misfit(self, near: Near, variance: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        """The square of each well's departure from its neighbours, given their own `earlier` ones."""
        parameters = self.shape.parameters
        variance = variance + _outlier_share(parameters) * earlier
        value = self._krige(parameters, self._wells, near, variance[near.well]).value
        return ((value - self._scaled) * self.shape.unit) ** 2

    def _learn(self, around: Neighbourhoods) -> None:
        """Maximise the likelihood of wells left out one at a time.

        A well that disagrees with its neighbours counts for less. That is judged without the group of the
        well left out, which would otherwise favour the neighbours that agree with it.
        """
        shape, doubt = self.shape, self.variance / self.shape.unit**2
        # The wells that are best known say most about the variogram.
        trial = np.argsort(doubt + np.random.default_rng(around.seed).uniform(0, 0.1, len(doubt)))[
            :TRIAL_WELLS
        ]
        places, near = Table(*(part[trial] for part in self._wells)), around.others.take(trial)
        variance, truth, doubt = self.variance[near.well], self._scaled[trial], doubt[trial]

        def cost(parameters: np.ndarray, misfit: np.ndarray) -> float:
            value, scale, _ = self._krige(
                parameters, places, near, variance + _outlier_share(parameters) * misfit
            )
            misses = -log_density(value - truth, np.sqrt(scale**2 + doubt)).sum()
            return (misses + parameters @ parameters / (2 * PRIOR_SD**2)) / len(trial)

        misfits = np.zeros((GROUPS, len(self.value)))
        for number, steps in enumerate(STEPS):
            for group, outside in enumerate(around.outside_groups if number else []):
                misfits[group] = self._misfit(outside, self.variance, misfits[group])
            shape.parameters = minimize(
                cost,
                shape.parameters,
                misfits[around.group[trial, None], near.well],
                method="L-BFGS-B",
                bounds=[(-PARAMETER_LIMIT, PARAMETER_LIMIT)] * len(shape.parameters),
                options={"maxiter": steps, "ftol": 1e-4, "eps": 1e-5},
            ).x


def log_density(error: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Of Student's t, less a constant."""
    return -np.log(scale) - (FREEDOM + 1) / 2 * np.log1p((error / scale) ** 2 / FREEDOM)


def _outlier_share(parameters: np.ndarray) -> float:
    return 0.1 * np.exp(parameters[OUTLIERS])


def _position_km(points: np.ndarray) -> np.ndarray:
    return EARTH_RADIUS_KM * unit_vectors(points)


def _usual(differences: np.ndarray, least: float) -> float:
    """The median size or, where most are zero, a share of the mean."""
    return float(max(np.median(np.abs(differences)), 0.1 * np.abs(differences).mean(), least))
