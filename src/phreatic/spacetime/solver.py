"""The posterior of what wells share, by preconditioned conjugate gradients.

Each well's own movement is removed exactly by its Kalman filter. What remains to solve for is each spatial
pattern's course in time. If all wells were read alike, the patterns would be independent and one step
would do; that case is the preconditioner, and real networks take about ten steps.
"""

import numpy as np
from scipy.linalg import block_diag, solve_triangular

from phreatic.errors import InputError
from phreatic.spacetime import kalman, terms
from phreatic.spacetime.readings import Readings

TYPICAL_WELLS = 40
MAX_STEPS = 400


class OwnFilter:
    """The wells' Kalman filters, for `own` variances (well, term) and the `noise` variance of each
    reading.
    """

    def __init__(self, readings: Readings, own: np.ndarray, noise: np.ndarray) -> None:
        self.readings = readings
        prior = np.ascontiguousarray(own[:, [*terms.WANDERS, *readings.term]])
        parts = readings.design, readings.kept
        self.parts = (*parts, *kalman.factorise(readings.starts, *parts, prior, noise))

    def whiten(self, field: np.ndarray, column: np.ndarray) -> np.ndarray:
        return kalman.whiten(self.readings.starts, *self.parts, column, field)

    def weigh(self, white: np.ndarray, column: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray]:
        return kalman.weigh(self.readings.starts, *self.parts, column, white, columns)

    def whiten_levels(self, spread_m: np.ndarray) -> np.ndarray:
        """The surprises (reading, 1) in the readings themselves."""
        readings = self.readings
        column = np.arange(len(readings.well)) - readings.starts[readings.well]
        field = np.zeros((readings.wells, column.max(initial=0) + 1 + len(readings.term), 1), "float32")
        field[readings.well, column, 0] = readings.change_m / spread_m[readings.well]
        return self.whiten(field, column)

    def typical_precision(self) -> np.ndarray:
        """What the readings of an average well reveal of a pattern's unknowns."""
        readings = self.readings
        # A sample of the wells, each drawn in proportion to how much it reveals.
        revealed = readings.sum_by_well(self.parts[-1] ** 2)
        order = revealed.argsort(kind="stable")
        shares = (np.arange(TYPICAL_WELLS) + 0.5) / TYPICAL_WELLS
        sample, times = np.unique(
            order[np.searchsorted(revealed[order].cumsum(), shares * revealed.sum())], return_counts=True
        )
        weight = times / TYPICAL_WELLS * revealed.sum() / revealed[sample] / np.count_nonzero(revealed)
        identity, white = np.eye(readings.columns, dtype="float32")[None], []
        for first, stop in zip(readings.starts[sample], readings.starts[sample + 1], strict=True):
            design, kept, gain, sharpness, knot = (part[first:stop] for part in (*self.parts, readings.knot))
            white.append(
                kalman.whiten(np.array([0, stop - first]), design, kept, gain, sharpness, knot, identity)
            )
        stacked = np.concatenate(
            [part * np.float32(share**0.5) for part, share in zip(white, weight, strict=True)]
        )
        return (stacked.T @ stacked).astype(float)


class Solver:
    """Unknowns are (pattern, column, series), on axes that make their prior a standard normal one."""

    def __init__(self, own: OwnFilter, loadings: np.ndarray, bands: list[slice], shared: np.ndarray) -> None:
        self.own, self.loadings, self.bands = own, loadings, bands
        readings, precision = own.readings, own.typical_precision()
        strength = (loadings[np.diff(readings.starts) > 0] ** 2).sum(axis=0)
        self.roots, self.turns, left = [], [], []
        for band, variances in zip(bands, shared, strict=True):
            wanders = terms.covariance(variances, readings.knots, readings.knots)
            root = block_diag(np.linalg.cholesky(wanders), np.diag(np.sqrt(variances[readings.term])))
            revealed, turn = np.linalg.eigh(root.T @ precision @ root)
            self.roots.append(root)
            self.turns.append(turn)
            left.append(1 / (1 + strength[band, None] * revealed.clip(0)))
        self.axes = [
            (root @ turn).astype("float32") for root, turn in zip(self.roots, self.turns, strict=True)
        ]
        self.variance_left = np.concatenate(left)[..., None].astype("float32")

    def by_band(self, matrices: list[np.ndarray], values: np.ndarray) -> np.ndarray:
        """Each band's matrix times the columns of its patterns, as one product."""
        result = np.empty_like(values)
        for matrix, band in zip(matrices, self.bands, strict=True):
            result[band] = np.tensordot(matrix.astype("float32", copy=False), values[band], (1, 1)).swapaxes(
                0, 1
            )
        return result

    def inverse_axes(self) -> list[np.ndarray]:
        return [solve_triangular(root.T, turn).T for root, turn in zip(self.roots, self.turns, strict=True)]

    def courses(self, unknowns: np.ndarray) -> np.ndarray:
        """Each pattern's values at the knots, and its coefficients."""
        return self.by_band(self.axes, unknowns)

    def surprises(self, unknowns: np.ndarray) -> np.ndarray:
        field = np.tensordot(self.loadings, self.courses(unknowns), 1)
        return self.own.whiten(field, self.own.readings.knot)

    def _pull(self, white: np.ndarray) -> np.ndarray:
        """The transpose of `surprises`. It overwrites `white`."""
        field, _ = self.own.weigh(white, self.own.readings.knot, self.own.readings.columns)
        return self.by_band([axes.T for axes in self.axes], np.tensordot(self.loadings.T, field, 1))

    def solve(
        self,
        white: np.ndarray,
        prior_mean: np.ndarray,
        tolerance: float,
        start: np.ndarray | None = None,
        steps: int = MAX_STEPS,
    ) -> np.ndarray:
        """The unknowns that best fit the surprises `white` (reading, series) and their `prior_mean`.

        `tolerance` is the error left in any band of them, as a share of their posterior standard deviation.
        """
        unknowns = np.zeros_like(prior_mean) if start is None else start
        residual = self._pull(white - (0 if start is None else self.surprises(start))) + prior_mean - unknowns
        direction = self.variance_left * residual
        error = _dot(residual, direction)
        for _ in range(steps):
            if self._error(residual) < tolerance:
                break
            curvature = direction + self._pull(self.surprises(direction))
            step = error / np.maximum(_dot(direction, curvature), 1e-30)
            unknowns, residual = unknowns + step * direction, residual - step * curvature
            downhill, before = self.variance_left * residual, error
            error = _dot(residual, downhill)
            direction = downhill + error / np.maximum(before, 1e-30) * direction
        if steps == MAX_STEPS and not self._error(residual) < 1:
            raise InputError(
                "The wells' levels are too unlike for one model of them to be solved. "
                "Look for wells in another "
                "unit or aquifer, or with stuck readings, and leave them out."
            )
        return unknowns

    def _error(self, residual: np.ndarray) -> float:
        return (
            max(float((self.variance_left[band] * residual[band] ** 2).mean()) for band in self.bands) ** 0.5
        )


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("pcs,pcs->s", first, second)
