"""Weather from pandas objects."""

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import NO_VALUE
from phreatic.tables.frames import dated
from phreatic.tables.headings import plain
from phreatic.weather.limits import is_code
from phreatic.weather.rows import Given, Origin, Rows, Station, rows_by_station
from phreatic.weather.variables import HEADINGS, RAIN


def given_in_frame(weather: pd.DataFrame | pd.Series) -> dict[str, Given]:
    if isinstance(weather, pd.Series):
        weather = weather.to_frame(_variable(weather.name) or RAIN)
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
    return next((name for name, words in HEADINGS.items() if plain(str(heading)) in map(plain, words)), None)
