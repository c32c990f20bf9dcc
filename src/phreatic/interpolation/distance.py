"""Great-circle distances. A set of points is an (n, 2) array of longitude and latitude in degrees."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

EARTH_RADIUS_KM = 6371.0088


def unit_vectors(points: np.ndarray) -> np.ndarray:
    lon, lat = np.radians(np.asarray(points, dtype=float)).T
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def _arc_km(chord: np.ndarray) -> np.ndarray:
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord / 2, 1))


def great_circle_km(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Distances shaped (points, others)."""
    return _arc_km(cdist(unit_vectors(points), unit_vectors(others)))


def nearest(points: np.ndarray, others: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances [km] and indices of each point's nearest `others`, shaped (points, at most `count`)."""
    ranks = np.arange(1, min(count, len(others)) + 1)
    chord, index = KDTree(unit_vectors(others)).query(unit_vectors(points), k=ranks)
    return _arc_km(chord), index
