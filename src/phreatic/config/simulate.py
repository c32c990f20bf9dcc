"""Heads simulated from weather and pumping."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from phreatic.config.base import InputPath, OneOrMore, Section
from phreatic.config.weather import Weather


class Scenario(Section):
    """Any other key is `precipitation`, `evaporation` or a predictor, with the factor that multiplies it."""

    factors: dict[str, Annotated[float, Field(ge=0)]] = {}
    warming_c: float = Field(0, ge=-15, le=15)
    start: date | None = None
    path: OneOrMore[InputPath] | None = None
    layout: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = {typed: str(typed).strip().lower() for typed in given}
        keys = {typed: "start" if key == "from" else key for typed, key in keys.items()}
        settings = {
            key: given[typed]
            for typed, key in keys.items()
            if key in cls.model_fields and given[typed] is not None
        }
        factors = {str(typed): given[typed] for typed, key in keys.items() if key not in cls.model_fields}
        if re.fullmatch(r"\d{4}(-\d\d)?", start := str(settings.get("start"))):
            settings["start"] = f"{start}-01-01"[:10]
        return {"factors": factors} | settings

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.factors or self.warming_c or self.path):
            raise ValueError(
                "changes nothing; give a factor, as in {precipitation: 0.8}, warming_c or a path"
            )
        if self.layout and not self.path:
            raise ValueError("layout describes the files of projections; name them in path")
        self.keywords  # noqa: B018 (checks the layout)
        return self

    @property
    def keywords(self) -> dict[str, Any]:
        """What `simulate.scenario_files.read_scenarios` takes."""
        layout = Weather.model_validate(self.layout | {"path": self.path}).layout if self.path else {}
        changes = self.factors | ({"warming_c": self.warming_c} if self.warming_c else {})
        return {
            "path": self.path,
            "layout": layout,
            "start": self.start and str(self.start),
            "changes": changes,
        }


class SimulatorSettings(Section):
    outlook_months: int = Field(6, ge=1, le=12)
    """Calendar months that the seasonal outlook covers."""
    effects: dict[str, Literal["raises", "lowers", "pumping", "basin_pumping"]] = {}
    """What a predictor does to heads: `raises`, `lowers`, `pumping` (lowers them, and is naturally 0) or
    `basin_pumping` (pumping whose effect levels off as it grows). Without it the readings decide, though a
    predictor called `pumping` always lowers heads."""
    trigger_head: str | None = None
    """The column of the sites that holds trigger levels as heads in metres. Without it: `trigger_m` or
    `trigger`, if there is one."""
    trigger_depth: str | None = None
    """Or the column that holds them as depths below ground in metres. Without it: `trigger_depth_m`."""

    @property
    def plan_settings(self) -> dict[str, Any]:
        return self.model_dump(include={"effects", "trigger_head", "trigger_depth"})


class Simulate(SimulatorSettings):
    scenarios: dict[str, Scenario] = {}
    """A name, then factors for `precipitation`, `evaporation` or any predictor, `warming_c`, and the day that
    they hold `from`, as in `{dry: {precipitation: 0.8, warming_c: 2}}`. Or a `path` to projections, one
    member a file, with any keys of `weather` that describe them under `layout`."""

    @field_validator("scenarios")
    @classmethod
    def _name_files(cls, scenarios: dict[str, Scenario]) -> dict[str, Scenario]:
        if unusable := [name for name in scenarios if not re.fullmatch(r"\w[\w.+ -]{0,59}", name)]:
            raise ValueError(f"{unusable[0]} cannot name a file; use up to 60 letters, digits, - and _")
        if len({name.casefold() for name in scenarios}) < len(scenarios):
            raise ValueError("two names differ only in letter case; rename one")
        return scenarios

    @property
    def scenario_settings(self) -> dict[str, dict[str, Any]]:
        return {name: scenario.keywords for name, scenario in self.scenarios.items()}

    @property
    def projections(self) -> list[str]:
        return [path for scenario in self.scenarios.values() for path in scenario.path or []]
