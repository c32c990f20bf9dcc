"""Kriging from the nearest wells, whose variogram and error adapt to each neighbourhood.

The variogram has one shape for the whole network, but its height is estimated anew from each place's
neighbours. So a flat plain gets narrow intervals and a rough foothill wide ones, in one map.
"""

from typing import NamedTuple

import numpy as np

from phreatic.compiled import compiled

# The parameters, by position. Each is the logarithm of a factor on its usual size, except the slopes.
ROUNDING, TILT, NUGGET, HEIGHT, HEIGHT_WEIGHT, HEIGHT_REACH, WIDTH, OUTLIERS, VALLEY, CLIMB, SILL = range(11)
SLOPES = 11
"""From here on, two for each covariate: its mean slope, and how far that slope varies."""
LANES = 64
"""Places are solved this many at a time, in the innermost loops, which the processor runs side by side."""


class Table(NamedTuple):
    """Wells or places, in units that make the differences between neighbours about one."""

    position: np.ndarray
    """(row, 3)"""
    valley: np.ndarray
    covariates: np.ndarray
    """(row, covariate). The first is the ground's elevation."""


class Kriged(NamedTuple):
    value: np.ndarray
    scale: np.ndarray
    """Of a Student's t distribution."""
    weights: np.ndarray
    """(place, neighbour)"""


def krige(
    parameters: np.ndarray,
    wells: Table,
    value: np.ndarray,
    places: Table,
    neighbours: np.ndarray,
    variance: np.ndarray,
    fading: np.ndarray,
) -> Kriged:
    """The wells' `value` at `places`, from their `neighbours` (place, neighbour), the nearest first.

    `variance` is that of each neighbour's value, and `fading` a further one in units of the variogram.
    """
    return Kriged(*_krige(parameters, *wells, value, *places, neighbours, variance, fading))


@compiled
def _krige(
    parameters: np.ndarray,
    position: np.ndarray,
    valley: np.ndarray,
    covariates: np.ndarray,
    value: np.ndarray,
    place_position: np.ndarray,
    place_valley: np.ndarray,
    place_covariates: np.ndarray,
    neighbours: np.ndarray,
    variance: np.ndarray,
    fading: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Works on differences from the nearest well, which removes the unknown mean. The place is the last row,
    so that one Cholesky factor gives the estimate, its error and the neighbours' own surprises.
    """
    places, count = neighbours.shape
    factor, slopes = np.exp(parameters), 0.3 * parameters[SLOPES::2]
    rounding, tilt, climb = factor[ROUNDING], 0.1 * factor[TILT], 0.1 * factor[CLIMB]
    nugget = 0.1 * factor[NUGGET]
    height, height_weight, crossing = 0.3 * factor[HEIGHT], 3 * factor[HEIGHT_WEIGHT], 10 * factor[VALLEY]
    slope_variance, sill = 0.05 * factor[SLOPES + 1 :: 2], 20 * factor[SILL]
    closeness = np.exp(-np.arange(count) / (8 * factor[HEIGHT_REACH]))
    width = 0.49 * factor[WIDTH] / (height_weight + closeness[1:].sum())

    estimate, scale, weights = np.empty(places), np.empty(places), np.empty((places, count))
    rows, guides, lanes = count + 1, len(slopes), min(LANES, places)
    at, beside = np.zeros((3, rows, lanes)), np.zeros((max(guides, 1), rows, lanes))
    part, level, noise = np.empty((rows, lanes)), np.empty((rows, lanes)), np.full((rows, lanes), nugget)
    matrix, solved = np.empty((rows, rows + 1, lanes)), np.empty((rows, lanes))
    sums, share, surprise = np.empty(lanes), np.empty(lanes), np.empty(lanes)
    for start in range(0, places, LANES):
        for lane in range(lanes):
            place = min(start + lane, places - 1)
            for row in range(count):
                well = neighbours[place, row]
                level[row, lane], part[row, lane] = value[well], valley[well]
                noise[row, lane] = nugget + variance[place, row] / height + fading[place, row]
                for axis in range(3):
                    at[axis, row, lane] = position[well, axis] - place_position[place, axis]
                for one in range(guides):
                    beside[one, row, lane] = covariates[well, one] - place_covariates[place, one]
                    level[row, lane] -= slopes[one] * beside[one, row, lane]
            part[count, lane], level[count, lane] = place_valley[place], level[0, lane]

        # The first row holds the variogram from the nearest well, and the others hold covariances.
        for row in range(rows):
            for other in range(row, rows):
                for lane in range(lanes):
                    apart = (
                        (at[0, row, lane] - at[0, other, lane]) ** 2
                        + (at[1, row, lane] - at[1, other, lane]) ** 2
                        + (at[2, row, lane] - at[2, other, lane]) ** 2
                    )
                    rise = beside[0, row, lane] - beside[0, other, lane]
                    sums[lane] = np.sqrt(apart + climb * rise * rise + rounding) + tilt * apart
                    sums[lane] += crossing * (part[row, lane] != part[other, lane])
                for one in range(guides):
                    for lane in range(lanes):
                        rise = beside[one, row, lane] - beside[one, other, lane]
                        sums[lane] += slope_variance[one] * rise * rise
                own = 1.0 * (row == other)
                for lane in range(lanes):
                    sums[lane] = sill * sums[lane] / (sill + sums[lane]) - own * noise[row, lane]
                for lane in range(lanes if row else 0):
                    sums[lane] = (
                        matrix[0, row, lane] + matrix[0, other, lane] - matrix[0, 0, lane] - sums[lane]
                    )
                for lane in range(lanes):
                    matrix[row, other, lane] = sums[lane]
            for lane in range(lanes):
                matrix[row, rows, lane] = level[row, lane] - level[0, lane]

        surprise[:] = height_weight * height
        for row in range(1, count):
            for lane in range(lanes):
                sums[lane] = solved[row, lane] = 1 / max(matrix[row, row, lane], 1e-9)
                surprise[lane] += closeness[row] * matrix[row, rows, lane] ** 2 * sums[lane]
            for later in range(row + 1, rows):
                for lane in range(lanes):
                    share[lane] = matrix[row, later, lane] * sums[lane]
                for other in range(later, rows + 1):
                    for lane in range(lanes):
                        matrix[later, other, lane] -= share[lane] * matrix[row, other, lane]

        solved[0] = 1
        for row in range(count - 1, 0, -1):
            for lane in range(lanes):
                sums[lane] = matrix[row, count, lane]
            for later in range(row + 1, count):
                for lane in range(lanes):
                    sums[lane] -= matrix[row, later, lane] * solved[later, lane]
            for lane in range(lanes):
                solved[row, lane] *= sums[lane]
                solved[0, lane] -= solved[row, lane]
        for lane in range(min(lanes, places - start)):
            estimate[start + lane] = level[0, lane] - matrix[count, rows, lane]
            scale[start + lane] = np.sqrt(width * max(matrix[count, count, lane], 1e-9) * surprise[lane])
            for row in range(count):
                weights[start + lane, row] = solved[row, lane]
    return estimate, scale, weights
