"""Step 6: the fitted reconstruction, which every reading informs, and the levels that it gives."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import month_numbers
from phreatic.errors import InputError
from phreatic.evaluation.distribution import Distribution
from phreatic.files.stored import Stored
from phreatic.reconstruct.models.pooled import Pooled
from phreatic.reconstruct.models.well_fit import Levels
from phreatic.reconstruct.plan import Plan
from phreatic.reconstruct.result import Reconstruction
from phreatic.reconstruct.step1_predictors import (
    CALENDAR,
    Period,
    build_predictors,
    months_of,
    own_drivers,
)
from phreatic.reconstruct.step2_wells import network_months
from phreatic.reconstruct.step5_select import Calibration
from phreatic.spacetime.model import SpaceTimeModel
from phreatic.spacetime.places import MIN_READINGS
from phreatic.storage.variables import Drivers
from phreatic.weather.record import Weather

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(repr=False, eq=False)
class Choice(Stored):
    """What validation chose to publish."""

    model: str
    interpolation: str
    """These two are labels. A blend joins its members' with a plus."""
    beats_climatology: bool
    pooled_interpolation: str
    pooled_share: float
    """The pooled model's share in the published levels. Networks have the rest."""
    networks_m: np.ndarray | None
    """(month, pixel): the mean of those networks."""
    season_only: bool
    """Whether the years without readings get only the mean seasonal cycle."""


