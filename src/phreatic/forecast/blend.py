"""Weights that combine the models at each well and horizon."""

import numpy as np
from scipy.optimize import nnls

from phreatic.arrays import mean_over_time
from phreatic.forecast.forecaster import Weights, rows_of

# A few years cannot rank close rivals, so models within about this share of the best error split the
# weight. It grows with the horizon cubed: by 12 weeks, even weights did as well as fitted ones.
EVENNESS = 0.001
# The say that a well's own errors have, once they span a year.
OWN_SHARE = 0.3
MIN_ERRORS = 52
# In usual changes.
PULL_RANGE = 1.0


def restrain(changes: np.ndarray, models: np.ndarray) -> np.ndarray:
    """Fade climatology and the autoregression into the models' median as they stray from it.

    Both pull without bound toward the heads of the past, which a depleting well has left for good.
    """
    middle = np.median(changes[~np.isin(models, ["persistence", "climatology"])], axis=0)
    held, pulling = changes.copy(), np.isin(models, ["climatology", "autoregression"])
    pull = changes[pulling] - middle
    held[pulling] = middle + pull * np.exp(-0.5 * (pull / PULL_RANGE) ** 2)
    return held


def simplex_weights(errors: np.ndarray, evenness: float) -> np.ndarray:
    """Non-negative weights that sum to one and minimise the squared blend of `errors` (model, example).

    They are drawn toward even shares for all models but the first, persistence, which must earn its own.
    """
    products = errors @ errors.T / max(errors.shape[1], 1)
    # As the weights sum to one, their distance from those shares is a quadratic form, plus a constant.
    distance = np.eye(len(errors))
    distance[0] += 1 / (len(errors) - 1)
    distance[:, 0] += 1 / (len(errors) - 1)
    products += (evenness * products.diagonal().min() + 1e-9) * distance
    # The least w'Pw on the simplex is proportional to the least w'Pw - 2 sum(w) over w >= 0.
    root = np.linalg.cholesky(products)
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(errors))))[0]
    return weights / weights.sum()


def blend_weights(changes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Shaped (well + 1, horizon, model); the last row is the whole network's, which new wells take.

    `changes` is shaped (model, origin, well, horizon), and `targets` likewise without the models.
    Errors count against persistence's at the same well, as they do in the skill score.
    """
    models, _, wells, horizons = changes.shape
    weights = np.empty((wells + 1, horizons, models))
    for index in range(horizons):
        target, evenness = targets[..., index].astype(float), EVENNESS * (index + 1) ** 3
        errors = (changes[..., index] - target) / np.sqrt(mean_over_time(target**2)).clip(0.25)
        known = np.isfinite(target)
        weights[:, index] = simplex_weights(errors[:, known], evenness)
        for well in np.flatnonzero(known.sum(axis=0) >= MIN_ERRORS):
            own = simplex_weights(errors[:, known[:, well], well], evenness)
            weights[well, index] += OWN_SHARE * (own - weights[well, index])
    return weights


def combine(blend: Weights, wells: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """`changes` has the models as its first axis, and `wells` and the horizons as its last."""
    return np.einsum("m...wh,whm->...wh", changes, blend["weights"][rows_of(blend, wells)])
