"""How well each interpolation estimates wells that it has not seen."""

import numpy as np
import pandas as pd

from phreatic.arrays import mean_over_time
from phreatic.evaluation.scores import nse, skill
from phreatic.evaluation.splits import spatial_folds
from phreatic.interpolation.choices import VariogramModel
from phreatic.interpolation.methods import interpolate
from phreatic.reconstruct.paper.maps import mappable_anomalies

FOLDS = 5
BLOCKS = 50
BASELINE = "regional_mean"


def hidden_well_estimates(
    methods: list[str],
    level_m: np.ndarray,
    points: np.ndarray,
    fold: np.ndarray,
    model: VariogramModel = "spherical",
) -> dict[str, np.ndarray]:
    """Anomalies (time, well) by each method; datums and variogram come from the other folds alone."""
    estimates = {name: np.full(level_m.shape, np.nan) for name in [*methods, BASELINE]}
    for hidden in (fold == number for number in np.unique(fold)):
        anomaly_m = mappable_anomalies(level_m[:, ~hidden], points[~hidden])
        estimates[BASELINE][:, hidden] = mean_over_time(anomaly_m.T)[:, None]
        for method in methods:
            estimate, _ = interpolate(method, anomaly_m, points[~hidden], points[hidden], False, model=model)
            estimates[method][:, hidden] = estimate
    return estimates


def cross_validate(
    methods: list[str],
    level_m: np.ndarray,
    points: np.ndarray,
    seed: int,
    model: VariogramModel = "spherical",
) -> pd.DataFrame:
    """A row per method and one for the regional mean, over which `skill` is measured."""
    estimates = hidden_well_estimates(
        methods, level_m, points, spatial_folds(points, FOLDS, BLOCKS, seed), model
    )
    scored = np.isfinite(level_m + sum(estimates.values()))
    scored &= scored.sum(axis=0) > 1

    def centred(values: np.ndarray) -> np.ndarray:
        # No method can know a hidden well's datum, so only its changes are scored.
        values = np.where(scored, values, np.nan)
        return values - mean_over_time(values)

    observed_m, baseline_m = centred(level_m), centred(estimates[BASELINE])
    rows = []
    for method, estimate in estimates.items():
        estimate_m = centred(estimate)
        error_m = pd.Series((estimate_m - observed_m)[scored])
        gain = pd.Series(skill(estimate_m, observed_m, baseline_m)).median()
        rows.append(
            {
                "interpolation": method,
                "wells": scored.any(axis=0).sum(),
                "readings": scored.sum(),
                "rmse_m": (error_m**2).mean() ** 0.5,
                "mae_m": error_m.abs().mean(),
                "median_nse": pd.Series(nse(estimate_m, observed_m)).median(),
                "skill": gain,
            }
        )
    return pd.DataFrame(rows)
