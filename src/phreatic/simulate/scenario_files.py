"""A config's scenarios as the keywords of a fitted simulator's `scenario`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.weather.read import read_weather
from phreatic.weather.record import Weather
from phreatic.weather.variables import TOTALS

MOST_CHANGE = 2.5
"""A projection whose totals differ from the record's by a larger factor is in another unit."""


def read_scenarios(
    scenarios: Mapping[str, dict[str, Any]], recorded: Weather, sites: pd.DataFrame
) -> dict[str, dict[str, Any]]:
    """Each scenario has `start`, `changes`, and for projections `path` and `layout`."""
    keywords = {}
    for name, scenario in scenarios.items():
        try:
            layout = scenario["layout"] | {"predictors": recorded.predictors, "needs_predictors": False}
            members = [_read(path, layout, recorded, sites) for path in scenario["path"] or []]
            for weather in members or [recorded]:
                weather.between(weather.days[0], weather.days[0]).scaled(**scenario["changes"])
                if scenario["start"] and pd.Timestamp(scenario["start"]) > weather.days[-1]:
                    raise InputError(
                        f"from is after the weather's end, {weather.days[-1]:%Y-%m-%d}. Start earlier."
                    )
        except InputError as error:
            hint = " For projections, a key of `weather` goes under the scenario's `layout`." * (
                "weather." in str(error)
            )
            raise InputError(f"simulate.scenarios.{name}: {error}{hint}") from None
        keywords[name] = {"weather": members, "start": scenario["start"], **scenario["changes"]}
    return keywords


def _read(path: str, layout: dict[str, Any], recorded: Weather, sites: pd.DataFrame) -> Weather:
    weather = read_weather([path], sites, **layout)
    for name in weather.variables.keys() & recorded.variables.keys() & set(TOTALS):
        given_mm, usual_mm = (365 * np.nanmean(one.variables[name].values) for one in (weather, recorded))
        if len(weather.days) > 3650 and not usual_mm / MOST_CHANGE < given_mm < usual_mm * MOST_CHANGE:
            raise InputError(
                f"{path} has {given_mm:,.0f} mm a year of {name}, and the record {usual_mm:,.0f}. State "
                "its unit in weather.units, or correct its bias."
            )
    return weather
