"""Arithmetic on series with gaps, which NaN marks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """NaN, without a warning, where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def mean_over_time(values: np.ndarray) -> np.ndarray:
    """Mean of the finite values along the first axis; NaN where there are none."""
    return ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def month_numbers(time: ArrayLike) -> np.ndarray:
    """Months since January 1970, so that differences count months whatever lies between."""
    return np.asarray(time).astype("datetime64[M]").astype(int)


def day_numbers(dates: Any) -> np.ndarray:
    """Days since 1970, of dates or of their text. A month counts as its first day."""
    if getattr(dates, "dtype", None) == "str":
        codes, distinct = dates.factorize()
        return day_numbers(np.array(distinct.tolist(), "M8[D]"))[codes]
    return np.asarray(dates).astype("M8[D]").astype(int)


def rows_by_gaps(known: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each distinct row of the mask `known`, after the indices of the rows that equal it."""
    groups: dict[bytes, list[int]] = {}
    for row, mask in enumerate(known):
        groups.setdefault(mask.tobytes(), []).append(row)
    return [(np.array(rows), known[rows[0]]) for rows in groups.values()]
