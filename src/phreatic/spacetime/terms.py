"""The ways in which a level moves in time, and how large each is expected to be before any reading is seen.

Each term has a variance in each scope: the whole region, each band of neighbours, wells of like depth, and a
well's own.
Variances are in units of a well's spread, squared.
"""

from typing import NamedTuple

import numpy as np

NOISE, QUICK_WANDER, SLOW_WANDER, DATUM, DRIFT, SEASON = range(6)
HARMONICS = 3
RESPONSE = SEASON + HARMONICS
"""The first driver's term. The others' follow it."""

WANDERS = [QUICK_WANDER, SLOW_WANDER]
WANDER_MONTHS = np.array([5.0, 150.0])
"""The e-folding time of each wander."""

# A drift's rate is steady for years, but not for ever. It is a constant plus swings of these periods,
# which hold these shares of its variance.
DRIFT_SWINGS = {100: 0.3, 45: 0.2}
DECADE_MONTHS = 120


class Expected(NamedTuple):
    variances: tuple[float, float, float, float, float]
    """In the region, in three bands of ever closer neighbours, and at one well."""
    with_memory: float
    """Aquifers with a long memory drift more and follow the season less. This is how much more."""


EXPECTED = {
    NOISE: Expected((0.01, 0.01, 0.01, 0.01, 0.25), -0.3),
    QUICK_WANDER: Expected((0.07, 0.07, 0.07, 0.07, 0.26), -1),
    SLOW_WANDER: Expected((0.35, 0.35, 0.35, 0.35, 1.4), 0.3),
    DATUM: Expected((1e-6, 1e-6, 1e-6, 1e-6, 100), 0),
    DRIFT: Expected((1.0, 0.26, 0.26, 0.26, 0.45), 2),
    SEASON: Expected((0.4, 0.1, 0.05, 0.05, 0.1), -1),
    SEASON + 1: Expected((0.05, 0.012, 0.006, 0.006, 0.012), -1),
    SEASON + 2: Expected((0.015, 0.004, 0.002, 0.002, 0.004), -1),
    RESPONSE: Expected((0.1, 0.03, 0.02, 0.02, 0.04), -2),
}
CALENDAR = {
    "datum": DATUM,
    "drift": DRIFT,
    **{f"drift_{wave}_{years}_years": DRIFT for years in DRIFT_SWINGS for wave in ("sin", "cos")},
    **{f"{wave}_{number + 1}": SEASON + number for number in range(HARMONICS) for wave in ("sin", "cos")},
}
"""The regressors that follow from the date alone, and the term of each."""


def expected_variances(bands: int, drivers: int) -> np.ndarray:
    """(scope, term), for the spatial bands, wells of like depth, and one well.

    The drivers share one response.
    """
    table = np.array([EXPECTED[min(term, RESPONSE)].variances for term in range(RESPONSE + drivers)]).T
    table[:, RESPONSE:] /= max(drivers, 1)
    return table[[*range(bands), -2, -1]]


def calendar_regressors(month: np.ndarray, middle: float) -> np.ndarray:
    """(month, regressor) in the order of `CALENDAR`. The drift is zero in the month `middle`."""
    decades = (month - middle) / DECADE_MONTHS
    columns = [np.ones(len(month)), np.sqrt(1 - sum(DRIFT_SWINGS.values())) * decades]
    for years, share in DRIFT_SWINGS.items():
        turn = 2 * np.pi * 10 / years
        columns += [
            np.sqrt(share) / turn * wave for wave in (np.sin(turn * decades), np.cos(turn * decades) - 1)
        ]
    angles = (2 * np.pi * number * month / 12 for number in range(1, HARMONICS + 1))
    columns += [wave(angle) for angle in angles for wave in (np.sin, np.cos)]
    return np.column_stack(columns).astype("float32")


def correlations(month: np.ndarray, other: np.ndarray) -> np.ndarray:
    """(term, month, other month), for the noise and the wanders."""
    apart = np.abs(month[:, None] - other)
    return np.concatenate([[apart == 0], np.exp(-apart / WANDER_MONTHS[:, None, None])])


def covariance(variances: np.ndarray, month: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of one scope's noise and wanders together."""
    return np.tensordot(variances[:DATUM], correlations(month, other), 1)
