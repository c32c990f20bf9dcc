"""What the first three steps settle: all that the models are fitted to, and asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import month_numbers
from phreatic.errors import InputError
from phreatic.files.stored import Stored
from phreatic.interpolation.choices import VariogramModel
from phreatic.interpolation.distance import nearest
from phreatic.interpolation.pixels import centres
from phreatic.reconstruct.step1_predictors import (
    Months,
    OwnDrivers,
    Period,
    Predictors,
    build_predictors,
    own_drivers,
)
from phreatic.reconstruct.step2_wells import WellRecord, locate_wells
from phreatic.reconstruct.step3_folds import Fits, plan_fits
from phreatic.sources.region import Region
from phreatic.spacetime.places import DriverSeries, Places
from phreatic.storage.variables import Drivers
from phreatic.weather.record import Weather
from phreatic.weather.variables import RAIN


@dataclass(repr=False, eq=False)
class Plan(Stored):
    region: Region
    predictors: Predictors
    own_drivers: OwnDrivers
    wells: WellRecord
    fits: Fits
    months: Months
    interpolations: list[str]
    variogram: VariogramModel
    seed: int

    @property
    def time(self) -> pd.DatetimeIndex:
        """The months to estimate."""
        return self.months.indexes["time"]

    @cached_property
    def training(self) -> slice:
        """Where the training period lies in the wells' record."""
        first = self.wells.indexes["time"].get_loc(self.fits.indexes["time"][0])
        return slice(first, first + self.fits.sizes["time"])

    @cached_property
    def areas(self) -> dict[str, np.ndarray]:
        """The wells of the whole region, its rim included, and then of each zone."""
        return {"region": np.ones(self.wells.sizes["well"], bool)} | self.region.in_zones(self.wells.points)

    def pixel_places(self, mask: xr.DataArray) -> Places:
        return Places(centres(mask), self.region.valley.values[mask.values])

    def drivers_at(self, points: np.ndarray | None = None) -> DriverSeries:
        """At the wells or at other `points`, which take the own drivers of their nearest well."""
        well = (
            np.arange(self.wells.sizes["well"])
            if points is None
            else nearest(points, self.wells.points, 1)[1][:, 0]
        )
        measured, own = self.predictors.measured, self.own_drivers
        gridded = on_land(measured, self.wells.points if points is None else points).swapaxes(0, 1)
        return DriverSeries(
            int(month_numbers(measured.time)[0]),
            np.concatenate([gridded, own.values[own.well_station[well]]], axis=-1),
            [*measured.predictor.values.tolist(), *own.names],
            [
                *self.predictors.is_storage.sel(predictor=measured.predictor).values.tolist(),
                *[False] * len(own.names),
            ],
        )


class Training(NamedTuple):
    """The part of a plan that the networks are trained on. It is the same for any months to estimate."""

    predictors: Predictors
    wells: WellRecord
    fits: Fits


def prepare_training(
    region: Region,
    drivers: Drivers,
    level_m: xr.DataArray,
    names: list[str],
    training: Period | None,
    max_distance_km: float | None,
    seed: int,
) -> Training:
    predictors = build_predictors(drivers, names, level_m.indexes["time"])
    wells = locate_wells(level_m, region, predictors.months)
    return Training(predictors, wells, plan_fits(wells, region, predictors, training, max_distance_km, seed))


def complete_plan(
    region: Region,
    training: Training,
    months: Months,
    weather: Weather | None,
    own_names: list[str] | None,
    interpolations: list[str],
    variogram: VariogramModel,
    seed: int,
) -> Plan:
    """`own_names` are the predictors to take from the `weather`.

    None takes its rain and further predictors.
    """
    predictors, wells, fits = training
    own = OwnDrivers.none(predictors.sizes["time"], wells.sizes["well"])
    if own_names and weather is None:
        raise InputError(
            f"reconstruct.predictors: {', '.join(own_names)} is neither a field of GRACE or the land model, "
            "nor a variable of the weather, as none is given. Correct the name, or add the weather."
        )
    if weather is not None and own_names != []:
        names, needed = own_names or [RAIN, *weather.predictors], months.indexes["time"]
        served = weather.for_wells(wells.sites)
        own = own_drivers(served, names, predictors.indexes["time"], needed, optional=own_names is None)
    return Plan(region, predictors, own, wells, fits, months, interpolations, variogram, seed)


def on_land(field: xr.DataArray, points: np.ndarray) -> np.ndarray:
    """`field` (time, lat, lon, ...) as (time, point, ...).

    A point on the coast takes the nearest pixel with data.
    """
    land = field.notnull().all(set(field.dims) - {"lat", "lon"})
    pixel = nearest(points, centres(land), 1)[1][:, 0]
    row, column = (index[pixel] for index in np.nonzero(land.values))
    return field.values[:, row, column]
