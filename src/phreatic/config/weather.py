"""The weather that drives forecasts."""

from typing import Any, Literal, Self

from pydantic import model_validator

from phreatic.config.base import DEMO_FOLDER, OneOrMore, TableLayout

Column = Literal["well_id", "date", "precipitation_mm", "temperature_c", "pet_mm"]


class Weather(TableLayout):
    source: Literal["file", "peng", "era5_land", "land", "demo"] = "file"
    """Your own tables or monthly rasters, Peng's rasters of China, ERA5-Land, or the study's land model."""
    path: OneOrMore[str] | None = None
    """The files, for `file` and `peng`. A folder or a pattern stands for its files."""
    columns: dict[Column, OneOrMore[str]] = {}
    """Our name for a column, then the table's, as in `{precipitation_mm: RR}`."""
    predictors: list[str] = []
    """Further columns of the table to forecast from, such as pumping or river stage."""

    @model_validator(mode="after")
    def _describe_files(self) -> Self:
        if self.source == "demo":
            self.path = [f"{DEMO_FOLDER}/weather.csv"]
        return self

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
