"""Weights that combine the models at each horizon."""

import numpy as np
from scipy.optimize import nnls

from phreatic.evaluation.scores import mean_over_time

# A few years cannot rank close rivals, so models within about this share of the best error split the weight.
EVENNESS = 0.05


def blend_weights(changes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Non-negative weights, shaped (model, horizon), that sum to one and minimise the squared error.

    `changes` is shaped (model, origin, well, horizon), and `targets` likewise without the models.
    Errors count against persistence's at the same well, as they do in the skill score.
    """
    weights = []
    for change, target in zip(np.moveaxis(changes, -1, 0), np.moveaxis(targets, -1, 0), strict=True):
        persistence = np.sqrt(mean_over_time(target**2)).clip(0.25)
        errors = ((change - target) / persistence)[:, np.isfinite(target)].astype(float)
        products = errors @ errors.T / errors.shape[1]
        products += (EVENNESS * products.diagonal().min() + 1e-9) * np.eye(len(errors))
        # The least w'Pw on the simplex is proportional to the least w'Pw - 2 sum(w) over w >= 0.
        root = np.linalg.cholesky(products)
        weight = nnls(root.T, np.linalg.solve(root, np.ones(len(errors))))[0]
        weights.append(weight / weight.sum())
    return np.stack(weights, axis=-1)


def combine(changes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.einsum("m...h,mh->...h", changes, weights)
