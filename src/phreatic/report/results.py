"""The results that the page is made from."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from phreatic.files.netcdf import open_netcdf
from phreatic.files.tables import read_table
from phreatic.report.outlines import Outlines, read_outlines
from phreatic.wells.resample import WeeklyMeans

_READERS: dict[str, Callable[[str], Any]] = {
    ".nc": open_netcdf,
    ".csv": read_table,
    ".geojson": read_outlines,
    ".json": lambda path: json.loads(Path(path).read_bytes()),
}


@dataclass(frozen=True)
class Storage:
    grid: xr.Dataset
    outlines: Outlines
    series: pd.DataFrame
    gap_scores: pd.DataFrame
    trends: xr.Dataset
    trend_table: pd.DataFrame
    """Like `trends`, it holds the level's too where the study has a reconstruction."""

    def regional_trend(self, quantity: str) -> pd.Series:
        return self.trend_table.set_index(["area", "quantity"]).loc["region", quantity]


@dataclass(frozen=True)
class Reconstruction:
    grid: xr.Dataset
    series: pd.DataFrame
    well_levels: pd.DataFrame
    wells: pd.DataFrame
    scores: pd.DataFrame
    paper_scores: pd.DataFrame

    @property
    def selected_scores(self) -> pd.DataFrame:
        """The published model's scores over the whole region, by test."""
        return self.scores[self.scores["selected"] & (self.scores["area"] == "region")].set_index("test")


@dataclass(frozen=True)
class Forecast:
    latest: pd.DataFrame
    weekly: WeeklyMeans
    scores: pd.DataFrame
    track_scores: pd.DataFrame | None = None
    """Of the forecasts issued earlier. Only an update has them."""

    @property
    def test_scores(self) -> pd.DataFrame:
        return self.scores[(self.scores["test"] == "test") & self.scores["skill"].notna()]

    @property
    def heading_low(self) -> pd.DataFrame:
        """For each well with recent readings that is dry or forecast unusually low, its worst week."""
        low = self.latest[self.latest["below_usual"] & ~self.latest["stale"]]
        low = low.assign(
            shortfall_m=low["usual_low_m"] - low["head_m"],
            from_week=low.groupby("well_id")["date"].transform("min"),
        )
        return low.sort_values("shortfall_m", ascending=False).drop_duplicates("well_id")


@dataclass(frozen=True)
class Wells:
    sites: pd.DataFrame
    quality: pd.DataFrame


@dataclass(frozen=True)
class Results:
    """A part that the study lacks is None."""

    provenance: dict[str, Any]
    storage: Storage | None = None
    wells: Wells | None = None
    reconstruction: Reconstruction | None = None
    forecast: Forecast | None = None


def read_results(paths: Mapping[str, str], provenance: Any = None) -> Results:
    """`paths` holds `provenance`, and each field of each part under a name such as `storage_series`.

    Where it has no provenance, the one given stands in.
    """
    files = {name: _READERS[Path(path).suffix](path) for name, path in paths.items()}
    parts: dict[str, Any] = {}
    for kind in (Storage, Wells, Reconstruction, Forecast):
        part = kind.__name__.lower()
        if found := {name.removeprefix(f"{part}_"): x for name, x in files.items() if name.startswith(part)}:
            parts[part] = kind(**found)
    return Results(files.get("provenance", provenance), **parts)
