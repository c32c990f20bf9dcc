"""Weather from text files and workbooks."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import parse_ids, unwanted_rows
from phreatic.tables.dates import sheet_dates, stray_dates
from phreatic.tables.headings import Headings
from phreatic.tables.layout import Layout, Sheet, listed, require_headings
from phreatic.tables.sheets import read_sheets, sheets_with
from phreatic.weather.columns import column_unit, column_values
from phreatic.weather.places import STATION_HEADINGS, Places, join_unplaced
from phreatic.weather.rows import Given, Rows, Station, rows_by_station
from phreatic.weather.settings import WeatherSettings
from phreatic.weather.variables import HEADINGS, RAIN, TEMPERATURE
from phreatic.wells.headings import COORDINATES

log = logging.getLogger(__name__)

_EXTREMES = ("temperature_min_c", "temperature_max_c")
_UNIT_ENDINGS = {TEMPERATURE: ("degc", "f", "degf", "k"), "": ("mm", "cm", "m", "in", "inch", "inches")}


class _Series(NamedTuple):
    """The cells that hold one variable."""

    variable: str
    columns: tuple[int, ...]
    """One, or a day's least and greatest temperature."""
    stations: Sequence[Station | None]
    groups: list[tuple[int, np.ndarray]]
    """Each station's position in `stations`, and its rows."""


def read_tables(
    paths: Sequence[str | Path], sites: pd.DataFrame | None, settings: WeatherSettings, layout: Layout
) -> dict[str, Given]:
    """Tables may split the record by years, by wells or stations, or by variables."""
    headings, places = _headings(settings), Places(sites, settings, layout)
    given: dict[str, Given] = {}
    headers = [sheet.header for sheet, _ in places.listings]
    for path in map(Path, paths):
        sheets = sheets_with(read_sheets(path, headings, layout), ["date"])
        headers += [sheet.header for sheet in sheets]
        problems = []
        for sheet in (_chosen_rows(sheet, settings) for sheet in sheets):
            found = list(_find_series(sheet, path, places, settings))
            problems += [] if found else [_no_variable(sheet, path, settings)]
            _read_series(sheet, found, settings, given)
        if len(problems) == len(sheets):
            require_headings(headers, settings.columns if len(paths) == 1 else {}, "weather.columns")
            raise problems[0]
        for problem in problems:
            log.warning("Skipped: %s", problem)
    require_headings(headers, settings.columns, "weather.columns")
    require_headings(
        headers, {key: headings.spellings.get(key, [key]) for key in settings.where}, "weather.where"
    )
    absent = {name: headings.spellings[name] for name in settings.predictors if name not in given}
    require_headings(headers, absent if settings.needs_predictors else {}, "weather.predictors")
    if not any(variable.stations for variable in given.values()):
        wells = "" if sites is None else f" ({listed(sites['well_id'], 3)})"
        raise InputError(
            f"{listed(paths)}: there is no row{' that passes weather.where' * bool(settings.where)}, or none "
            f"names one of the study's wells{wells}. Check the export."
        )
    for name, variable in given.items():
        join_unplaced(name, variable)
        places.require_near(variable.stations)
    return given


def _headings(settings: WeatherSettings) -> Headings:
    variables = {
        name: [
            *words,
            *(f"{word} {unit}" for word in words for unit in _UNIT_ENDINGS.get(name, _UNIT_ENDINGS[""])),
        ]
        for name, words in HEADINGS.items()
    }
    variables |= {name: [name] for name in (*_EXTREMES, "value", *settings.predictors)}
    usual = {"well_id": ["well_id", "well"], "station": STATION_HEADINGS, **COORDINATES, **variables}
    usual["date"] = [
        f"{step} {side}" for step in ("week", "period") for side in ("start", "starting", "end", "ending")
    ]
    named = {name: [name] for name in settings.predictors} | dict(settings.columns)
    headings = Headings.dated(usual, named, variables, "well_id")
    dates = [*headings.spellings["date"], *headings.spellings["year"]]  # pumping is often known by the year
    return replace(headings, spellings={**headings.spellings, "date": dates})


def _chosen_rows(sheet: Sheet, settings: WeatherSettings) -> Sheet:
    unwanted = unwanted_rows(sheet, settings.where)
    if len(unwanted) and unwanted.all():
        log.info("%s: no row passes weather.where", sheet.place)
    return replace(sheet, cells=sheet.cells[~unwanted]) if unwanted.any() else sheet


