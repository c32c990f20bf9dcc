"""Rows that lack the same wells share their interpolation weights."""

import numpy as np


def rows_by_gaps(read: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each distinct row of `read` (row, well), after the indices of the rows that equal it."""
    groups: dict[bytes, list[int]] = {}
    for row, wells in enumerate(read):
        groups.setdefault(wells.tobytes(), []).append(row)
    return [(np.array(rows), read[rows[0]]) for rows in groups.values()]
