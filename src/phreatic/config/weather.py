"""The weather that drives forecasts."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from phreatic.config.base import DEMO_FOLDER, InputPath, OneOrMore, TableLayout, as_list, manifest_path

Column = Literal[
    "well_id", "date", "time", "year", "month", "day", "precipitation_mm", "temperature_c", "pet_mm"
]


class Weather(TableLayout):
    source: Literal["file", "peng", "era5_land", "land", "demo"] = "file"
    """Your own tables or monthly rasters, Peng's rasters of China, ERA5-Land, or the study's land model."""
    path: OneOrMore[InputPath] | None = None
    """The files, for `file` and `peng`. A folder or a pattern stands for its files."""
    columns: dict[Column, OneOrMore[str]] = {}
    """Our name for a column, then the table's, as in `{precipitation_mm: RR}`."""
    predictors: Annotated[list[str], BeforeValidator(as_list)] = []
    """Further columns of the table to forecast from, such as pumping or river stage."""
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
        elif self.source not in ("file", "peng") and self.path:
            raise ValueError(f"source: {self.source} reads no path; set source: file, or leave path out")
        if self.lag_days and self.is_table:
            raise ValueError("lag_days applies to rasters; a table's row is known from its last day on")
        if self.predictors and not self.is_table:
            raise ValueError("predictors are columns of a table, so they need source: file")
        if taken := set(self.predictors) & {"well", "well_id", "start", "date", "available"}:
            raise ValueError(f"a predictor cannot be called {taken.pop()}; rename its column")
        return self

    @property
    def files(self) -> list[str]:
        """The weather's own files or, for a download, the manifest that lists them."""
        return [manifest_path(self.source)] if self.source == "era5_land" else self.path or []

    @property
    def is_table(self) -> bool:
        rasters = (".nc", ".nc4", ".tif", ".tiff")
        return self.source in ("file", "demo") and not any(
            file.lower().endswith(rasters) for file in self.path or []
        )

    @property
    def layout(self) -> dict[str, Any]:
        """The keywords of `wells.weather.read_weather`."""
        return self.model_dump(include={"columns", "predictors", *TableLayout.model_fields})
