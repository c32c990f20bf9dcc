"""From values at wells to any other points, by either method."""

import numpy as np
from scipy.sparse import csr_array

from phreatic.arrays import ratio
from phreatic.interpolation.choices import VariogramModel
from phreatic.interpolation.idw import inverse_distance
from phreatic.interpolation.kriging import ordinary_kriging
from phreatic.interpolation.variogram import Variogram, fit_variogram

MIN_WELLS = 3
SPOT_DECIMALS = 4  # of a degree: about 10 m


def interpolate(
    method: str,
    values: np.ndarray,
    points: np.ndarray,
    targets: np.ndarray,
    with_variance: bool = True,
    variogram: Variogram | None = None,
    model: VariogramModel = "spherical",
) -> tuple[np.ndarray, np.ndarray | None]:
    """Estimates (row, target) of `values` (row, well), and their variance under `kriging`.

    Rows are months or any other fields, and NaN means not read. Wells at one spot are averaged.
    A row with fewer than `MIN_WELLS` spots gives NaN. Unless a `variogram` is given, one `model` is
    fitted to all rows together, so pass fields of different kinds in separate calls.
    """
    values, points = merge_spots(np.asarray(values, dtype=float), np.asarray(points, dtype=float))
    targets = np.asarray(targets, dtype=float)
    enough = (np.isfinite(values).sum(axis=1) >= MIN_WELLS) & (len(targets) > 0)
    estimate = np.full((len(values), len(targets)), np.nan)
    variance = estimate.copy() if with_variance and method == "kriging" else None
    if method not in ("kriging", "idw"):
        raise ValueError(f"unknown interpolation {method!r}")
    if enough.any() and method == "idw":
        estimate[enough] = inverse_distance(values[enough], points, targets)
    elif enough.any():
        variogram, size = (
            (variogram, np.ones(1)) if variogram else fit_variogram(values[enough], points, model)
        )
        estimate[enough], unit = ordinary_kriging(values[enough], points, targets, variogram, with_variance)
        if variance is not None and unit is not None:
            variance[enough] = unit * size[:, None]
    return estimate, variance


def merge_spots(values: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Average the wells at each spot, which would make the kriging matrix singular."""
    key = (points.round(SPOT_DECIMALS) % 360).round(SPOT_DECIMALS) @ np.array([1, 1j])
    _, first, spot = np.unique(key, return_index=True, return_inverse=True)
    if first.size == len(points):
        return values, points
    members = csr_array((np.ones(spot.size), (np.arange(spot.size), spot)))
    return ratio(np.nan_to_num(values) @ members, np.isfinite(values) @ members), points[first]
