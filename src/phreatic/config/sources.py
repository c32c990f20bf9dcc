"""The region and the gridded inputs."""

from typing import Literal

from phreatic.config.base import OneOrMore, Section


class Region(Section):
    outline: str | None = None
    """The basin's polygon, in any format that geopandas reads."""
    bounds: tuple[float, float, float, float] | None = None
    """West, south, east and north in degrees, in place of an outline."""
    zones: str | None = None
    """Named polygons; scores and series are also given for each."""
    resolution: float = 0.25
    """Pixel size in degrees."""


class Grace(Section):
    source: OneOrMore[Literal["jpl", "csr", "gsfc", "file", "demo"]]
    path: str | None = None


class Land(Section):
    source: OneOrMore[Literal["noah", "vic", "clsm", "file", "demo"]]
    path: str | None = None


class Storage(Section):
    gapfill: Literal["seasonal_spline", "cubic_spline"] = "seasonal_spline"
