"""Step 3: weights that combine the models at each well and horizon, from their validation errors."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from phreatic.arrays import mean_over_time
from phreatic.files.stored import Stored
from phreatic.forecast.inputs.record import ForecastRecord
from phreatic.forecast.inputs.scaling import rows_of
from phreatic.forecast.models.base import ForecastModel

# A few years of errors cannot rank close rivals, so models whose errors lie within about this share of the
# best one's get similar weights. The share grows as the horizon cubed: at 12 weeks, even weights do as well
# as fitted ones.
EVENNESS = 0.001
# A well with a year of errors takes this share of its weights from them, and the rest from the network's.
OWN_SHARE = 0.3
MIN_ERRORS = 52
# In usual changes.
PULL_RANGE = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class ForecastBlend(Stored):
    wells: np.ndarray
    weights: np.ndarray
    """Shaped (well + 1, horizon, model). The last row is the whole network's, which new wells take."""

    def combine(self, wells: np.ndarray, changes: np.ndarray) -> np.ndarray:
        """`changes` has the models as its first axis, and `wells` and the horizons as its last."""
        return np.einsum("m...wh,whm->...wh", changes, self.weights[rows_of(self.wells, wells)])


def as_members(changes: np.ndarray, models: Iterable[ForecastModel]) -> np.ndarray:
    """The models' changes as the blend takes them. Persistence comes first.

    In a drought unlike any before, climatology is wrong by so much that even a small weight would spoil the
    blend. So it fades into the median of the fitted models as it strays from them.
    """
    fading = np.array([model.ignores_the_present for model in models])
    middle, members = np.median(changes[1:][~fading[1:]], axis=0), changes.copy()
    pull = changes[fading] - middle
    members[fading] = middle + pull * np.exp(-0.5 * (pull / PULL_RANGE) ** 2)
    return members


def fit_blend(record: ForecastRecord, changes: np.ndarray) -> tuple[ForecastBlend, np.ndarray]:
    """The blend and its hindcast, from the models' hindcasts shaped (model, origin, well, horizon).

    Each half of the validation weeks is blended by weights from the other half. Weights fitted on the
    same weeks would flatter their scores, and make the intervals too narrow.
    """
    targets, wells = record.validation_changes, record.panel.wells

    def fitted_on(origins: slice) -> ForecastBlend:
        return ForecastBlend(wells, blend_weights(changes[:, origins], targets[origins]))

    examples = np.isfinite(targets[..., -1]).sum(axis=1).cumsum()
    middle, stop = int(np.searchsorted(examples, examples[-1] / 2)), len(targets)
    blend = fitted_on(slice(stop))
    parts = [
        (fitted_on(slice(middle, stop)), changes[:, :middle]),
        (fitted_on(slice(middle)), changes[:, middle:stop]),
        (blend, changes[:, stop:]),
    ]
    return blend, np.concatenate([weights.combine(wells, part) for weights, part in parts])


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
    """`changes` is shaped (model, origin, well, horizon), and `targets` likewise without the models.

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
