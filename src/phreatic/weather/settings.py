"""What the user says of the weather's files. The config reference explains each setting."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from phreatic.tables.headings import Spellings, plain
from phreatic.weather.rows import STEP_DAYS, Origin
from phreatic.weather.variables import NAMES, Unit, parse_unit


@dataclass(frozen=True)
class WeatherSettings:
    columns: Spellings = field(default_factory=dict)
    predictors: Sequence[str] = ()
    needs_predictors: bool = True
    where: Spellings = field(default_factory=dict)
    holds: Spellings = field(default_factory=dict)
    stations: Sequence[str] | None = None
    crs: str | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    steps: Mapping[str, str] = field(default_factory=dict)
    dated_by: str | None = None
    blank_rain: str | None = None
    lag_days: int | None = None

    def unit(self, variable: str) -> Unit | None:
        return parse_unit(variable, self.units[variable]) if variable in self.units else None

    def origin(
        self, place: str, variable: str, unit: Unit, step: str = "", dated_by: str | None = None
    ) -> Origin:
        """The settings overrule the `step` and `dated_by` that a file shows."""
        step_days = STEP_DAYS.get(self.steps.get(variable, step), 0)
        return Origin(place, unit.is_rate, variable in self.units, step_days, self.dated_by or dated_by)

    def variable_of(self, path: str | Path, sheet: str = "") -> str | None:
        """What a file holds, by the setting `holds`, or else by a word in its name or its folder's."""
        path = Path(path)
        for variable, patterns in self.holds.items():
            names = (path.as_posix().lower(), path.name.lower(), sheet.lower())
            if any(fnmatch(name, pattern.lower()) for name in names for pattern in patterns):
                return variable
        for name in (sheet, path.stem, path.parent.name):
            words = set(re.findall(r"t2m|et0|[a-z]+", name.lower()))
            found = [variable for variable, names in NAMES.items() if words & set(names)]
            found = [predictor for predictor in self.predictors if plain(predictor) in plain(name)] or found
            if len(found) == 1:
                return found[0]
        return None
