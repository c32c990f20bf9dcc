"""Ordinary kriging of many rows at once, on great-circle distances.

The kriging matrix of all wells is inverted once. A row that lacks some wells then costs one small
solve for those alone, and gets exactly the result of kriging without them.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_solve, cholesky, inv, solve_triangular

from phreatic.arrays import rows_by_gaps
from phreatic.interpolation.distance import great_circle_km, nearest, unit_vectors
from phreatic.interpolation.variogram import Variogram

MAX_WELLS = 1500  # with more, each tile of targets uses only the wells around it
MAX_TARGETS = 3000  # at a time, to bound memory
NEIGHBOURS = 64  # a tile uses this many of the nearest wells of each of its targets
MIN_READ_NEIGHBOURS = 6
TILE_WELLS = 400


def ordinary_kriging(
    values: np.ndarray,
    points: np.ndarray,
    targets: np.ndarray,
    variogram: Variogram,
    with_variance: bool = True,
) -> tuple[np.ndarray, np.ndarray | None]:
    """Estimates and kriging variances (row, target) from `values` (row, well) at distinct points.

    Each row needs a reading. The nugget counts as a well's own noise: a target on top of a well
    gets no spike, and the variance is that of a new well at the target.
    """
    result = np.empty((1 + with_variance, len(values), len(targets)))
    for rows, wells, tile in _systems(np.isfinite(values), np.arange(len(values)), points, targets):
        among = variogram.covariance(great_circle_km(points[wells], points[wells]))
        toward = variogram.covariance(great_circle_km(points[wells], targets[tile]))
        # A last row and column make the weights sum to one. Dividing by the sill keeps the
        # other entries near one too, whatever the unit of the values.
        matrix = np.pad(among / variogram.sill, (0, 1), constant_values=1)
        np.fill_diagonal(matrix, np.append(np.ones(len(wells)), 0))
        right = np.pad(toward / variogram.sill, ((0, 1), (0, 0)), constant_values=1)
        known = np.pad(values[np.ix_(rows, wells)], ((0, 0), (0, 1)))
        result[:, rows[:, None], tile] = _solve(matrix, right, known, with_variance)
    return result[0], variogram.sill * np.maximum(1 - result[1], 0) if with_variance else None


def _solve(matrix: np.ndarray, right: np.ndarray, values: np.ndarray, with_variance: bool) -> np.ndarray:
    """Estimates and, if asked for, the share of the sill that they explain: (1 or 2, row, target)."""
    result = np.empty((1 + with_variance, len(values), right.shape[1]))
    read = np.isfinite(values)
    inverse = inv(matrix, check_finite=False)
    dual = np.nan_to_num(values) @ inverse
    if with_variance:
        weights = inverse @ right
        result[1] = np.einsum("wt,wt->t", weights, right)
    sparse = []
    for rows, wells in rows_by_gaps(read):
        gaps = np.flatnonzero(~wells)
        if gaps.size > 0.6 * wells.size:
            sparse.append((rows, wells))
        elif gaps.size:
            lacking = inverse[gaps]
            factor = cholesky(lacking[:, gaps], lower=True, check_finite=False)
            dual[rows] -= cho_solve((factor, True), dual[rows][:, gaps].T, check_finite=False).T @ lacking
            if with_variance:
                lost = solve_triangular(factor, weights[gaps], lower=True, check_finite=False)
                result[1, rows] -= np.einsum("wt,wt->t", lost, lost)
    result[0] = dual @ right
    for rows, wells in sparse:  # cheaper to start from the few wells that were read
        result[:, rows] = _solve(matrix[wells][:, wells], right[wells], values[rows][:, wells], with_variance)
    return result


def _systems(
    read: np.ndarray, rows: np.ndarray, points: np.ndarray, targets: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The rows, wells and targets of each kriging system."""
    wells, everywhere = np.flatnonzero(read[rows].any(axis=0)), np.arange(len(targets))
    if wells.size <= MAX_WELLS:
        for start in range(0, len(targets) if rows.size else 0, MAX_TARGETS):
            yield rows, wells, everywhere[start : start + MAX_TARGETS]
        return
    near = wells[nearest(targets, points[wells], NEIGHBOURS)[1]]
    served = np.zeros(rows.size, dtype=bool)
    for same, has in rows_by_gaps(read[rows]):
        served[same] = has[near].sum(axis=1).min() >= MIN_READ_NEIGHBOURS
    if served.any():
        for tile, around in _tiles(everywhere, near, unit_vectors(targets)):
            yield rows[served], around, tile
    # A row with few readings near some target gets new tiles, made from the wells that it does have.
    for rest in [rows[~served]] if served.any() else np.array_split(rows[np.argsort(read[rows].sum(1))], 2):
        yield from _systems(read, rest, points, targets)


def _tiles(tile: np.ndarray, near: np.ndarray, xyz: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Halve the targets along their longest side until few wells are near each part."""
    around = np.flatnonzero(np.bincount(near[tile].ravel()))
    if around.size <= TILE_WELLS and tile.size <= MAX_TARGETS:
        yield tile, around
        return
    along = xyz[tile, np.ptp(xyz[tile], axis=0).argmax()]
    for half in np.array_split(tile[along.argsort()], 2):
        yield from _tiles(half, near, xyz)
