"""Step 2: the shape of the water table at one time.

Under a plain, the head is smooth whatever the ground does. In a valley, the water follows the ground, and
its depth is the steadier quantity. So both are kriged, and at each place that view counts for more which is
surer there and has predicted the wells nearby better.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from phreatic.evaluation.distribution import BOUNDS, STANDARD_DEVIATIONS
from phreatic.files.stored import Stored
from phreatic.water_table.field import FREEDOM, Field, Near, Neighbourhoods, log_density
from phreatic.water_table.land import Spots

MIN_GROUNDED = 3
SCALES = stdtrit(FREEDOM, BOUNDS)[:, None]
DEEPEST = 9.0  # of asinh(depth): 4 km
FLOOR_UNIT_M = 5
# A well's say in the choice between views falls with its rank by distance, and one bad miss has a limit.
SAY, SAY_RANKS, NETWORK_SAY, WORST_MISS = 0.5, 6, 3, -3


class View(NamedTuple):
    of_depth: bool
    """Whether it kriges asinh(depth), which is like a logarithm but allows water above the ground."""
    guided: bool
    """Whether the ground's elevation is a covariate and, with terrain, the valley floor too."""

    def covariates(self, spots: Spots) -> np.ndarray:
        if not self.guided:
            return np.empty((len(spots.points), 0))
        if np.isnan(spots.floor_m).all():
            return spots.ground_m[:, None]
        above_floor = np.arcsinh((spots.ground_m - spots.floor_m) / FLOOR_UNIT_M)
        return np.column_stack([spots.ground_m, above_floor if self.of_depth else spots.floor_m])


VIEWS = View(False, False), View(False, True), View(True, True), View(True, False)
"""The first is the only one that needs no ground."""


@dataclass
class Surface(Stored):
    fields: list[Field]
    """One for each of `VIEWS`, or for the first alone where the wells have no elevations."""
    merit: np.ndarray
    """(view, well): the logarithm of how likely a view found a well, against the best view."""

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
        depth_m, fields, merit = wells.ground_m - head_m, [], []
        grounded = np.isfinite(depth_m)
        for number, view in enumerate(VIEWS if grounded.sum() >= MIN_GROUNDED else VIEWS[:1]):
            value, unit_m = (np.arcsinh(depth_m), np.hypot(1, depth_m)) if view.of_depth else (head_m, 1)
            learnt = like.fields[number] if like else None
            fields.append(Field.fit(around, value, variance_m2 / unit_m**2, view.covariates(wells), learnt))
            guess, scale, _ = fields[-1].at_wells(around.others)
            merit.append(log_density((guess - value) * unit_m, np.sqrt((scale * unit_m) ** 2 + variance_m2)))
        return cls(fields, np.where(grounded, merit - np.max(merit, axis=0), 0).clip(WORST_MISS))

    @property
    def follows_ground(self) -> bool:
        """Whether knowing the ground at least halves the error of a head."""
        merit = self.merit.mean(axis=1)
        return bool(merit.max() - merit[0] > np.log(2))

    def at(self, spots: Spots, near: Near, some_wells_bare: bool) -> np.ndarray:
        """The lower bound, median and upper bound (3, spot) of the head.

        Where the ground is known, the first view adds something only if some wells lack theirs.
        """
        heads_m = np.empty((3, len(spots.points)))
        bare = np.isnan(spots.ground_m) | (len(self.fields) == 1)
        for rows, views in ((bare, range(1)), (~bare, range(0 if some_wells_bare else 1, len(VIEWS)))):
            if rows.all():
                return self._blend(views, spots, near)
            if rows.any():
                heads_m[:, rows] = self._blend(views, spots.take(rows), near.take(rows))
        return heads_m

    def _blend(self, views: range, spots: Spots, near: Near) -> np.ndarray:
        """Where the views disagree, the interval widens."""
        say = SAY * np.exp(-np.arange(near.well.shape[1]) / SAY_RANKS)
        views_m, weights = np.empty((len(views), 3, len(near.well))), np.empty((len(views), len(near.well)))
        for row, number in enumerate(views):
            value, scale, _ = self.fields[number].at(spots.places, near, VIEWS[number].covariates(spots))
            views_m[row] = value + SCALES * scale
            if VIEWS[number].of_depth:
                value, scale = value.clip(-DEEPEST, DEEPEST), scale.clip(max=DEEPEST)
                views_m[row] = spots.ground_m - np.sinh(value - SCALES * scale)
            merit, width_m = self.merit[number], views_m[row, 2] - views_m[row, 0]
            weights[row] = np.exp(merit[near.well] @ say + NETWORK_SAY * merit.mean()) / width_m**2
        weights /= weights.sum(axis=0)
        lower_m, median_m, upper_m = np.einsum("vs,vqs->qs", weights, views_m)
        apart_m = STANDARD_DEVIATIONS * np.sqrt((weights * (views_m[:, 1] - median_m) ** 2).sum(axis=0))
        below_m, above_m = np.hypot(median_m - lower_m, apart_m), np.hypot(upper_m - median_m, apart_m)
        return np.stack([median_m - below_m, median_m, median_m + above_m])
