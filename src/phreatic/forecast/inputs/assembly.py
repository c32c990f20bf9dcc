"""A panel from weekly heads and weather, made the same way for a fit and for every later forecast."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.files.stored import Stored
from phreatic.forecast.inputs.drivers import driver_features
from phreatic.forecast.inputs.feature import Feature, Kind
from phreatic.forecast.inputs.gaps import carry_forward, impute_with_stl
from phreatic.forecast.inputs.graph import adjacency, link_wells
from phreatic.forecast.inputs.panel import Panel
from phreatic.weather.record import Weather
from phreatic.wells.resample import WeeklyMeans
from phreatic.wells.shifts import mend_shifts

POSITION = {"lon": "longitude", "lat": "latitude", "elevation_m": "elevation"}
MAX_AQUIFERS = 8


@dataclass(frozen=True, eq=False)
class PanelPlan(Stored):
    """The choices that were made before the test period, and hold for all later forecasts."""

    horizon: int
    lags: int
    neighbours: int
    stl: bool
    """Whether missing weeks follow the season of earlier years."""
    set_aside: np.ndarray
    """The ids of the wells that failed the filter."""
    sites: pd.DataFrame
    """The wells that may be neighbours, with their sites as first seen: a resurvey changes no forecast."""

    def panel(self, weekly: WeeklyMeans, weather: Weather | None) -> Panel:
        used = weekly.head_m.notnull().any("time").values & ~weekly.indexes["well"].isin(self.set_aside)
        if not used.any():
            raise InputError(
                "Every one of these wells was set aside in training. Retrain without the filter."
            )
        mended = mend_shifts(WeeklyMeans.of(weekly.isel(well=used)))
        head_m, established = mended.head_m.values, mended.indexes["well"].isin(self.sites.index)
        neighbour, weight = adjacency(link_wells(points_of(mended), established, self.neighbours))
        return Panel(
            mended,
            impute_with_stl(head_m) if self.stl else carry_forward(head_m),
            established,
            neighbour,
            weight,
            *_weather_at_wells(weather, mended),
            _site_features(self.sites, site_table(mended)),
            self.horizon,
            self.lags,
        )


def site_table(weekly: WeeklyMeans) -> pd.DataFrame:
    columns = {name: weekly[name].values for name in (*POSITION, "aquifer") if name in weekly.coords}
    return pd.DataFrame(columns, weekly.indexes["well"]).reindex(columns=[*POSITION, "aquifer"])


def _site_features(known: pd.DataFrame, given: pd.DataFrame) -> dict[Feature, np.ndarray]:
    sites = pd.concat([known, given.drop(known.index, errors="ignore")]).loc[given.index]
    details = {
        detail: sites[name].fillna(known[name].median())
        for name, detail in POSITION.items()
        if known[name].notna().any()
    }
    commonest = known["aquifer"].value_counts().index[:MAX_AQUIFERS]
    details |= {f"aquifer {name}": sites["aquifer"] == name for name in commonest}
    return {Feature("site", detail, Kind.SITE): values.to_numpy(float) for detail, values in details.items()}


def points_of(weekly: WeeklyMeans) -> np.ndarray:
    return np.c_[weekly["lon"], weekly["lat"]]


def _weather_at_wells(
    weather: Weather | None, weekly: WeeklyMeans
) -> tuple[dict[Feature, np.ndarray], dict[str, np.ndarray], np.ndarray]:
    if weather is None:
        return {}, {}, np.zeros(weekly.sizes["well"], int)
    sites = pd.DataFrame({"well_id": weekly["well"], "lon": weekly["lon"], "lat": weekly["lat"]})
    weather = weather.for_wells(sites)
    return *driver_features(weather, weekly.indexes["time"]), weather.well_station.to_numpy()
