"""Estimates for the months that a record lacks. Series are (month, ...) arrays on a full calendar."""

import numpy as np

from phreatic.arrays import rows_by_gaps

# The residual from trend and seasons: its memory, and the share of it that is one month's noise.
MEMORY_MONTHS = 12
NOISE_SHARE = 0.1
# Fewer months cannot tell seasons from the residual.
MONTHS_FOR_SEASONS = 24


def fill_gaps(
    series: np.ndarray, method: str, regressor: np.ndarray | None = None, longest: int | None = None
) -> np.ndarray:
    """Fill the NaN between each series' first and last value, in gaps of up to `longest` months.

    `cubic_spline` and `linear` join the observed values. `seasonal_spline` fits a trend, annual and
    half-annual cycles, the anomalies of `regressor` (shaped like `series`) and a smooth residual, all at
    once by generalised least squares. Observed values never change.
    """
    filled = series.reshape(len(series), -1).copy()
    anomalies = None
    if regressor is not None and method == "seasonal_spline":
        anomalies = _anomalies(regressor.reshape(filled.shape))
    for seen, pixels in _patterns(filled):
        gaps = _gaps(seen, longest)
        if not gaps.size:
            continue
        observed = filled[np.ix_(seen, pixels)].astype(float)
        if method == "seasonal_spline":
            weights, precision = _seasonal_weights(seen, gaps)
        else:
            weights = _spline_weights(seen, gaps, degree=3 if method == "cubic_spline" else 1)
        estimate = weights @ observed
        if anomalies is not None:
            known = anomalies[np.ix_(seen, pixels)]
            surprise = anomalies[np.ix_(gaps, pixels)] - weights @ known
            estimate += _slope(observed, known, precision) * surprise
        filled[np.ix_(gaps, pixels)] = estimate
    return filled.reshape(series.shape)


def _patterns(series: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The observed months and the pixels of each pattern of gaps; such pixels share their weights."""
    groups = rows_by_gaps(np.isfinite(series).T)
    return [(np.flatnonzero(known), pixels) for pixels, known in groups if known.any()]


def _gaps(seen: np.ndarray, longest: int | None) -> np.ndarray:
    gaps = np.setdiff1d(np.arange(seen[0], seen[-1]), seen)
    length = np.diff(seen)[np.searchsorted(seen, gaps) - 1] - 1
    return gaps if longest is None else gaps[length <= longest]


def _spline_weights(seen: np.ndarray, gaps: np.ndarray, degree: int) -> np.ndarray:
    from scipy.interpolate import make_interp_spline  # slow to import, and the default does without

    return make_interp_spline(seen, np.eye(seen.size), k=min(degree, seen.size - 1))(gaps)


def _trend_and_seasons(months: np.ndarray, seen: np.ndarray) -> np.ndarray:
    terms = [np.ones(months.size), (months - seen.mean()) / 120]
    for cycles in (1, 2) if seen.size >= MONTHS_FOR_SEASONS else ():
        terms += [np.sin(np.pi * cycles * months / 6), np.cos(np.pi * cycles * months / 6)]
    return np.column_stack(terms)


def _seasonal_weights(seen: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Universal kriging in time: each gap's weights on the observed months, and those months' precision."""

    def covariance(months: np.ndarray) -> np.ndarray:
        return (1 - NOISE_SHARE) * np.exp(-np.abs(months[:, None] - seen) / MEMORY_MONTHS)

    terms = _trend_and_seasons(seen, seen)
    system = np.block(
        [
            [covariance(seen) + NOISE_SHARE * np.eye(seen.size), terms],
            # The small ridge keeps a season that was never observed from making the system singular.
            [terms.T, -1e-6 * np.eye(terms.shape[1])],
        ]
    )
    inverse = np.linalg.inv(system)[:, : seen.size]
    return np.hstack([covariance(gaps), _trend_and_seasons(gaps, seen)]) @ inverse, inverse[: seen.size]


def _anomalies(regressor: np.ndarray) -> np.ndarray:
    """Departures from the regressor's own trend and seasons; zero, their expectation, where it is missing."""
    anomalies = np.zeros(regressor.shape)
    for seen, pixels in _patterns(regressor):
        if seen.size >= MONTHS_FOR_SEASONS:
            terms, values = _trend_and_seasons(seen, seen), regressor[np.ix_(seen, pixels)]
            anomalies[np.ix_(seen, pixels)] = values - terms @ (np.linalg.pinv(terms) @ values)
    return anomalies


def _slope(observed: np.ndarray, known: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Each pixel's response to its regressor. Adding 1 mm² leaves a flat regressor without effect."""
    weighted = precision @ known
    return (weighted * observed).sum(axis=0) / ((weighted * known).sum(axis=0) + 1)
