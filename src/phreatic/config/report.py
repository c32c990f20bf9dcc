"""The figures."""

from typing import Any, Literal

from pydantic import field_validator

from phreatic.config.base import Section


class Report(Section):
    hydrographs: int | Literal["all"] = 12
    """How many wells `figures/hydrographs` and `figures/level_hydrographs` show: that many of those most
    worth a look, or `all`. The page has every well in either case."""

    @field_validator("hydrographs", mode="before")
    @classmethod
    def _is_count(cls, given: Any) -> Any:
        if given != "all" and not (str(given).strip().isdecimal() and int(given) > 0):
            raise ValueError("give a number of wells, from 1, or the word all")
        return given
