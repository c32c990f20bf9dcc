"""A whole study's config."""

from typing import Any

from phreatic.config.base import Section
from phreatic.config.forecast import Forecast
from phreatic.config.reconstruct import Reconstruct
from phreatic.config.sources import Grace, Land, Region, Storage
from phreatic.config.weather import Weather
from phreatic.config.wells import Wells


class Study(Section):
    region: Region | None = None
    grace: Grace | None = None
    land: Land | None = None
    storage: Storage = Storage()
    wells: Wells | None = None
    weather: Weather | None = None
    reconstruct: Reconstruct | None = None
    forecast: Forecast | None = None
    seed: int = 0

    @property
    def synthetic(self) -> bool:
        return any(
            "demo" in part.source for part in (self.grace, self.land, self.wells, self.weather) if part
        )

    @property
    def screenings(self) -> list[str]:
        """The jobs for which readings are screened; without either, as for a reconstruction."""
        return [job for job in ("reconstruct", "forecast") if getattr(self, job)] or ["reconstruct"]


def load_study(config: dict[str, Any]) -> Study:
    return Study.model_validate(config)
