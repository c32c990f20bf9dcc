"""Weather from pandas objects."""

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import NO_VALUE
from phreatic.tables.frames import dated
from phreatic.tables.headings import plain
from phreatic.weather.limits import is_code
from phreatic.weather.rows import Given, Origin, Rows, Station, rows_by_station
from phreatic.weather.variables import HEADINGS, NAMES, RAIN


def given_in_frame(weather: pd.DataFrame | pd.Series) -> dict[str, Given]:
    if isinstance(weather, pd.Series):
        weather = weather.to_frame(_variable_of_series(weather.name))
    if not isinstance(weather, pd.DataFrame):
        raise InputError(
            f"The weather is a {type(weather).__name__}. Give a pandas DataFrame or Series, or read files "
            "with phreatic.read_weather."
        )
    time, table = dated(weather, "The weather")
    stations, station = [Station()], np.zeros(len(table), int)
    if "well_id" in table:
        station, ids = pd.factorize(table.pop("well_id").astype("str"))
        stations = [Station(well, "named", (well,)) for well in ids]
    groups = rows_by_station(np.where(np.isnat(time), -1, station))
    given = {}
    for heading, cells in table.items():
        name = _variable(heading) or str(heading)
        if name in given:
            raise InputError(f"The weather has two columns of {name}. Keep one.")
        try:
            values = cells.to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError):
            raise InputError(f"The weather's column {heading} does not hold numbers. Drop it.") from None
        values = np.where(
            is_code(name, values, 1), np.inf, np.where(np.isin(values, NO_VALUE), np.nan, values)
        )
        rows = Rows(time.astype(int), values, np.zeros(len(time), "int32"), np.zeros(len(time), "int32"))
        given[name] = Given([Origin("The weather")], {stations[at]: [rows.take(own)] for at, own in groups})
    return given


def _variable(heading: object) -> str | None:
    spellings = {plain(word): name for name in HEADINGS for word in (*HEADINGS[name], *NAMES[name])}
    return spellings.get(plain(str(heading)))


def _variable_of_series(name: object) -> str:
    """Rain, unless it is named otherwise. A river's stage in metres would pass for rain in millimetres."""
    if not isinstance(name, str):
        return RAIN
    if not _variable(name) and plain(name) != "pumping":
        raise InputError(
            f"The weather is a Series named {name}. If it is rain, give series.rename('precipitation_mm'). "
            "If it is a predictor, such as a river's stage, give series.to_frame()."
        )
    return name
