"""A whole study's config."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from phreatic.config.base import DEMO_FOLDER, Section, as_list
from phreatic.config.forecast import Forecast
from phreatic.config.messages import explain
from phreatic.config.paths import find_inputs
from phreatic.config.reconstruct import Reconstruct
from phreatic.config.report import Report
from phreatic.config.simulate import Simulate
from phreatic.config.sources import Downloads, Grace, Land, Region, Storage
from phreatic.config.water_table import WaterTable
from phreatic.config.weather import Weather
from phreatic.config.wells import Wells
from phreatic.errors import InputError

_NEEDS = {
    "grace": ("region", "land"),
    "reconstruct": ("region", "grace", "land", "wells"),
    "forecast": ("wells",),
    "simulate": ("wells", "weather"),
    "weather": ("wells",),
    "water_table": ("wells",),
}


class Study(Section):
    name: str = ""
    """Titles the page and the figures. By default it is the name of the study's folder."""
    region: Region | None = None
    """The basin. With `grace` and `land` it gives storage and its trends."""
    grace: Grace | None = None
    """Total water storage."""
    land: Land | None = None
    """The land model, whose soil, snow and canopy water is subtracted from total storage."""
    storage: Storage = Storage()
    """How groundwater storage is derived."""
    downloads: Downloads = Downloads()
    """What is fetched, and where it is kept."""
    wells: Wells | None = None
    """The well records."""
    weather: Weather | None = None
    """The weather that drives forecasts and simulations."""
    reconstruct: Reconstruct | None = None
    """Monthly levels on the grid. Needs `region`, `grace`, `land` and `wells`."""
    forecast: Forecast | None = None
    """Weekly forecasts at the wells. Needs `wells`, and does much better with `weather`."""
    simulate: Simulate | None = None
    """Heads from weather and pumping, filled gaps, droughts, an outlook and scenarios. Needs `wells` and
    `weather`; `simulate: {}` is enough."""
    water_table: WaterTable | None = None
    """Maps of head and depth to water, and storage from wells. Needs only `wells`."""
    report: Report = Report()
    """What the figures show."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Seeds every random choice."""

    @model_validator(mode="after")
    def _demo_or_real(self) -> Self:
        demo = [section for section, sources in self._sources.items() if "demo" in sources]
        real = [section for section, sources in self._sources.items() if set(sources) != {"demo"}]
        outline = f"{DEMO_FOLDER}/outline.geojson"
        if self.region and self.region.outline != outline:
            real.append("region")
        if demo and real:
            raise ValueError(
                f"demo data ({', '.join(demo)}) cannot be mixed with real data ({', '.join(real)}); "
                "give each section a real source, or leave it out"
            )
        if "grace" in demo and not self.region:
            self.region = Region(outline=outline, zones=f"{DEMO_FOLDER}/zones.geojson")
        return self

    @model_validator(mode="after")
    def _sections_fit(self) -> Self:
        needs = {section: needed for section, needed in _NEEDS.items() if getattr(self, section)}
        if self.wells and self.wells.source == "usgs":
            needs["wells with source: usgs"] = ("region",)
        if self.weather and self.weather.source == "land":
            needs["weather with source: land"] = ("land",)
        elif self.land:
            needs["land"] = ("region", "grace")
        for section, needed in needs.items():
            if lacking := [other for other in needed if not getattr(self, other)]:
                raise ValueError(
                    f"{section} needs {' and '.join(lacking)}; add what is lacking, or leave it out"
                )
        if not (self.grace or self.wells):
            raise ValueError("there is nothing to do; give region, grace and land, or wells")
        return self

    @property
    def _sources(self) -> dict[str, list[str]]:
        sections = {"grace": self.grace, "land": self.land, "wells": self.wells, "weather": self.weather}
        return {name: as_list(section.source) for name, section in sections.items() if section}

    @property
    def synthetic(self) -> bool:
        return ["demo"] in self._sources.values()


def parse_study(config: Any) -> Study:
    """Check the settings alone."""
    try:
        return Study.model_validate(config)
    except ValidationError as error:
        raise InputError(explain(error)) from None


def load_study(config: Any, folder: str | Path = ".") -> Study:
    """Check the settings, and find the input files that they name in the study's `folder`."""
    study = parse_study(config)
    study.name = " ".join(study.name.split()) or Path(folder).resolve().name
    find_inputs(study, Path(folder))
    return study
