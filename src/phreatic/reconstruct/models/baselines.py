"""The simple models that every score stands beside. Arrays are (month, well)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr
from scipy.sparse import csr_array

from phreatic.arrays import mean_over_time
from phreatic.evaluation.climatology import climatology
from phreatic.interpolation.methods import interpolate, merge_spots
from phreatic.interpolation.pixels import centres
from phreatic.interpolation.variogram import fit_variogram
from phreatic.reconstruct.models.well_fit import SURROUNDINGS, Estimate, Levels
from phreatic.reconstruct.plan import Plan, on_land
from phreatic.spacetime.places import MIN_READINGS

# A well that hardly moves counts as this share of the median amplitude, or its logarithm would
# flatten the pixels around it.
LEAST_AMPLITUDE = 0.1


def regression(level_m: np.ndarray, driver: np.ndarray) -> np.ndarray:
    """Climatology plus each well's own least-squares slope on the departure of a driver from its season."""
    read, seasonal_m = np.isfinite(level_m), climatology(level_m)
    departure = driver - climatology(np.where(read, driver, np.nan))
    sum_of_squares = np.nansum(np.where(read, departure**2, 0), axis=0)
    # Two readings at nearly the same value would give any slope: count a tenth of a usual month.
    least = 0.1 * (departure[read.any(axis=1)] ** 2).mean(axis=0) + 1e-6
    slope = np.nansum((level_m - seasonal_m) * departure, axis=0) / np.maximum(sum_of_squares, least)
    return seasonal_m + slope * departure


def straight_line(level_m: np.ndarray) -> np.ndarray:
    """Climatology plus each well's own least-squares trend."""
    return regression(level_m, np.broadcast_to(np.arange(len(level_m), dtype=float)[:, None], level_m.shape))


@dataclass
class Baselines:
    """`climatology`, `regression` on storage and `straight_line`, each from a well's own readings alone."""

    plan: Plan
    estimates_m: dict[str, np.ndarray]
    mapped: np.ndarray
    """The wells that were read often enough to shape the map."""

    @classmethod
    def fitter(cls, plan: Plan) -> Callable[[np.ndarray, int], "Baselines"]:
        time = plan.wells.indexes["time"]
        storage = plan.predictors.storage
        rows = storage.indexes["time"].get_indexer(time)
        storage_mm = on_land(storage, plan.wells.points)[rows]

        def fit(level_m: np.ndarray, draws: int) -> "Baselines":
            on_storage_m = regression(np.where(rows[:, None] >= 0, level_m, np.nan), storage_mm)
            seasonal_m = climatology(level_m)
            estimates_m = {
                "climatology": seasonal_m,
                "regression": np.where(np.isnan(on_storage_m), seasonal_m, on_storage_m),
                "straight_line": straight_line(level_m),
            }
            return cls(plan, estimates_m, np.isfinite(level_m).sum(axis=0) >= MIN_READINGS)

        return fit

    def without(self, hidden: np.ndarray, draws: int) -> Self:
        return replace(self, mapped=self.mapped & ~hidden)

    def coefficients_m(self) -> dict[str, xr.DataArray]:
        return {}

    def estimate(self, month: np.ndarray, reference: np.ndarray, mask: xr.DataArray) -> dict[str, Estimate]:
        """Shape and amplitude are interpolated apart, or one lively well would drown its quiet neighbours."""
        wells, targets = self.plan.wells, centres(mask)
        at_wells_m = np.stack([part[month - wells.month[0]] for part in self.estimates_m.values()]).astype(
            "float32"
        )
        anomaly_m = at_wells_m[..., self.mapped]
        anomaly_m -= anomaly_m[:, reference].mean(axis=1, keepdims=True)
        amplitude_m = anomaly_m[:, reference].std(axis=1)
        amplitude_m = np.maximum(
            amplitude_m, LEAST_AMPLITUDE * np.median(amplitude_m, axis=1)[:, None] + 1e-6
        )
        shape, points = anomaly_m / amplitude_m[:, None], wells.points[self.mapped]

        pixel = wells.pixel_numbers(mask)[self.mapped]
        held = np.flatnonzero(pixel >= 0)
        members = csr_array((np.ones(len(held), "float32"), (held, pixel[held])), (len(points), len(targets)))
        own_m = np.stack([part @ members for part in anomaly_m])
        # The variogram comes from the reference months, so that no other month changes their map.
        sample = np.vstack(shape[:, reference][:, :: reference.sum() // 24 + 1])
        in_pixels_m = {}
        for method in self.plan.interpolations:
            model = self.plan.variogram
            variogram = fit_variogram(*merge_spots(sample, points), model)[0] if method == "kriging" else None
            around, _ = interpolate(method, np.vstack(shape), points, targets, False, variogram)
            log_amplitude, _ = interpolate(method, np.log(amplitude_m), points, targets, False, model=model)
            around_m = around.reshape(own_m.shape) * np.exp(log_amplitude)[:, None]
            total_m = (own_m + SURROUNDINGS * around_m) / (members.sum(axis=0) + SURROUNDINGS)
            in_pixels_m[method] = (
                total_m - mean_over_time(total_m.swapaxes(0, 1)[reference])[:, None]
            ).astype("float32")
        return {
            name: Estimate(
                Levels(at_wells_m[at]), {method: Levels(part[at]) for method, part in in_pixels_m.items()}
            )
            for at, name in enumerate(self.estimates_m)
        }
