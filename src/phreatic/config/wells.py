"""The well records."""

from typing import Any, Literal, Self

from pydantic import model_validator

from phreatic.config.base import DEMO_FOLDER, OneOrMore, TableLayout

USGS_FOLDER = "results/downloads/usgs"

Column = Literal["well_id", "date", "level", "lon", "lat", "elevation", "aquifer"]


class Wells(TableLayout):
    source: Literal["file", "usgs", "demo"] = "file"
    """`usgs` downloads the field measurements in the region, and needs none of the keys that describe files."""
    sites: OneOrMore[str] | None = None
    """Tables or GIS files of `well_id`, `lon`, `lat` and optionally `elevation` and `aquifer`.
    Leave it out where the levels carry their own coordinates."""
    levels: OneOrMore[str] | None = None
    """Tables of `well_id`, `date` and `level`, or with a column per date or per well.
    A folder or a pattern such as `data/*.csv` stands for its files."""
    measure: Literal["depth", "head"] | None = None
    """Depth below ground, or head above a datum. Required for files: a wrong guess flips every result."""
    unit: Literal["m", "cm", "ft"] | None = None
    """Unit of the levels. Required for files."""
    elevation_unit: Literal["m", "cm", "ft"] | None = None
    """Unit of the elevations. Required where `unit` is not `m` and the sites have elevations."""
    columns: dict[Column, OneOrMore[str]] = {}
    """Our name for a column, then the file's, as in `{well_id: Station}`. A list gives the names that
    different files use."""
    crs: str | None = None
    """The coordinates' system, such as `EPSG:25832`. Without it: a GIS file's own, or degrees on WGS 84."""
    aquifer: str | None = None
    """The aquifer to map, where the sites name several. Forecasts keep every aquifer."""
    screen: bool = True
    """Set aside spikes and flat lines and mend datum jumps. `false` trusts every reading."""

    @model_validator(mode="after")
    def _describe_files(self) -> Self:
        if self.source != "file":
            # The demo and the download both write plain tables of depths in metres.
            folder = DEMO_FOLDER if self.source == "demo" else USGS_FOLDER
            self.sites, self.levels = [f"{folder}/wells.csv"], [f"{folder}/levels.csv"]
            self.measure, self.unit = "depth", "m"
        return self

    @property
    def layout(self) -> dict[str, Any]:
        """The keywords of `wells.read.read_wells`."""
        return self.model_dump(exclude={"source", "sites", "levels", "aquifer", "screen"})
