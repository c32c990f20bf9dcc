"""How many past weeks carry information of their own."""

import numpy as np
from scipy.linalg import solve_toeplitz

MAX_LAGS = 8


def partial_autocorrelation(series: np.ndarray, lags: int) -> np.ndarray:
    """At lags 1 to `lags`, by the Yule-Walker equations."""
    anomaly = series - series.mean()
    covariance = np.array([anomaly[lag:] @ anomaly[: len(anomaly) - lag] for lag in range(lags + 1)])
    return np.array([solve_toeplitz(covariance[:k], covariance[1 : k + 1])[-1] for k in range(1, lags + 1)])


def consensus_lags(filled_m: np.ndarray) -> int:
    """The wells' commonest number of leading partial autocorrelations significant at 5%; at least two."""
    orders = [2]
    for column in filled_m.T:
        series = column[np.isfinite(column)]
        if len(series) > 3 * MAX_LAGS and np.ptp(series) > 0:
            significant = np.abs(partial_autocorrelation(series, MAX_LAGS)) > 1.96 / np.sqrt(len(series))
            orders.append(max(int(significant.cumprod().sum()), 2))
    return int(np.bincount(orders).argmax())
