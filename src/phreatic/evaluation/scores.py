"""Scores of estimates against observations. Time is the first axis; NaN on either side is left out."""

import numpy as np

from phreatic.arrays import mean_over_time, ratio


def rmse(estimate: np.ndarray, observed: np.ndarray) -> np.ndarray:
    return np.sqrt(mean_over_time((estimate - observed) ** 2))


def mae(estimate: np.ndarray, observed: np.ndarray) -> np.ndarray:
    return mean_over_time(np.abs(estimate - observed))


def skill(estimate: np.ndarray, observed: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """1 - MSE / the baseline's MSE, over the times that all three have."""
    observed = np.where(np.isfinite(estimate + baseline), observed, np.nan)
    return 1 - ratio(rmse(estimate, observed), rmse(baseline, observed)) ** 2


def nse(estimate: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Nash-Sutcliffe efficiency, which both papers call R²: skill over the observations' own mean."""
    return skill(estimate, observed, mean_over_time(np.where(np.isfinite(estimate), observed, np.nan)))


def coverage(lower: np.ndarray, upper: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Share of the observations that lie inside their interval."""
    inside = (lower <= observed) & (observed <= upper)
    return mean_over_time(np.where(np.isfinite(lower + upper + observed), inside, np.nan))
