"""How wells move together: the spatial patterns of a network, in bands from the whole region to neighbours.

The patterns are the principal components, over the wells, of a correlation that falls with distance.
Each band has variances of its own, so the readings decide how far a movement is shared.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from phreatic.files.stored import Stored
from phreatic.interpolation.distance import EARTH_RADIUS_KM, unit_vectors
from phreatic.spacetime.places import Places

# The first pattern moves all wells alike. Whatever is finer than the last counts as a well's own.
BAND_EDGES = (0, 1, 5, 30, 200)
VALLEY_VARIANCE = 3.0
MAX_ANCHORS = 600
PLACES_AT_ONCE = 20_000


@dataclass
class Patterns(Stored):
    anchors: np.ndarray
    """(anchor, 2): the wells through which a pattern reaches any other place."""
    anchor_valley: np.ndarray
    range_km: float
    centre: np.ndarray
    projection: np.ndarray
    """(anchor, pattern)"""
    whitening: np.ndarray
    well_variance: float

    @classmethod
    def of(cls, wells: Places) -> Self:
        xyz_km = EARTH_RADIUS_KM * unit_vectors(wells.points)
        range_km = max(2 * float(np.sqrt(xyz_km.var(axis=0).sum())), 0.01)
        anchors = wells.take(_spread_out(xyz_km, wells.valley, range_km))
        size, axes = np.linalg.eigh(_covariance(anchors, anchors, range_km))
        whitening = axes[:, size > 1e-9] / np.sqrt(size[size > 1e-9])
        toward = _covariance(wells, anchors, range_km)
        features = (toward - toward.mean(axis=0)) @ whitening
        size, axes = (part[..., ::-1] for part in np.linalg.eigh(features.T @ features / len(features)))
        count = min(int((size > 1e-7).sum()), BAND_EDGES[-1] - 1)
        projection = whitening @ axes[:, :count]
        for first, stop in pairwise(BAND_EDGES[1:]):  # each band gets a mean variance of one
            projection[:, first - 1 : stop - 1] /= np.sqrt(size[:count][first - 1 : stop - 1].sum() or 1)
        return cls(*anchors, range_km, toward.mean(axis=0), projection, whitening, float(size.sum()))

    @property
    def bands(self) -> list[slice]:
        count = self.projection.shape[1] + 1
        return [slice(first, min(stop, count)) for first, stop in pairwise(BAND_EDGES) if first < count]

    def at(self, places: Places) -> tuple[np.ndarray, np.ndarray]:
        """Each place's part in each pattern, and the share of the bands' variance that no well reveals."""
        loadings = np.ones((len(places.points), self.projection.shape[1] + 1), "float32")
        unrevealed = np.empty(len(loadings))
        for start in range(0, len(loadings), PLACES_AT_ONCE):
            rows = slice(start, start + PLACES_AT_ONCE)
            toward = _covariance(places.take(rows), Places(self.anchors, self.anchor_valley), self.range_km)
            loadings[rows, 1:] = (toward - self.centre) @ self.projection
            unrevealed[rows] = 1 + VALLEY_VARIANCE - ((toward @ self.whitening) ** 2).sum(axis=1)
        return loadings, (unrevealed / max(self.well_variance, 1e-9)).clip(0, 1)


def _covariance(places: Places, others: Places, range_km: float) -> np.ndarray:
    """Crossing into another valley counts as crossing the whole network, and a valley moves as a whole."""
    apart = cdist(unit_vectors(places.points), unit_vectors(others.points)) * (EARTH_RADIUS_KM / range_km)
    crossing = places.valley[:, None] != others.valley
    return np.exp(-np.hypot(apart, crossing)) + VALLEY_VARIANCE * ~crossing


def _spread_out(xyz_km: np.ndarray, valley: np.ndarray, range_km: float) -> np.ndarray:
    """Wells at distinct spots, each the farthest from those chosen before it."""
    chosen, distance_km2 = [int(np.lexsort(xyz_km.T)[0])], np.full(len(xyz_km), np.inf)
    while len(chosen) < MAX_ANCHORS:
        offset_km, crossing = xyz_km - xyz_km[chosen[-1]], valley != valley[chosen[-1]]
        distance_km2 = np.minimum(
            distance_km2, np.einsum("wi,wi->w", offset_km, offset_km) + crossing * range_km**2
        )
        if distance_km2.max() < 1e-6:
            break
        chosen.append(int(distance_km2.argmax()))
    return np.array(chosen)
