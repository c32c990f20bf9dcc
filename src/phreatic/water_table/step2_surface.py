"""Step 2: the shape of the water table at one time.

Under a plain, the head is smooth whatever the ground does. In a valley, the water follows the ground, and
its depth is the steadier quantity. So both are kriged, each with the ground as a guide, and at each place
the one counts for more that is surer there and has predicted the wells nearby better.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from phreatic.evaluation.distribution import BOUNDS, STANDARD_DEVIATIONS
from phreatic.files.stored import Stored
from phreatic.water_table.field import FREEDOM, Field, Near, Neighbourhoods, log_density
from phreatic.water_table.land import Spots

MIN_GROUNDED = 3
SCALES = stdtrit(FREEDOM, BOUNDS)[:, None]
DEEPEST = 9.0  # of asinh(depth): 4 km
# A well's say in the choice between views falls with its rank by distance, and one bad miss has a limit.
SAY, SAY_RANKS, NETWORK_SAY, WORST_MISS = 0.5, 6, 3, -3


@dataclass
class Surface(Stored):
    head: Field | None
    """Guided by the ground. None where the wells have no elevations, as is `depth`."""
    depth: Field | None
    """Of asinh(depth), which is like a logarithm but allows water above the ground."""
    plain: Field
    """Of the head from position alone, for places whose ground is unknown."""
    merit: np.ndarray
    """(view, well): the logarithm of how likely each of those three found a well, against the best."""

    @classmethod
    def fit(
        cls,
        around: Neighbourhoods,
        wells: Spots,
        head_m: np.ndarray,
        variance_m2: np.ndarray,
        like: Self | None,
    ) -> Self:
        """The variograms are learnt, or else those of the surface `like`."""
        depth_m, near = wells.ground_m - head_m, around.others
        plain = Field.fit(
            around, head_m, variance_m2, np.empty((len(head_m), 0)), like.plain if like else None
        )
        if (grounded := np.isfinite(depth_m)).sum() < MIN_GROUNDED:
            return cls(None, None, plain, np.zeros((3, len(head_m))))
        stretch = np.hypot(1, depth_m)
        of_head, of_depth = _guides(wells)
        head = Field.fit(around, head_m, variance_m2, of_head, like.head if like else None)
        depth = Field.fit(
            around, np.arcsinh(depth_m), variance_m2 / stretch**2, of_depth, like.depth if like else None
        )
        merit = []
        for field, metres in ((head, 1), (depth, stretch), (plain, 1)):
            value, scale, _ = field.at_wells(near)
            merit.append(
                log_density((value - field.value) * metres, np.sqrt((scale * metres) ** 2 + variance_m2))
            )
        return cls(head, depth, plain, np.where(grounded, merit - np.max(merit, axis=0), 0).clip(WORST_MISS))

    @property
    def follows_ground(self) -> bool:
        """Whether knowing the ground at least halves the error of a head."""
        of_head, of_depth, plain = self.merit.mean(axis=1)
        return bool(max(of_head, of_depth) - plain > np.log(2))

    def at(self, spots: Spots, near: Near, with_plain: bool) -> np.ndarray:
        """The lower bound, median and upper bound (3, spot) of the head.

        `with_plain` gives position alone a say at every spot, for networks where some wells lack a ground.
        """
        heads_m = np.empty((3, len(spots.points)))
        bare = np.isnan(spots.ground_m) | (self.head is None)
        if bare.any():
            heads_m[:, bare] = self._plain_m(spots.take(bare), near.take(bare))
        if bare.all() or self.head is None or self.depth is None:
            return heads_m
        if bare.any():
            spots, near = spots.take(~bare), near.take(~bare)
        of_head, of_depth = _guides(spots)
        head, depth = self.head.at(spots.places, near, of_head), self.depth.at(spots.places, near, of_depth)
        depth_m = np.sinh(depth.value.clip(-DEEPEST, DEEPEST) - SCALES * depth.scale.clip(max=DEEPEST))
        views_m = [head.value + SCALES * head.scale, spots.ground_m - depth_m]
        views_m += [self._plain_m(spots, near)] if with_plain else []
        heads_m[:, ~bare] = self._blend(np.stack(views_m), near)
        return heads_m

    def _plain_m(self, spots: Spots, near: Near) -> np.ndarray:
        value, scale, _ = self.plain.at(spots.places, near, np.empty((len(near.well), 0)))
        return value + SCALES * scale

    def _blend(self, views_m: np.ndarray, near: Near) -> np.ndarray:
        """From (view, 3, spot). Where the views disagree, the interval widens."""
        say = SAY * np.exp(-np.arange(near.well.shape[1]) / SAY_RANKS)
        merit = [one[near.well] @ say + NETWORK_SAY * one.mean() for one in self.merit[: len(views_m)]]
        weight = np.exp(merit) / (views_m[:, 2] - views_m[:, 0]) ** 2
        weight /= weight.sum(axis=0)
        lower_m, median_m, upper_m = np.einsum("vs,vqs->qs", weight, views_m)
        apart_m = STANDARD_DEVIATIONS * np.sqrt((weight * (views_m[:, 1] - median_m) ** 2).sum(axis=0))
        below_m, above_m = np.hypot(median_m - lower_m, apart_m), np.hypot(upper_m - median_m, apart_m)
        return np.stack([median_m - below_m, median_m, median_m + above_m])


def _guides(spots: Spots) -> tuple[np.ndarray, np.ndarray]:
    """The covariates (spot, covariate) of the head and of the depth."""
    ground_m = spots.ground_m[:, None]
    if np.isnan(spots.floor_m).all():
        return ground_m, ground_m
    floor_m = spots.floor_m[:, None]
    return np.hstack([ground_m, floor_m]), np.hstack([ground_m, np.arcsinh((ground_m - floor_m) / 5)])