@dataclass(repr=False, eq=False)
class ReconstructionModel(Stored):
    """Fitted to every reading. Each score comes from a fit that did not see what it scored."""

    scores: pd.DataFrame
    """Of every model and baseline, by test and area."""
    skill_by_year: pd.DataFrame
    """Of the published model, by years before the training period."""
    well_scores: pd.DataFrame
    """Of the published model at each well, in the hidden months."""
    verdict: str
    """What validation found, in words."""
    choice: Choice
    calibration: Calibration
    pixel_skill: np.ndarray
    spacetime: SpaceTimeModel
    plan: Plan

    def levels(
        self, drivers: Drivers | None = None, weather: Weather | None = None, months: Period | None = None
    ) -> Reconstruction:
        """The levels of the months estimated, or of other `months` (first, last) and the reference period.

        Other `drivers` or `weather` give a scenario, or later months, with no new fit.
        """
        plan, other = self.plan, self._other_plan(drivers, weather, months)
        if other and self.choice.networks_m is not None:
            raise InputError(
                f"The published levels come from {self.choice.model}, which only the workflow can run. For "
                "other drivers or months, fit again with models: [pooled]."
            )
        asked, mapped, method = other or plan, plan.fits.mapped, self.choice.pooled_interpolation
        month, reference = month_numbers(asked.time), asked.months.in_reference.values
        pooled = Pooled(plan, self.spacetime).levels(
            month, reference, mapped, [method], other, keep_errors=True
        )
        wells, grid = pooled.at_wells, pooled.in_pixels[method]

        held = plan.wells.pixels_holding(plan.wells.read.sum(axis=0) >= MIN_READINGS).values[mapped.values]
        at_wells = np.array(self.calibration.at_wells)
        # A pixel's interval also spans the differences among its wells, which are no error of their mean.
        of_errors = np.where(held, at_wells, self.calibration.elsewhere)
        factor = np.where(held, self.calibration.in_pixels_with_wells, self.calibration.elsewhere)
        wells_m, grid_m = wells.mean_m, grid.mean_m
        if self.choice.season_only:
            cycle = Pooled(plan, self.spacetime).seasonal(month, reference, mapped, [method])
            wells_m = self._seasonal_where_unread(wells_m, cycle.at_wells.mean_m, month, reference)
            grid_m = self._seasonal_where_unread(grid_m, cycle.in_pixels[method].mean_m, month, reference)
        if (networks_m := self.choice.networks_m) is not None:
            share, datum_m = self.choice.pooled_share, wells_m[reference].mean(axis=0)
            pixel = plan.wells.pixel_numbers(mapped)
            at_wells_m = np.where(pixel >= 0, datum_m + networks_m[:, pixel], np.nan)
            wells_m, grid_m = (
                np.where(np.isnan(part_m), own_m, share * own_m + (1 - share) * part_m)
                for own_m, part_m in ((wells_m, at_wells_m), (grid_m, networks_m))
            )
        pixels = pd.MultiIndex.from_arrays(plan.pixel_places(mapped).points.T[::-1], names=["lat", "lon"])
        ids = pd.Index(plan.wells.well.values, name="well_id")
        label = "head" if (plan.wells.measure == "head").all() else "level"
        return Reconstruction.of(
            _distribution(asked.time, pixels, grid_m, grid, factor, of_errors, "level anomaly"),
            _distribution(asked.time, ids, wells_m, wells, at_wells, at_wells, label),
            plan.region,
            mapped,
            self.choice.beats_climatology,
        )

    def plot(self, place: str = "region", ax: "Axes | None" = None) -> "Axes":
        """Draw the levels of the region, a zone or a well, the last beside its readings."""
        ax = self.levels().plot(place, ax)
        if place in self.plan.wells.well:
            level_m = self.plan.wells.level_m.sel(well=place, time=self.plan.time)
            ax.plot(level_m.time, level_m, "k.", markersize=3, label="readings")
            ax.legend(frameon=False)
        return ax

    def __repr__(self) -> str:
        wells, time = self.plan.wells, self.plan.time
        return (
            f"<ReconstructionModel: {self.choice.model}, fitted to {wells.read.sum():,} monthly levels of "
            f"{wells.sizes['well']:,} wells, for {time[0]:%Y-%m} to {time[-1]:%Y-%m}. {self.verdict}>"
        )

    def _other_plan(
        self, drivers: Drivers | None, weather: Weather | None, months: Period | None
    ) -> Plan | None:
        if drivers is None and weather is None and months is None:
            return None
        plan, changed = self.plan, dict[str, Any]()
        predictors, own = plan.predictors, plan.own_drivers
        if drivers is not None:
            if not all(drivers.indexes[axis].equals(predictors.indexes[axis]) for axis in ("lat", "lon")):
                raise InputError(
                    "These drivers are on another grid than the model's. Read them for the same region."
                )
            names = [
                *predictors.measured.predictor.values.tolist(),
                *[CALENDAR] * bool(predictors.is_calendar.any()),
            ]
            predictors = changed["predictors"] = build_predictors(drivers, names, plan.wells.indexes["time"])
        reference = plan.time[plan.months.in_reference.values]
        time = reference.union(months_of(months)) if months else plan.time
        predictors.require(time, "months")
        if weather is not None and not own.names:
            raise InputError(
                "The model was fitted without weather, so other weather changes nothing. Fit it with some."
            )
        if weather is not None:
            served = Weather.of(weather).for_wells(plan.wells.sites)
            changed["own_drivers"] = own_drivers(served, own.names, predictors.indexes["time"], time, False)
        elif not predictors.indexes["time"].equals(plan.predictors.indexes["time"]):
            if own.names:
                raise InputError(
                    f"These drivers cover other months, so give weather with {', '.join(own.names)} too."
                )
            changed["own_drivers"] = own.none(predictors.sizes["time"], plan.wells.sizes["well"])
        asked = type(plan.months)({"in_reference": xr.DataArray(time.isin(reference), {"time": time.values})})
        return replace(plan, months=asked, **changed)

    def _seasonal_where_unread(
        self, level_m: np.ndarray, cycle_m: np.ndarray, month: np.ndarray, reference: np.ndarray
    ) -> np.ndarray:
        first, last = self.plan.wells.month[network_months(self.plan.wells.read)[[0, -1]]]
        read = (first <= month) & (month <= last)
        return np.where(read[:, None], level_m, cycle_m + level_m[reference].mean(axis=0))


def _distribution(
    time: pd.DatetimeIndex,
    places: pd.Index,
    mean_m: np.ndarray,
    pooled: Levels,
    factor: np.ndarray,
    of_errors: np.ndarray,
    label: str,
) -> Distribution:
    """The pooled model's calibrated doubt, plus however far the published `mean_m` departs from its own."""
    assert pooled.sd_m is not None and pooled.errors_m is not None
    departure_m, factor = (mean_m - pooled.mean_m).astype("float32"), factor.astype("float32")
    for number, error_m in enumerate(pooled.errors_m):
        error_m[:] = error_m * of_errors.astype("float32") + (-1) ** number * departure_m
    sd_m = np.hypot(factor * pooled.sd_m, departure_m)
    return Distribution.normal(time, places, mean_m, sd_m, errors_m=pooled.errors_m, label=label)