def _find_series(sheet: Sheet, path: Path, places: Places, settings: WeatherSettings) -> Iterator[_Series]:
    columns = {
        name: (sheet.roles[name],) for name in (*HEADINGS, *settings.predictors) if name in sheet.roles
    }
    for name, (column,) in columns.items():
        twins = {at for at in map(sheet.position, settings.columns.get(name, [])) if at is not None}
        if len(twins) > 1 or sheet.header.count(sheet.header[column]) > 1:
            raise InputError(
                f"{sheet.place} has several columns of {name}. Keep one; or head each with its well's id, "
                f"and name the file in weather.holds, as in {{{name}: {path.name}}}."
            )
    found: dict[str, tuple[int, ...]] = dict(columns)
    if sheet.roles.keys() >= set(_EXTREMES):
        found.setdefault(TEMPERATURE, tuple(sheet.roles[name] for name in _EXTREMES))
    variable = None if found else settings.variable_of(path, sheet.name)
    if variable and "value" in sheet.roles:
        found[variable] = (sheet.roles["value"],)
    if found:
        stations, station = places.of_rows(sheet, path)
        groups = rows_by_station(station)
        yield from (_Series(name, at, stations, groups) for name, at in found.items())
    elif variable:  # a column per well or station
        names = parse_ids(pd.Series(sheet.header, dtype="str")).drop(list(sheet.roles.values())).dropna()
        everything = [(0, np.arange(len(sheet.cells)))]
        for column, owner in zip(names.index, places.of_columns(pd.Index(names, dtype="str")), strict=True):
            yield from [_Series(variable, (column,), [owner], everything)] if owner else []


def _no_variable(sheet: Sheet, path: Path, settings: WeatherSettings) -> InputError:
    variable = settings.variable_of(path, sheet.name)
    wide = (
        "If it has a column per place, head each with a well's id, or list the stations in weather.stations."
        if variable
        else f"If it has a column per well, name it in weather.holds, as in {{{RAIN}: {path.name}}}."
    )
    return InputError(f"{sheet.lacks(variable or RAIN)} {wide}")


def _read_series(
    sheet: Sheet, found: list[_Series], settings: WeatherSettings, given: dict[str, Given]
) -> None:
    if not found or not len(sheet.cells):
        return
    dates = sheet_dates(sheet)
    is_yearly = bool(dates.year_alone.any()) and np.isnat(dates.values).all()
    if is_yearly:
        time = np.where(dates.year_alone > 0, (dates.year_alone - 1970).astype("M8[Y]"), dates.values)
    else:  # 24:00 closes its own day
        time = dates.values - dates.ends_day.astype("m8[s]")
    undated = np.isnat(time) | stray_dates(time)
    if (lost := undated & (dates.unreadable | (dates.year_alone > 0) | ~np.isnat(time))).any():
        shown = listed(sheet.cells.index[lost])
        log.warning(
            "%s, rows %s: %d rows without a usable date are set aside.", sheet.place, shown, lost.sum()
        )
    side = re.search(r"(?i)(?<![a-z])(start|end)", sheet.header[sheet.roles["date"]])
    numbers = sheet.cells.index.to_numpy("int32")

    for name, columns, stations, groups in found:
        units = [column_unit(sheet, column, name, settings.unit(name)) for column in columns]
        values = np.mean(
            [column_values(sheet, at, name, unit) for at, unit in zip(columns, units, strict=True)], 0
        )
        variable = given.setdefault(name, Given([], {}))
        rows = Rows(time.astype(int), values, np.full(len(time), len(variable.origins), "int32"), numbers)
        variable.origins.append(
            settings.origin(
                sheet.place, name, units[0], "year" * bool(is_yearly), side[1].lower() if side else None
            )
        )
        for number, own in groups:
            if station := stations[number]:
                variable.stations.setdefault(station, []).append(rows.take(own[~undated[own]]))
    used = {*sheet.roles.values(), *(at for series in found for at in series.columns)}
    if unused := [cell for at, cell in enumerate(sheet.header) if cell and at not in used]:
        log.info("%s: columns not used: %s", sheet.place, listed(unused, 12))
