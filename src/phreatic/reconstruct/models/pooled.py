"""The pooled model: the space-time model at the wells, and a well's level in each pixel.

A well in a pixel is taken to be one of those that the pixel holds, or else a new one. A new well's movement
comes from the space-time model, and its spread from interpolating the spreads of the wells around it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import xarray as xr

from phreatic.evaluation.climatology import climatology
from phreatic.interpolation.distance import nearest
from phreatic.interpolation.methods import interpolate
from phreatic.reconstruct.models.mixture import Mixture, variance
from phreatic.reconstruct.models.well_fit import Estimate, Levels
from phreatic.reconstruct.plan import Plan
from phreatic.spacetime import terms
from phreatic.spacetime.model import NEIGHBOURS, SpaceTimeModel, unit_draws
from phreatic.spacetime.patterns import Patterns
from phreatic.spacetime.places import Places


@dataclass
class Pooled:
    """`pooled`, and its mean seasonal cycle as the baseline `pooled_climatology`."""

    plan: Plan
    model: SpaceTimeModel

    @classmethod
    def fitter(cls, plan: Plan) -> Callable[[np.ndarray, int], "Pooled"]:
        wells, drivers = plan.wells, plan.drivers_at()
        patterns, ground_m = (
            Patterns.of(wells.places),
            np.where(wells.measure == "head", wells.elevation_m, 0),
        )

        def fit(level_m: np.ndarray, draws: int) -> "Pooled":
            first, last = np.flatnonzero(np.isfinite(level_m).any(axis=1))[[0, -1]]
            month, level_m = wells.month[first : last + 1], level_m[first : last + 1]
            return cls(
                plan,
                SpaceTimeModel.fit(
                    month, level_m, wells.places, drivers, draws, plan.seed, patterns, ground_m
                ),
            )

        return fit

    def without(self, hidden: np.ndarray, draws: int) -> Self:
        return replace(self, model=self.model.without(hidden, draws))

    def coefficients_m(self) -> dict[str, xr.DataArray]:
        names = [*terms.CALENDAR, *self.model.responses.names]
        about = {"units": "m", "long_name": "level change for one unit of each scaled regressor"}
        coords = {"well": self.plan.wells.well.values, "term": names}
        pooled = xr.DataArray(self.model.coefficients_m, coords, attrs=about)
        seasonal = [name for name, term in terms.CALENDAR.items() if term != terms.DRIFT]
        return {"pooled": pooled, "pooled_climatology": pooled.sel(term=seasonal)}

    def estimate(self, month: np.ndarray, reference: np.ndarray, mask: xr.DataArray) -> dict[str, Estimate]:
        methods = self.plan.interpolations
        return {
            "pooled": self.levels(month, reference, mask, methods),
            "pooled_climatology": self.seasonal(month, reference, mask, methods),
        }

    def seasonal(
        self, month: np.ndarray, reference: np.ndarray, mask: xr.DataArray, methods: list[str]
    ) -> Estimate:
        """The mean seasonal cycle of the `reference` months, on no datum."""
        model = self.model.without_draws(season_and_responses=True)
        at_wells, in_pixels = replace(self, model=model).levels(
            month[reference], reference[reference], mask, methods
        )

        def cycle(levels: Levels) -> Levels:
            whole_m = np.full((max(month[-1] - month[0] + 1, 12), levels.mean_m.shape[1]), np.nan, "float32")
            whole_m[month[reference] - month[0]] = levels.mean_m - levels.mean_m.mean(axis=0)
            return Levels(climatology(whole_m)[month - month[0]])

        return Estimate(cycle(at_wells), {method: cycle(levels) for method, levels in in_pixels.items()})

    def levels(
        self,
        month: np.ndarray,
        reference: np.ndarray,
        mask: xr.DataArray,
        methods: list[str],
        other: Plan | None = None,
        keep_errors: bool = False,
    ) -> Estimate:
        """As `estimate`, under the drivers of the fit or of an `other` plan. Wells are on their own datum."""
        real_wells = self._at_wells(month, None)
        wells = self._at_wells(month, other) if other else real_wells
        places, known = self.plan.pixel_places(mask), self.model.known_wells(month)
        spread_m, doubt = self._spreads_m(known, places, methods)
        pixel = np.where(known, self.plan.wells.pixel_numbers(mask), -1)
        mixture = Mixture.of(pixel, len(places.points), self._share_spanned(month), month, reference)
        results = {
            method: _empty((len(month), len(places.points)), self.model.draws, keep_errors)
            for method in methods
        }
        drivers = self.plan.drivers_at(places.points)
        scenario = other and self.model.elsewhere(month, places, drivers, other.drivers_at(places.points))
        # A scenario's anomalies refer to the mean under the real drivers, or a lasting change would vanish.
        for rows, real in self.model.elsewhere(month, places, drivers):
            new = (next(scenario).levels if scenario else real) - _mean(real, reference)
            new[..., 1:] += new[..., :1] * doubt[rows, None]
            held = mixture.wells_in(rows)
            own_m = _as_block(wells, held, self.model.mean_m)
            own_m -= _mean(_as_block(real_wells, held, self.model.mean_m) if other else own_m, reference)
            for method, levels in results.items():
                _fill(levels, rows, *mixture.levels(rows, own_m, new * spread_m[method][rows, None, None]))
        return Estimate(wells, results)

    def _share_spanned(self, month: np.ndarray) -> np.ndarray:
        """How much of these months lies between each well's first reading and its last."""
        read = np.isfinite(self.model.level_m)
        first, last = self.model.month[read.argmax(axis=0)], self.model.month[::-1][read[::-1].argmax(axis=0)]
        return (np.minimum(last, month[-1]) - np.maximum(first, month[0]) + 1).clip(0) / (
            month[-1] - month[0] + 1
        )

    def _at_wells(self, month: np.ndarray, other: Plan | None) -> Levels:
        levels = _empty((len(month), self.plan.wells.sizes["well"]), self.model.draws, True, "float64")
        for rows, block_m in self.model.at_wells(month, other.drivers_at() if other else None):
            _fill(levels, rows, block_m, variance(block_m))
        levels.mean_m[:] += np.nan_to_num(self.model.mean_m)
        return levels

    def _spreads_m(
        self, known: np.ndarray, targets: Places, methods: list[str]
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """A new well's spread at the `targets`, from the `known` wells of its valley, and draws of its
        relative error.
        """
        logs, wells = np.log(self.model.variances.spread_m[known]), self.plan.wells.places.take(known)
        neighbours = logs[nearest(wells.points, wells.points, NEIGHBOURS + 1)[1][:, 1:]]
        doubt = np.median(np.abs(logs - neighbours.mean(axis=1))) / 0.675
        # A well that is stuck or dry must not flatten the pixels around it.
        logs = np.maximum(logs, np.median(neighbours, axis=1) - np.log(10))
        spread_m = {method: np.empty(len(targets.points), "float32") for method in methods}
        for method, valley in product(methods, np.unique(targets.valley)):
            here, own = targets.valley == valley, (wells.valley == valley) | (valley not in wells.valley)
            log, _ = interpolate(
                method,
                logs[None, own],
                wells.points[own],
                targets.points[here],
                False,
                model=self.plan.variogram,
            )
            spread_m[method][here] = np.exp(np.nan_to_num(log[0], nan=logs[own].mean()))
        # Pixels that lean on the same well err together.
        errors = unit_draws(np.random.default_rng([self.plan.seed, 4]), (len(logs), self.model.draws))
        return spread_m, np.expm1(np.float32(doubt) * errors)[
            nearest(targets.points, wells.points, 1)[1][:, 0]
        ]


def _empty(shape: tuple[int, int], draws: int, keep_errors: bool, kind: str = "float32") -> Levels:
    errors_m = np.empty((draws, *shape), "float16") if keep_errors else None
    return Levels(np.empty(shape, kind), np.empty(shape, "float32") if draws else None, errors_m)


def _fill(levels: Levels, rows: slice, block_m: np.ndarray, variance_m2: np.ndarray) -> None:
    levels.mean_m[:, rows] = block_m[..., 0].T
    if levels.sd_m is not None:
        levels.sd_m[:, rows] = np.sqrt(variance_m2.clip(1e-8)).T
    if levels.errors_m is not None:
        levels.errors_m[..., rows] = block_m[..., 1:].T


def _as_block(levels: Levels, places: np.ndarray, datum_m: np.ndarray) -> np.ndarray:
    assert levels.errors_m is not None
    mean_m = levels.mean_m[:, places] - datum_m[places]
    return np.ascontiguousarray(
        np.concatenate([mean_m[None], levels.errors_m[..., places]], dtype="float32").T
    )


def _mean(block: np.ndarray, reference: np.ndarray) -> np.ndarray:
    return ((reference / reference.sum()).astype("float32") @ block)[:, None]
