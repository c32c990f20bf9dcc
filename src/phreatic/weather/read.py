"""A study's weather, from tables and rasters alike."""

import logging
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.layout import Layout, listed
from phreatic.tables.sheets import WORKBOOKS
from phreatic.weather.record import Weather
from phreatic.weather.rows import Given
from phreatic.weather.settings import WeatherSettings
from phreatic.weather.tables import read_tables
from phreatic.weather.variables import is_raster

log = logging.getLogger(__name__)

# A folder of rasters also holds notes and unfinished downloads, which are no tables.
_BESIDE_RASTERS = (".csv", ".tsv", *WORKBOOKS)


def read_weather(
    paths: Sequence[str | Path],
    sites: pd.DataFrame | None = None,
    *,
    source: str = "file",
    processes: int = 1,
    **settings: Any,
) -> Weather:
    """`sites` hold `well_id, lon, lat`. `settings` make a `WeatherSettings` and a `Layout`."""
    own = {field.name for field in fields(WeatherSettings)} & settings.keys()
    chosen = WeatherSettings(**{key: settings.pop(key) for key in own})
    tables, rasters = [str(path) for path in paths], []
    if source not in ("file", "demo") or any(map(is_raster, paths)):
        rasters = [path for path in tables if Path(path).suffix.lower() not in _BESIDE_RASTERS]
        tables = [path for path in tables if Path(path).suffix.lower() in _BESIDE_RASTERS]
    if chosen.lag_days and not rasters:
        raise InputError(
            "weather.lag_days applies to rasters. Leave it out: a table's row is known when it ends."
        )
    if chosen.predictors and chosen.needs_predictors and not tables and not chosen.holds:
        raise InputError(
            "weather.predictors are columns of a table. Add a CSV file or workbook to weather.path."
        )
    given: dict[str, Given] = {}
    if rasters:
        from phreatic.sources.manifest import data_files  # slow to load, and tables do without
        from phreatic.weather.rasters import read_rasters

        if sites is None or sites[["lon", "lat"]].isna().any(axis=None):
            raise InputError(
                f"{rasters[0]} is a raster, which is read at the wells. Give wells with coordinates."
            )
        given = read_rasters(data_files(rasters), sites, chosen, source, processes)
    if tables:
        for name, variable in read_tables(tables, sites, chosen, Layout("weather", **settings)).items():
            if name in given:
                raise InputError(
                    f"{name} is in both {given[name].origins[0].place} and {variable.origins[0].place}. "
                    "Give it in rasters or in tables."
                )
            given[name] = variable
    weather = Weather.assemble(given, sites, chosen.blank_rain)
    for line in repr(weather).splitlines():
        log.info("%s", line)
    if sites is not None:
        _tell_who_borrows(weather, given)
    return weather


def _tell_who_borrows(weather: Weather, given: dict[str, Given]) -> None:
    ids = weather.well_station.index
    for name, variable in given.items():
        if name in weather.predictors or any(station.serves != "named" for station in variable.stations):
            continue
        served = [
            well
            for station, parts in variable.stations.items()
            if any(np.isfinite(rows.value).any() for rows in parts)
            for well in station.wells
        ]
        if served and len(without := ids[~ids.isin(served)]):
            log.warning(
                "%d wells (%s) have no %s, and take the nearest well's.", len(without), listed(without), name
            )
