"""The well records."""

from typing import Literal

from phreatic.config.base import OneOrMore, Section


class Wells(Section):
    source: Literal["file", "usgs", "demo"] = "file"
    sites: str | None = None
    levels: OneOrMore[str] | None = None
    measure: Literal["depth", "head"] | None = None
    unit: Literal["m", "cm", "ft"] | None = None
    aquifer: str | None = None
