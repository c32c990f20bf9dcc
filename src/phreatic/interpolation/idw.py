"""Inverse distance weighting with the paper's power and number of neighbours."""

import numpy as np
from scipy.sparse import csr_array

from phreatic.arrays import rows_by_gaps
from phreatic.interpolation.distance import nearest

POWER = 2
NEIGHBOURS = 10


def inverse_distance(values: np.ndarray, points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Estimates (row, target) from the nearest wells that each row of `values` (row, well) has."""
    estimate = np.zeros((len(values), len(targets)))
    # One search for three times the wells needed covers most gaps. Targets left with too few search again.
    candidates = _candidates(points, targets, 3 * NEIGHBOURS)
    for rows, read in rows_by_gaps(np.isfinite(values)):
        weights, short = _weights(*candidates, read)
        estimate[rows] = (weights @ np.nan_to_num(values[rows]).T).T
        if short.any():
            weights, _ = _weights(*_candidates(points[read], targets[short], NEIGHBOURS), read[read])
            estimate[np.ix_(rows, short)] = (weights @ values[rows][:, read].T).T
    return estimate


def _candidates(points: np.ndarray, targets: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    distance_km, index = nearest(targets, points, count)
    return np.maximum(distance_km, 1e-6) ** -POWER, index


def _weights(closeness: np.ndarray, index: np.ndarray, read: np.ndarray) -> tuple[csr_array, np.ndarray]:
    """Weights (target, well) of the first read candidates, and the targets that have too few."""
    usable = read[index]
    rank = usable.cumsum(axis=1, dtype=np.int8)
    weight = closeness * (usable & (rank <= NEIGHBOURS))
    weight /= np.maximum(weight.sum(axis=1, keepdims=True), 1e-300)
    starts = np.arange(0, index.size + 1, index.shape[1])
    weights = csr_array((weight.ravel(), index.ravel(), starts), shape=(len(index), len(read)))
    return weights, rank[:, -1] < min(NEIGHBOURS, read.sum())
