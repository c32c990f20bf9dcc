"""How wrong a reconstruction's long-term slope may be. Being smooth, the series cannot show that itself."""

import numpy as np
import xarray as xr

from phreatic.arrays import mean_over_time
from phreatic.evaluation.climatology import climatology
from phreatic.evaluation.slopes import least_squares_slopes
from phreatic.reconstruct.validation import IN_PIXELS


def slope_doubt(level_m: np.ndarray, storage_mm: np.ndarray, gain_error: float) -> np.ndarray:
    """Standard deviation [m/year] of each series' slope, from (time, series) on a continuous monthly axis.

    The response to the predictors is wrong by the share `gain_error`. And a few years of wells hardly
    show whether levels follow the trend of storage as they follow its swings: the truth is taken to
    lie anywhere between the model's slope and that one.
    """
    (level_rate, level_swing), (storage_rate, storage_swing) = map(_rate_and_swings, (level_m, storage_mm))
    gain = np.nansum(level_swing * storage_swing, axis=0) / np.maximum(
        np.nansum(storage_swing**2, axis=0), 1e-9
    )
    undecided = np.nan_to_num(gain * storage_rate - level_rate) / np.sqrt(3)
    return 12 * np.hypot(gain_error * level_rate, undecided)


def _rate_and_swings(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    month = np.arange(len(values))
    rate = least_squares_slopes(values, month)
    detrended = values - np.outer(month, rate)
    return rate, detrended - climatology(detrended)


def regional_errors(errors: xr.Dataset) -> tuple[float, float]:
    """The share of the error's size that all wells have in common, and the relative error of the response.

    The second says how wrong the rise and fall of the regional mean was in the hidden months, and so
    how wrong a trend that the model reads from its predictors may be.
    """
    one = errors.sel(test=IN_PIXELS)
    scaled = (one["error_m"] / one["size_m"]).values
    count = np.isfinite(scaled).sum(axis=1)
    common = np.nansum(count * mean_over_time(scaled.T) ** 2) / max(np.nansum(scaled**2), 1e-12)
    scored = one["error_m"].notnull()
    estimated, observed = (
        ((one[name] - one["climatology_m"]) / one["size_m"]).where(scored).mean("well").values[count > 0]
        for name in ("estimate_m", "observed_m")
    )
    signal = max(estimated @ estimated, 1e-12)
    gain = estimated @ observed / signal
    # Months are not independent: count two a year.
    independent = max(np.ptp(one["years"].values[count > 0]) * 2, 1)
    variance = (gain - 1) ** 2 + np.sum((observed - gain * estimated) ** 2) / signal / independent
    return float(np.sqrt(common)), float(min(np.sqrt(variance), 1))
