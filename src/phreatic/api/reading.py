"""Wells and weather from files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from phreatic.api.settings import checked
from phreatic.config import weather as weather_config
from phreatic.config import wells as wells_config
from phreatic.config.paths import files_named
from phreatic.errors import InputError
from phreatic.weather import read as weather_files
from phreatic.weather.record import Weather
from phreatic.wells import read as well_files
from phreatic.wells.observations import Wells
from phreatic.wells.wetness import require_rising_with_rain

Paths = str | Path | Sequence[str | Path]


def read_wells(levels: Paths, sites: Paths | None = None, **settings: Any) -> Wells:
    """Read a file, folder, pattern or list of `levels`, placed by `sites` or by their own coordinates.

    The settings are those of the config's `wells`. `measure` (depth, height or head) and `unit` are required.
    """
    files = {"levels": files_named("levels", levels), "sites": sites and files_named("sites", sites)}
    chosen = checked(wells_config.Wells, settings | files)
    if later := chosen.model_fields_set & {"aquifer", "screen"}:
        raise InputError(f"{later.pop()} is a setting of the model that uses the wells. Give it there.")
    return well_files.read_wells(chosen.levels or [], chosen.sites or [], **chosen.layout)


def read_weather(path: Paths, wells: Wells | pd.DataFrame | None = None, **settings: Any) -> Weather:
    """Read a file, folder, pattern or list of tables or rasters, with the settings of the config's `weather`.

    Give the `wells` for rasters, and for files that are named after their wells.
    """
    files = {"path": files_named("path", path)}
    if settings.get("stations"):
        files["stations"] = files_named("stations", settings["stations"])
    # A study finds ERA5-Land's and the land model's files by itself. Here they are given.
    product = {"source": settings.pop("source")} if settings.get("source") in ("era5_land", "land") else {}
    chosen = checked(weather_config.Weather, settings | files)
    sites = wells.sites if isinstance(wells, Wells) else wells
    if sites is not None and not (
        isinstance(sites, pd.DataFrame) and {"well_id", "lon", "lat"} <= set(sites)
    ):
        raise InputError("wells must come from phreatic.read_wells, or be a table of well_id, lon and lat.")
    weather = weather_files.read_weather(chosen.files, sites, **chosen.layout | product)
    if isinstance(wells, Wells):
        require_rising_with_rain(wells, weather)
    return weather
