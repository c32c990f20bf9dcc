"""The weather that drives forecasts."""

from typing import Literal

from phreatic.config.base import Section


class Weather(Section):
    source: Literal["file", "peng", "era5_land", "land", "demo"]
    path: str | None = None
