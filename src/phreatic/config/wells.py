"""The well records."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from phreatic.config.base import DEMO_FOLDER, DateColumn, InputPath, OneOrMore, TableLayout, as_list

USGS_FOLDER = "results/downloads/usgs"

Column = Literal["well_id", DateColumn, "level", "lon", "lat", "elevation", "aquifer"]
Unit = Literal["m", "cm", "mm", "ft", "in"]


class Wells(TableLayout):
    source: Literal["file", "usgs", "demo"] = "file"
    """`usgs` downloads the region's field measurements, and takes none of the keys that describe files."""
    sites: OneOrMore[InputPath] | None = None
    """Tables or GIS files of `well_id`, `lon`, `lat` and optionally `elevation` and `aquifer`.
    Leave it out where the levels carry their own coordinates."""
    levels: OneOrMore[InputPath] | None = None
    """Tables of `well_id`, `date` and `level`, or with a column per date or per well.
    A folder or a pattern such as `data/*.csv` stands for its files."""
    measure: Literal["depth", "height", "head"] | None = None
    """Depth below ground, height above ground (negative below it), or head above a datum. Required for
    files: a wrong guess flips every result."""
    measure_confirmed: bool = False
    """Go on although the readings seem to contradict `measure` or `unit`, as overflowing wells' do."""
    unit: Unit | None = None
    """Unit of the levels. Required for files."""
    elevation_unit: Unit | None = None
    """Unit of the elevations, where `unit` is not `m` and their heading does not state it."""
    columns: dict[Column, OneOrMore[str]] = {}
    """Our name for a column, then the file's, as in `{well_id: Station}`. A list gives the names that
    different files use."""
    id_columns: Annotated[list[str], BeforeValidator(as_list)] = []
    """Headings that together make a well's id, as in `[Borehole, Screen]`. They are joined by `_`."""
    where: dict[str, OneOrMore[str]] = {}
    """Read only the rows of levels that have these values, as in `{Parameter: Water level}`."""
    average_repeats: bool = False
    """Average a well's levels at one time, even where they look like two screens or sensors."""
    crs: str | None = None
    """The coordinates' system, such as `EPSG:25832`. Without it: a GIS file's own, or degrees on WGS 84."""
    aquifer: str | None = None
    """The aquifer to map and take trends of, where the sites name several. Forecasts keep them all."""
    screen: bool = True
    """Set aside spikes, flat lines and misread wells, and mend datum jumps. `false` trusts every reading."""

    @model_validator(mode="after")
    def _describe_files(self) -> Self:
        if self.source == "file":
            needed = {
                "levels": "name the file of readings",
                "measure": "write depth (below ground) or head (above a datum)",
                "unit": "write m, cm, mm, ft or in",
            }
            if lacking := [
                f"{key} is missing: {fix}" for key, fix in needed.items() if not getattr(self, key)
            ]:
                raise ValueError("; ".join(lacking))
            return self
        # The demo and the download both write plain tables of depths in metres.
        folder = DEMO_FOLDER if self.source == "demo" else USGS_FOLDER
        fixed = {
            "sites": [f"{folder}/wells.csv"],
            "levels": [f"{folder}/levels.csv"],
            "measure": "depth",
            "unit": "m",
        }
        for key, value in self.model_dump(
            exclude={"source", "aquifer", "screen", "measure_confirmed", "average_repeats"},
            exclude_defaults=True,
        ).items():
            if value != fixed.get(key):
                raise ValueError(
                    f"{key} describes your own files; leave out either {key} or source: {self.source}"
                )
        for key, value in fixed.items():
            setattr(self, key, value)
        self.measure_confirmed = self.average_repeats = True  # a download cannot be told another way
        return self

    @property
    def layout(self) -> dict[str, Any]:
        """The keywords of `wells.read.read_wells`."""
        return self.model_dump(exclude={"source", "sites", "levels", "aquifer", "screen"})
