"""The results that the page is made from: a part for each job, with a field for each file."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from phreatic.evaluation.trends import TrendMaps
from phreatic.files.fields import Fields
from phreatic.files.netcdf import open_netcdf
from phreatic.files.tables import read_table
from phreatic.reconstruct.level_maps import ChangeMaps, LevelMaps
from phreatic.report.outlines import Outlines, read_outlines
from phreatic.simulate.products import DailyHeads, DroughtIndex
from phreatic.storage.variables import Storage as StorageMaps
from phreatic.water_table.head_maps import HeadMaps, RiseMaps
from phreatic.wells.resample import WeeklyMeans

# A forecast counts as low only if it lies under the usual low by more than a tape can misread.
LEAST_SHORTFALL_M = 0.02
# A well's drought status counts as the present one if it is this close to the latest in the network.
PRESENT = pd.Timedelta(days=92)

_READERS: dict[str, Callable[[str], Any]] = {
    ".csv": read_table,
    ".parquet": read_table,
    ".geojson": read_outlines,
    ".json": lambda path: json.loads(Path(path).read_bytes()),
}
_NETCDF_TYPES: dict[str, type[Fields]] = {
    "storage_grid": StorageMaps,
    "storage_trends": TrendMaps,
    "reconstruction_grid": LevelMaps,
    "reconstruction_changes": ChangeMaps,
    "forecast_weekly": WeeklyMeans,
    "simulation_heads": DailyHeads,
    "simulation_sgi": DroughtIndex,
    "water_table_maps": HeadMaps,
    "water_table_changes": RiseMaps,
}


def _days(first: pd.Series, last: pd.Series) -> pd.Series:
    return (pd.to_datetime(last) - pd.to_datetime(first)).dt.days


@dataclass(frozen=True)
class Storage:
    grid: StorageMaps
    series: pd.DataFrame
    gap_scores: pd.DataFrame
    trends: TrendMaps
    """It holds the level's too where the study has a reconstruction."""


@dataclass(frozen=True)
class Wells:
    sites: pd.DataFrame
    readings: pd.DataFrame
    """As the screening with hindsight kept and mended them."""
    quality: pd.DataFrame
    trends: pd.DataFrame | None = None
    unread_sites: pd.DataFrame | None = None


@dataclass(frozen=True)
class Reconstruction:
    grid: LevelMaps
    series: pd.DataFrame
    well_levels: pd.DataFrame
    wells: pd.DataFrame
    scores: pd.DataFrame
    paper_scores: pd.DataFrame
    changes: ChangeMaps | None = None

    @property
    def has_skill(self) -> bool:
        return bool(self.grid.attrs["beats_climatology"])

    @cached_property
    def selected_scores(self) -> pd.DataFrame:
        """The published model's scores, by test and area."""
        return self.scores[self.scores["selected"] & self.scores["skill"].notna()]


@dataclass(frozen=True)
class Forecast:
    latest: pd.DataFrame
    weekly: WeeklyMeans
    scores: pd.DataFrame
    well_scores: pd.DataFrame
    track_scores: pd.DataFrame | None = None
    """Of the forecasts issued earlier. Only an update has them."""

    @cached_property
    def test_scores(self) -> pd.DataFrame:
        return self.scores[(self.scores["test"] == "test") & self.scores["skill"].notna()]

    @cached_property
    def by_well(self) -> pd.DataFrame:
        """Each well's worst week, the worst well first.

        `verdict` is `dry`, `low` or `not low` or, where a well cannot be judged, `overdue` or `short record`.
        """
        weeks = self.latest.assign(shortfall_m=self.latest["usual_low_m"] - self.latest["head_m"])
        is_low = weeks["shortfall_m"] >= LEAST_SHORTFALL_M
        weeks["low_from"] = weeks["date"][is_low].groupby(weeks["well_id"]).transform("first")
        wells = weeks.sort_values("shortfall_m", ascending=False, kind="stable").drop_duplicates("well_id")
        cases = [
            (wells["stale"], "overdue"),
            (wells["dry"], "dry"),
            (wells["low_from"].notna(), "low"),
            (wells["usual_low_m"].isna(), "short record"),
        ]
        return wells.assign(verdict=pd.Series("not low", wells.index).case_when(cases)).set_index("well_id")

    @property
    def heading_low(self) -> pd.DataFrame:
        return self.by_well[self.by_well["verdict"].isin(["dry", "low"])]


