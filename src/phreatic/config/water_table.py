"""Maps of the water table, and storage from wells."""

from typing import Any, Literal

from pydantic import Field, PositiveFloat, field_validator

from phreatic.config.base import InputPath, Month, OneOrMore, Periods, Section


class WaterTable(Section):
    months: OneOrMore[Month] | None = None
    """The months to map. Without it: one a year, in the calendar month in which most wells are read."""
    changes: Periods = []
    """Pairs of months between which to map the change, as in `[[2005-03, 2018-03]]`. They join `months`.
    Without it: from the first of `months` to the last."""
    terrain: InputPath | None = None
    """A raster of the ground's elevation, in any coordinate system. It gives maps of depth, much better maps
    of head in hills, and the elevation of any site that lacks one."""
    terrain_unit: Literal["m", "ft"] = "m"
    """Of that raster's values."""
    specific_yield: float | tuple[float, float] | str | None = None
    """Turns levels into volumes: a fraction, a range such as `[0.05, 0.15]`, or the name of a column of the
    sites. For a confined aquifer, give its storativity."""
    confined: bool | None = None
    """Whether heads may stand above the ground. Without it: only near wells in which they have."""
    resolution: float | None = Field(None, ge=0.00001, le=3)
    """Cell size in degrees. Without it: about an eighth of the distance between wells."""
    max_distance_km: PositiveFloat | None = None
    """Cells farther than this from every well of their valley are left blank. Without it: far enough to close
    the usual gaps between wells."""
    scores: bool = True
    """Whether to score the maps at hidden wells, which takes up to five more fits."""

    @field_validator("specific_yield", mode="before")
    @classmethod
    def _is_yield(cls, given: Any) -> Any:
        values = given if isinstance(given, list | tuple) else [given]
        try:
            numbers = sorted(float(value) for value in values)
        except (TypeError, ValueError):
            if given is None or isinstance(given, str):
                return given
            numbers = []
        if len(numbers) not in (1, 2) or not all(0 < number < 1 for number in numbers):
            raise ValueError(
                "give a fraction such as 0.15 for 15%, a range such as [0.05, 0.15], or a column of the sites"
            )
        return numbers[0] if len(numbers) == 1 else tuple(numbers)

    @property
    def of_survey(self) -> dict[str, Any]:
        """The keywords of `water_table.step1_networks.survey`."""
        return self.model_dump(include={"months", "changes", "terrain", "terrain_unit", "max_distance_km"})
