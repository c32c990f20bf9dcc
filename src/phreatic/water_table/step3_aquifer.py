"""Step 3: one aquifer's levels at any place and month.

    level = the surface of that decade + the change since then

The space-time model gives each well a level in every month, read or not. Their means over a decade or so
give a surface, in which a well counts by how well its level is known. The change at a place is a mean of the
wells' changes with weights that never vary, so a well that joins or leaves the network makes no step.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from phreatic.evaluation.distribution import STANDARD_DEVIATIONS
from phreatic.files.stored import Stored
from phreatic.interpolation.distance import nearest
from phreatic.spacetime.model import DRAWS, SpaceTimeModel, unit_draws
from phreatic.water_table.field import Field, Near, Neighbourhoods
from phreatic.water_table.land import Spots
from phreatic.water_table.step1_networks import MONTHS_BEYOND, WellNetwork, reach_of, spacing_km
from phreatic.water_table.step2_surface import Surface

EPOCH_MONTHS = 120
# The aquifer is taken to be confined where this many of the nearest wells have stood this far above ground.
FLOWING_WELLS, FLOWING_AMONG, FLOWING_M = 2, 8, 0.5
HIGHEST_ABOVE_WELLS_M = 50
CHANGE_REACHES = 2


class Levels(NamedTuple):
    quantiles_m: np.ndarray
    """(3, month, place): the lower bound, the median and the upper bound."""
    error_m: Callable[[np.ndarray, int], np.ndarray]
    """One draw of the errors (month, place), from the same draw at the wells and its number."""


@dataclass
class WellLevels(Stored):
    """What the space-time model says of the wells, in the months of the record and a year either side."""

    spacetime: SpaceTimeModel
    month: np.ndarray
    level_m: np.ndarray
    """(month, well), from the mean of each well's readings."""
    variance_m2: np.ndarray
    epoch_share: np.ndarray
    """(month, epoch): the weights that carry the epochs' surfaces to each month."""
    epoch_mean: np.ndarray
    """(epoch, month): the weights of each epoch's mean, which favour the months in which many were read."""
    epoch_variance_m2: np.ndarray
    """(epoch, well): of that mean."""
    since_variance_m2: np.ndarray
    """(month, well): of the change since the epoch."""

    @classmethod
    def fit(cls, network: WellNetwork, draws: int, seed: int) -> Self:
        count = np.isfinite(network.level_m).sum(axis=1)
        first, last = np.flatnonzero(count)[[0, -1]]
        read_m, places = network.level_m[first : last + 1], network.spots.places
        spacetime = SpaceTimeModel.fit(
            network.month[first : last + 1],
            read_m,
            places,
            None,
            draws,
            seed,
            None,
            network.level_of_ground_m,
        )
        month = np.arange(network.month[0] - MONTHS_BEYOND, network.month[-1] + MONTHS_BEYOND + 1)
        share, mean = _epochs(np.pad(count, MONTHS_BEYOND))
        parts = []
        for _, block_m in spacetime.at_wells(month):
            epoch_m = mean @ block_m[..., 1:]
            errors_m = block_m[..., 1:], epoch_m, block_m[..., 1:] - share @ epoch_m
            parts.append(
                [block_m[..., 0].copy(), *(np.einsum("wms,wms->wm", one, one) / draws for one in errors_m)]
            )
        level_m, variance_m2, *of_epochs = (np.concatenate(part).T for part in zip(*parts, strict=True))
        return cls(spacetime, month, level_m, variance_m2, share, mean, *of_epochs)

    def rows(self, month: np.ndarray) -> np.ndarray:
        return month - self.month[0]

    def errors(self, month: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Some wells at a time: draws (well, month, draw) of the errors of `level_m`."""
        return ((rows, block_m[..., 1:]) for rows, block_m in self.spacetime.at_wells(month))

    def at(self, month: np.ndarray, wells: np.ndarray) -> Levels:
        """Each well's level on its own datum."""
        rows = self.rows(month)
        median_m = self.level_m[rows][:, wells] + self.spacetime.mean_m[wells]
        reach_m = STANDARD_DEVIATIONS * np.sqrt(self.variance_m2[rows][:, wells])
        return Levels(
            np.stack([median_m - reach_m, median_m, median_m + reach_m]),
            lambda at_wells_m, _: at_wells_m[wells].T,
        )


@dataclass
class Aquifer(Stored):
    network: WellNetwork
    wells: WellLevels
    surfaces: list[Surface]
    """One for each epoch. Empty where there are too few wells for a map."""
    change: Field | None
    """Of a typical change. Its weights carry every change from the wells to other places."""
    may_flow: np.ndarray
    """Whether each well has stood above the ground."""
    confined: bool | None
    max_distance_km: float | None
    seed: int

    @classmethod
    def fit(
        cls,
        network: WellNetwork,
        confined: bool | None = None,
        max_distance_km: float | None = None,
        draws: int = DRAWS,
        seed: int = 0,
    ) -> Self:
        wells = WellLevels.fit(network, draws, seed)
        may_flow = (network.level_m - network.level_of_ground_m > FLOWING_M).any(axis=0)
        aquifer = cls(network, wells, [], None, may_flow, confined, max_distance_km, seed)
        if not network.can_be_mapped:
            return aquifer
        around, spots = aquifer._around, aquifer._as_mapped(network.spots)
        epoch_m = wells.epoch_mean @ wells.level_m + wells.spacetime.mean_m + network.offset_m
        surest = int(np.log(wells.epoch_variance_m2 + 0.01).mean(axis=1).argmin())
        learnt = Surface.fit(around, spots, epoch_m[surest], wells.epoch_variance_m2[surest], None)
        aquifer.surfaces = [
            learnt if epoch == surest else Surface.fit(around, spots, head_m, variance_m2, learnt)
            for epoch, (head_m, variance_m2) in enumerate(zip(epoch_m, wells.epoch_variance_m2, strict=True))
        ]
        aquifer.change = Field.fit(around, *_typical_change(wells), np.empty((len(network.points), 0)))
        return aquifer

    def at(self, spots: Spots, month: np.ndarray) -> Levels:
        """At new wells: heads or, where the network maps depths, minus the depths."""
        spots, near, rows = self._as_mapped(spots), self._around.near(spots.points), self.wells.rows(month)
        share, some_bare = (
            self.wells.epoch_share[rows],
            np.isnan(self._as_mapped(self.network.spots).ground_m).any(),
        )
        used = np.flatnonzero(share.any(axis=0))
        surfaces_m = np.stack([self.surfaces[epoch].at(spots, near, some_bare) for epoch in used], axis=1)
        lower_m, median_m, upper_m = share[:, used] @ surfaces_m
        below_m, above_m = median_m - lower_m, upper_m - median_m

        weights, scale = self._change_weights(spots, near)
        chance = abs(weights) / abs(weights).sum(axis=1)[:, None]
        median_m += (weights @ self._since_epoch(self.wells.level_m, rows).T).T
        variance_m2 = chance @ self.wells.since_variance_m2[rows].T
        variance_m2 += scale[:, None] ** 2 * (chance @ self._since_epoch(self._misses, rows).T ** 2)
        below_m, above_m = (
            np.sqrt(side**2 + STANDARD_DEVIATIONS**2 * variance_m2.T) for side in (below_m, above_m)
        )
        heads_m = np.minimum([median_m - below_m, median_m, median_m + above_m], self._ceiling_m(spots, near))
        surface_sd_m = (surfaces_m[2] - surfaces_m[0]).mean(axis=0) / (2 * STANDARD_DEVIATIONS)

        def error_m(at_wells_m: np.ndarray, number: int) -> np.ndarray:
            """Places that lean on the same wells err together."""
            of_surface, of_change = self._signs[..., number]
            at_wells = np.column_stack([of_surface, self._misses[rows].T * of_change[:, None]])
            drawn = (chance.sqrt() @ at_wells).T
            return surface_sd_m * drawn[0] + scale * drawn[1:] + (weights @ at_wells_m).T

        return Levels(heads_m, error_m)

    def means(self, shares: np.ndarray, month: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The level (month, mean) that `shares` (mean, well) give, on no datum, and draws of its error.

        How far each well's change misses its neighbours' shows how well the wells stand for the land between.
        """
        rows = self.wells.rows(month)
        misses_m = self._misses[rows] * self._loo.scale
        errors_m = np.stack([misses_m @ (share[:, None] * self._signs[1]) for share in shares])
        for wells, block_m in self.wells.errors(month):
            errors_m += np.tensordot(shares[:, wells], block_m, 1)
        return self.wells.level_m[rows] @ shares.T, errors_m.T

    def shares(self, spots: Spots, weights: np.ndarray) -> np.ndarray:
        """Each well's part (sum, well) in sums of the change over `spots`, with `weights` (sum, spot)."""
        return weights @ self._change_weights(spots, self._around.near(spots.points))[0]

    def distance_km(self, points: np.ndarray) -> np.ndarray:
        return nearest(points, self.network.points[np.isfinite(self.network.offset_m)], 1)[0][:, 0]

    @property
    def follows_ground(self) -> bool:
        return self.network.maps_head and any(surface.follows_ground for surface in self.surfaces)

    @property
    def reach_km(self) -> float:
        return self.max_distance_km or reach_of(self.network.points)

    @property
    def bare_reach_km(self) -> float:
        """Where the head follows the ground and the ground is unknown, a map keeps close to the wells."""
        if self.follows_ground and not self.max_distance_km:
            return spacing_km(self.network.points, 0.5) / 2
        return self.reach_km

    def informs(self, spots: Spots, of_change: bool = False) -> np.ndarray:
        """Whether wells of the same valley lie near enough, and not far below the spot.

        A change in level needs no ground, and is shared over a longer distance than the level itself.
        """
        network, informed = self.network, np.zeros(len(spots.points), bool)
        reach_km = np.where(np.isnan(spots.ground_m), self.bare_reach_km, self.reach_km)
        if of_change:
            reach_km[:] = self.max_distance_km or CHANGE_REACHES * self.reach_km
        mapped = np.isfinite(network.offset_m)
        for valley in np.unique(network.valley[mapped]) if self.surfaces else []:
            here = np.flatnonzero(spots.valley == valley)
            distance_km = nearest(spots.points[here], network.points[mapped & (network.valley == valley)], 1)[
                0
            ]
            informed[here] = distance_km[:, 0] <= reach_km[here]
        if network.maps_head and (high := np.flatnonzero(informed & np.isfinite(spots.ground_m))).size:
            around_m = network.ground_m[np.column_stack([np.arange(len(mapped)), self._around.others.well])]
            highest_m, lowest_m = np.fmax.reduce(around_m, axis=1), np.fmin.reduce(around_m, axis=1)
            limit_m = highest_m + np.maximum(highest_m - lowest_m, HIGHEST_ABOVE_WELLS_M)
            informed[high] = ~(
                spots.ground_m[high] > limit_m[nearest(spots.points[high], network.points, 1)[1][:, 0]]
            )
        return informed

    @cached_property
    def _around(self) -> Neighbourhoods:
        return Neighbourhoods(self.network.spots.places, self.seed)

    @cached_property
    def _loo(self) -> "_Change":
        """Each well's change from its neighbours'."""
        return self._change_weights(self.network.spots, self._around.others)

    @cached_property
    def _misses(self) -> np.ndarray:
        """(month, well): how far each well's change departs from that, against the error expected."""
        misses = (self.wells.level_m - (self._loo.weights @ self.wells.level_m.T).T) / self._loo.scale
        return (misses - self.wells.epoch_mean.mean(axis=0) @ misses).astype("float32")

    @cached_property
    def _signs(self) -> np.ndarray:
        shape = 2, len(self.network.points), self.wells.spacetime.draws
        return unit_draws(np.random.default_rng([self.seed, 5]), shape)

    def _change_weights(self, spots: Spots, near: Near) -> "_Change":
        assert self.change
        _, scale, weights = self.change.at(spots.places, near, np.empty((len(near.well), 0)))
        starts, shape = (
            np.arange(len(weights) + 1) * weights.shape[1],
            (len(weights), len(self.network.points)),
        )
        return _Change(
            csr_array((weights.ravel().astype("float32"), near.well.ravel().astype("int32"), starts), shape),
            scale,
        )

    def _since_epoch(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return values[rows] - self.wells.epoch_share[rows] @ (self.wells.epoch_mean @ values)

    def _as_mapped(self, spots: Spots) -> Spots:
        """A map of depths is one of heads under flat ground at zero."""
        if self.network.maps_head:
            return spots
        return spots._replace(
            ground_m=np.zeros(len(spots.points)), floor_m=np.full(len(spots.points), np.nan)
        )

    def _ceiling_m(self, spots: Spots, near: Near) -> np.ndarray:
        flowing = self.may_flow[near.well[:, :FLOWING_AMONG]].sum(axis=1) >= FLOWING_WELLS
        confined = flowing if self.confined is None else self.confined
        return np.where(confined | np.isnan(spots.ground_m), np.inf, spots.ground_m)


class _Change(NamedTuple):
    weights: csr_array
    """(place, well)"""
    scale: np.ndarray


def _epochs(count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`epoch_share` and `epoch_mean`, from the number of wells read in each month."""
    first, last = np.flatnonzero(count)[[0, -1]]
    epochs = max(round((last - first) / EPOCH_MONTHS), 1)
    middles = first + (np.arange(epochs) + 0.5) * (last - first) / epochs
    share = np.column_stack([np.interp(np.arange(len(count)), middles, one) for one in np.eye(epochs)])
    mean = share.T * (count + 1e-6)
    return share.astype("float32"), (mean / mean.sum(axis=1, keepdims=True)).astype("float32")


def _typical_change(wells: WellLevels) -> tuple[np.ndarray, np.ndarray]:
    """A change at each well that is as smooth or as rough as that of an average month, and its variance.

    It is the sum of the levels' principal components. Each variance is set to the network's usual spread, or
    quiet wells would seem the best known, and every fall would come out too small.
    """
    weight = wells.epoch_mean.mean(axis=0)
    level_m = np.sqrt(weight)[:, None] * (wells.level_m - weight @ wells.level_m)
    spread_m2 = wells.spacetime.variances.spread_m**2
    variance_m2 = weight @ wells.variance_m2 * spread_m2.mean() / spread_m2
    return np.linalg.eigh(level_m @ level_m.T)[1].sum(axis=1) @ level_m, variance_m2
