"""Checks of the wells and the weather."""

import logging

from phreatic.command.checks.spans import span
from phreatic.config.inputs import weather_files
from phreatic.config.study import Study
from phreatic.weather.read import read_weather
from phreatic.weather.record import Weather
from phreatic.wells.observations import Wells
from phreatic.wells.read import read_wells
from phreatic.wells.sites import Bounds
from phreatic.wells.wetness import require_rising_with_rain

log = logging.getLogger(__name__)


def check_wells(study: Study, bounds: Bounds | None) -> Wells:
    assert study.wells
    wells = read_wells(study.wells.levels or [], study.wells.sites or [], region=bounds, **study.wells.layout)
    level_m = wells.readings["level_m"]
    log.info(
        "%s; levels from %.2f to %.2f m (heads, or minus depths)",
        span(wells.readings["date"], "%Y-%m-%d"),
        level_m.min(),
        level_m.max(),
    )
    return wells


def check_weather(study: Study, wells: Wells) -> Weather:
    assert study.weather
    weather = read_weather(weather_files(study), wells.sites, **study.weather.layout)
    require_rising_with_rain(wells, weather)
    return weather