@dataclass(frozen=True)
class Simulation:
    heads: DailyHeads
    sgi: DroughtIndex
    scores: pd.DataFrame
    attribution: pd.DataFrame
    status: pd.DataFrame
    outlook: pd.DataFrame
    outlook_scores: pd.DataFrame
    scenarios: pd.DataFrame | None = None

    @cached_property
    def weather(self) -> set[str]:
        """The variables of the weather that drive any well."""
        drivers = " ".join(self.scores["drivers"].dropna()).split()
        return {"precipitation_mm", "temperature_c", "pet_mm"}.intersection(drivers)

    @cached_property
    def unread_days(self) -> float:
        """How long the typical well had gone unread at its present status."""
        return self._days_since_read.median()

    @cached_property
    def tested_days(self) -> float:
        """How long the typical well's test ran."""
        wells = self.scores.merge(self.status[["well_id", "last_reading"]])
        return _days(wells["test_from"], wells["last_reading"]).median()

    @cached_property
    def present(self) -> pd.DataFrame:
        """The status of the wells that can be ranked against earlier years, and are known up to the end."""
        date = pd.to_datetime(self.status["date"])
        return self.status[self.status["percentile"].notna() & (date >= date.max() - PRESENT)]

    @cached_property
    def simulated_days(self) -> pd.Series:
        """By well, how long after the last reading its present status lies, where that is over a month."""
        return self._days_since_read[self._days_since_read > 31]

    @cached_property
    def _days_since_read(self) -> pd.Series:
        present = self.present.set_index("well_id")
        return _days(present["last_reading"], present["date"])

    @cached_property
    def last_outlook(self) -> pd.DataFrame:
        """The last month of the outlook, at the wells whose present status is known."""
        ahead = self.outlook["months_ahead"]
        return self.outlook[self.outlook["well_id"].isin(self.present["well_id"]) & (ahead == ahead.max())]


@dataclass(frozen=True)
class WaterTable:
    maps: HeadMaps
    changes: RiseMaps
    sites: pd.DataFrame
    storage: pd.DataFrame
    storage_changes: pd.DataFrame
    scores: pd.DataFrame | None = None


@dataclass(frozen=True)
class Results:
    """A part that the study lacks is None."""

    provenance: dict[str, Any]
    outlines: Outlines | None = None
    trends: pd.DataFrame | None = None
    storage: Storage | None = None
    wells: Wells | None = None
    reconstruction: Reconstruction | None = None
    forecast: Forecast | None = None
    simulation: Simulation | None = None
    water_table: WaterTable | None = None

    @property
    def config(self) -> dict[str, Any]:
        return self.provenance["config"]


_PARTS = {
    "storage": Storage,
    "wells": Wells,
    "reconstruction": Reconstruction,
    "forecast": Forecast,
    "simulation": Simulation,
    "water_table": WaterTable,
}


def _read(name: str, path: str) -> Any:
    if name in _NETCDF_TYPES:
        return _NETCDF_TYPES[name].of(open_netcdf(path))
    return _READERS[Path(path).suffix](path)


def read_results(paths: Mapping[str, str], **given: Any) -> Results:
    """`paths` has names such as `trends` and `storage_series`. What is `given` by such a name is not read."""
    files = {name: _read(name, path) for name, path in paths.items() if name not in given}
    files |= given
    for part, kind in _PARTS.items():
        if own := [name for name in files if name.startswith(f"{part}_")]:
            files[part] = kind(**{name.removeprefix(f"{part}_"): files.pop(name) for name in own})
    return Results(**files)
