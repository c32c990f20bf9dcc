"""Folds that hide wells in spatial blocks."""

import numpy as np

from phreatic.interpolation.distance import nearest


def spatial_folds(points: np.ndarray, folds: int, blocks: int, seed: int) -> np.ndarray:
    """Each well's fold. Whole blocks of neighbours go together, so that no twin gives a well away."""
    spots = np.unique(points, axis=0)
    centres = np.random.default_rng(seed).permutation(spots)[:blocks]
    return nearest(points, centres, 1)[1][:, 0] % folds
