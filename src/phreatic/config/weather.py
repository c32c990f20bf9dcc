"""The weather, and further predictors such as pumping."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from phreatic.config.base import (
    DEMO_FOLDER,
    DateColumn,
    InputPath,
    OneOrMore,
    TableLayout,
    as_list,
    manifest_path,
)
from phreatic.weather.variables import UNIT_EXAMPLES, WEATHER, is_raster, parse_unit

Variable = Literal["precipitation_mm", "temperature_c", "pet_mm"]
Column = Literal[
    "well_id", "station", "lon", "lat", DateColumn, Variable, "temperature_min_c", "temperature_max_c"
]


class Weather(TableLayout):
    source: Literal["file", "peng", "era5_land", "land", "demo"] = "file"
    """Your own tables or rasters, Peng's rasters of China, ERA5-Land, or the study's land model."""
    path: OneOrMore[InputPath] | None = None
    """The files. A folder or a pattern stands for its files. With `era5_land` or `land`, tables of
    `predictors`."""
    columns: dict[Column, OneOrMore[str]] = {}
    """Our name for a column or a netCDF field, then the file's, as in `{precipitation_mm: RR}`."""
    predictors: Annotated[list[str], BeforeValidator(as_list)] = []
    """Further columns of the tables to use, such as pumping or river stage."""
    units: dict[Variable, str] = {}
    """As in `{precipitation_mm: 0.1 mm, temperature_c: degF}`. Without it: the unit that the file states,
    or else mm and °C."""
    steps: dict[str, Literal["day", "week", "month", "year"]] = {}
    """The time step of a variable or predictor, as in `{pumping: month}`, where its dates cannot show it."""
    dated_by: Literal["start", "end"] | None = None
    """Whether a date is the start or the end of its week or hour. Without it: the start, so that no value is
    used before it was measured."""
    blank_rain: Literal["dry", "missing"] | None = None
    """What blank and absent days mean in a record of rain that is never zero."""
    where: dict[str, OneOrMore[str]] = {}
    """Read only the rows that have these values, as in `{Station: 260}`."""
    stations: OneOrMore[InputPath] | None = None
    """Tables or GIS files of `station`, `lon` and `lat`. Each well takes its nearest station."""
    crs: str | None = None
    """The system of the stations' coordinates, where they are not degrees."""
    holds: dict[str, OneOrMore[str]] = {}
    """A variable or predictor, then the names of the rasters or column-per-well tables that hold it, as in
    `{precipitation_mm: "*.tif"}`. Needed only where their names do not say."""
    lag_days: int | None = Field(None, ge=0, le=730)
    """For rasters: days from the end of a month until it may be used. Without it: 0 for your own files,
    10 for ERA5-Land, 120 for the land model, and for Peng 180 after the year ends."""

    @model_validator(mode="after")
    def _describe_files(self) -> Self:
        demo = [f"{DEMO_FOLDER}/weather.csv"]
        if self.source == "demo" and self.path in (None, demo):
            self.path = demo
        elif self.source in ("file", "peng") and not self.path:
            raise ValueError(f"source: {self.source} needs a path")
        elif self.source not in ("file", "peng") and self.path and not self.predictors:
            raise ValueError(f"source: {self.source} reads no path; set source: file, or leave path out")
        elif self.predictors and not self.path:
            raise ValueError("predictors are columns of a table; name it in path")
        return self

    @model_validator(mode="after")
    def _name_variables(self) -> Self:
        if taken := set(self.predictors) & {"well", "well_id", "station", "date", "time", "lon", "lat"}:
            raise ValueError(f"a predictor cannot be called {taken.pop()}; rename its column")
        known = [*WEATHER, *self.predictors]
        for key, names in (("steps", self.steps), ("holds", self.holds)):
            if unknown := [name for name in names if name not in known]:
                raise ValueError(f"{key}: {unknown[0]} is not one of {', '.join(known)}")
        for name, text in self.units.items():
            if parse_unit(name, text) is None:
                raise ValueError(f"units: {text} is no unit of {name}; write {UNIT_EXAMPLES[name]}")
        return self

    @property
    def files(self) -> list[str]:
        """The weather's own files and, for a download, the manifest that lists its files."""
        return [manifest_path(self.source)] * (self.source == "era5_land") + (self.path or [])

    @property
    def is_table(self) -> bool:
        return self.source in ("file", "demo") and not any(map(is_raster, self.path or []))

    @property
    def layout(self) -> dict[str, Any]:
        """The keywords of `weather.read.read_weather`."""
        return self.model_dump(exclude={"path"})
