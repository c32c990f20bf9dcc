"""Checks of the wells and the weather."""

import logging
from typing import Any

from phreatic.command.checks.spans import span
from phreatic.weather.tables import read_weather
from phreatic.wells.read import read_wells

log = logging.getLogger(__name__)


def check_wells(study: Any, bounds: Any) -> Any:
    wells = read_wells(study.wells.levels, study.wells.sites or [], region=bounds, **study.wells.layout)
    level_m = wells.readings["level_m"]
    log.info(
        "%s; levels from %.2f to %.2f m (heads, or minus depths)",
        span(wells.readings["date"], "%Y-%m-%d"),
        level_m.min(),
        level_m.max(),
    )
    return wells


def check_weather(study: Any, wells: Any) -> Any:
    if not study.weather.is_table:
        log.info("Not checked: rasters are sampled during the run.")
        return None
    weather = read_weather(study.weather.path, wells.sites["well_id"], **study.weather.layout)
    log.info("%s", span(weather["date"], "%Y-%m-%d"))
    return weather
