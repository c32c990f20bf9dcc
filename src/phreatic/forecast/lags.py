"""How many past weeks carry information of their own."""

import numpy as np

MAX_LAGS = 8


def partial_autocorrelation(series: np.ndarray, lags: int) -> np.ndarray:
    """At lags 1 to `lags`, by the Yule-Walker equations."""
    from statsmodels.tsa.stattools import pacf  # slow to import, and only fitting needs it

    return pacf(series, lags, method="ldb")[1:]  # Levinson and Durbin's recursion is their quickest solution


def consensus_lags(filled_m: np.ndarray) -> int:
    """The wells' commonest number of leading partial autocorrelations significant at 5%; at least two."""
    orders = [2]
    for column in filled_m.T:
        series = column[np.isfinite(column)]
        if len(series) > 3 * MAX_LAGS and np.ptp(series) > 0:
            significant = np.abs(partial_autocorrelation(series, MAX_LAGS)) > 1.96 / np.sqrt(len(series))
            orders.append(max(int(significant.cumprod().sum()), 2))
    return int(np.bincount(orders).argmax())
