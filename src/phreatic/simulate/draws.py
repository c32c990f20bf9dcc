"""Joint draws of daily errors, made one at a time, so that means, changes and trends have intervals."""

from collections.abc import Sequence

import numpy as np

from phreatic.evaluation.distribution import Draws
from phreatic.simulate.noise import DRIFT, WANDER_DAYS, Noise
from phreatic.simulate.step1_records import Record
from phreatic.simulate.step5_fill import smoother

DRAWS, PATTERNS = 48, 12


def shared_patterns(residuals: Sequence[Record]) -> np.ndarray:
    """(well, pattern): how the wells' monthly `residuals` go together. No row is longer than 1."""
    days = np.unique(np.concatenate([own.day for own in residuals]))
    monthly_m = np.full((len(days), len(residuals)), np.nan)
    for well, own in enumerate(residuals):
        monthly_m[np.searchsorted(days, own.day), well] = own.head_m
    read = np.isfinite(monthly_m)
    centred = np.where(read, monthly_m - np.nansum(monthly_m, axis=0) / np.maximum(read.sum(axis=0), 1), 0)
    _, size, wells = np.linalg.svd(centred / (np.linalg.norm(centred, axis=0) + 1e-9), full_matrices=False)
    return (size[:PATTERNS, None] * wells[:PATTERNS]).T


def correlated_normals(patterns: np.ndarray, shared: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One well's standard normal shocks, from its row of `patterns` and the `shared` ones (..., pattern)."""
    own = random.standard_normal(shared.shape[:-1])
    return shared @ patterns + np.sqrt(max(1 - patterns @ patterns, 0)) * own


def error_draws(
    day: np.ndarray,
    sd_m: np.ndarray,
    noises: Sequence[Noise],
    records: Sequence[Record],
    patterns: np.ndarray,
    given_readings: bool,
    seed: int,
) -> Draws:
    """Paths of each well's noise, sized to `sd_m` (day, well).

    They pass through zero at each reading if `given_readings`. Otherwise their drift does so at the last.
    """

    def make(number: int) -> np.ndarray:
        random = np.random.default_rng([seed, number])
        shared = random.standard_normal((len(WANDER_DAYS), len(day), patterns.shape[1]))
        errors_m = np.empty(sd_m.shape, "float32")
        for well, (noise, record) in enumerate(zip(noises, records, strict=True)):
            wanders_m = noise.paths_m(correlated_normals(patterns[well], shared, random))
            if given_readings:
                kalman, path_m = smoother(noise, record, day), wanders_m.sum(axis=0)
                path_m += np.sqrt(noise.reading_m2) * random.standard_normal(len(day))
                path_m -= kalman.smooth(path_m[:, None])[:, 0]
                variance_m2 = kalman.variance_m2() + noise.reading_m2
            else:
                last = np.clip(record.day[-1] - day[0], 0, len(day) - 1)
                path_m = wanders_m.sum(axis=0) - wanders_m[DRIFT, last]
                path_m += np.sqrt(noise.reading_m2) * random.standard_normal(len(day))
                variance_m2 = noise.variance_from_m2(day - day[last])
            errors_m[:, well] = path_m * sd_m[:, well] / np.sqrt(variance_m2)
        return errors_m

    return Draws(DRAWS, make)
