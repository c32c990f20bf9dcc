"""A panel from weekly heads and weather, made the same way for a fit and for every later forecast."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phreatic.files.stored import Stored
from phreatic.forecast.inputs.drivers import driver_features
from phreatic.forecast.inputs.feature import Feature
from phreatic.forecast.inputs.gaps import carry_forward, impute_with_stl
from phreatic.forecast.inputs.graph import adjacency, link_wells
from phreatic.forecast.inputs.panel import Panel
from phreatic.weather.record import Weather
from phreatic.wells.resample import WeeklyMeans
from phreatic.wells.restarts import restart_after_jumps

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class PanelPlan(Stored):
    """The choices that were made before the test period, and hold for all later forecasts."""

    horizon: int
    lags: int
    neighbours: int
    stl: bool
    """Whether missing weeks follow the season of earlier years."""
    established: np.ndarray
    set_aside: np.ndarray
    """The ids of the wells that may be neighbours, and of those that failed the filter."""
    test_start: pd.Timestamp

    def panel(self, weekly: WeeklyMeans, weather: Weather | None) -> Panel:
        weekly, _ = restart_after_jumps(weekly, max(weekly.indexes["time"].searchsorted(self.test_start), 1))
        used = weekly.head_m.notnull().any("time").values & ~weekly.indexes["well"].isin(self.set_aside)
        weekly = WeeklyMeans.of(weekly.isel(well=used))
        head_m, established = weekly.head_m.values, weekly.indexes["well"].isin(self.established)
        return Panel(
            weekly,
            impute_with_stl(head_m) if self.stl else carry_forward(head_m),
            established,
            *adjacency(link_wells(points_of(weekly), established, self.neighbours)),
            *_weather_at_wells(weather, weekly),
            self.horizon,
            self.lags,
        )


def points_of(weekly: WeeklyMeans) -> np.ndarray:
    return np.c_[weekly["lon"], weekly["lat"]]


def _weather_at_wells(
    weather: Weather | None, weekly: WeeklyMeans
) -> tuple[dict[Feature, np.ndarray], np.ndarray]:
    if weather is None:
        return {}, np.zeros(weekly.sizes["well"], int)
    sites = pd.DataFrame({"well_id": weekly["well"], "lon": weekly["lon"], "lat": weekly["lat"]})
    weather = weather.for_wells(sites)
    features = driver_features(weather, weekly.indexes["time"])
    return {feature: x.astype("float32") for feature, x in features.items()}, weather.well_station.to_numpy()
