"""Weather tables, from hourly to monthly, as rows that say which days they cover."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import match_ids, parse_ids, parse_numbers, refuse_if_common
from phreatic.tables.dates import sheet_dates
from phreatic.tables.layout import Layout, Sheet, listed, require_headings
from phreatic.tables.sheets import read_sheets, sheets_with
from phreatic.wells.headings import as_lists, weather_headings

log = logging.getLogger(__name__)

# Unit, and the least and most that a row can hold.
_VARIABLES = {
    "precipitation_mm": ("mm", 0, 9500),
    "temperature_c": ("°C", -90, 60),
    "pet_mm": ("mm", -50, 1000),
}
_TOTALS = ("precipitation_mm", "pet_mm")


def read_weather(
    paths: Sequence[str | Path],
    wells: Sequence[str] | pd.Series,
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    predictors: Sequence[str] = (),
    **settings: Any,
) -> pd.DataFrame:
    """Rows of `start` and `date` (the first and last day covered), `available` and the variables.

    `well_id` is there if any table has it; a table without one holds for all `wells`. Tables may split
    the record by years, by wells or by variables. `settings` make a `Layout`.
    """
    layout, ids = Layout("weather", **settings), pd.Index(wells, dtype="str")
    variables = list(dict.fromkeys([*_VARIABLES, *predictors]))
    columns = as_lists(columns)
    names = weather_headings(variables, columns)
    sheets = [sheet for path in paths for sheet in sheets_with(read_sheets(path, names, layout), ["date"])]
    headers = [sheet.header for sheet in sheets]
    require_headings(headers, columns, "weather.columns")
    require_headings(headers, {name: names[name] for name in predictors}, "weather.predictors")
    tables = [table for sheet in sheets if len(table := _read_sheet(sheet, variables, ids))]
    if not tables:
        raise InputError(
            f"{listed(paths)}: no row has a date, a value and, if wells are named, one of the study's "
            f"({listed(ids, 3)}). Check the export."
        )
    weather = _join(tables, len(ids)) if len(tables) > 1 else tables[0]
    weather = weather.dropna(axis=1, how="all").assign(available=weather["date"])
    if (weather["well"] < 0).all():
        return weather.drop(columns="well")
    if len(without := ids.delete(weather["well"].unique())):
        log.warning("%s has no weather for %d wells (%s).", listed(paths), len(without), listed(without))
    weather.insert(0, "well_id", ids[weather.pop("well")])
    return weather


def _read_sheet(sheet: Sheet, variables: Sequence[str], wells: pd.Index) -> pd.DataFrame:
    """`well` is a position among `wells`, or -1 for all."""
    present = [name for name in variables if name in sheet.roles]
    if not present:
        raise sheet.lacks("precipitation_mm")
    values = {name: _read_variable(sheet, name) for name in present}
    table = pd.DataFrame({"well": -1, "date": sheet_dates(sheet).values, **values}, sheet.cells.index)
    usable = table["date"].notna()
    if "well_id" in sheet.roles:
        named = parse_ids(sheet["well_id"]).cat
        table["well"] = np.r_[match_ids(named.categories, wells), -1][named.codes]
        usable &= table["well"] >= 0
    if not usable.all():
        log.warning(
            "%s, rows %s: %d rows without a date or a known well are set aside.",
            sheet.place,
            listed(table.index[~usable]),
            (~usable).sum(),
        )
    if table.loc[usable, present].isna().all(axis=None):
        return table[:0]
    return _spans(_one_row_a_day(table[usable], sheet), sheet)


def _read_variable(sheet: Sheet, name: str) -> np.ndarray:
    unit, least, most = _VARIABLES.get(name, ("", -np.inf, np.inf))
    values, unreadable = parse_numbers(sheet[name], sheet, unit)
    impossible = (values < least) | (values > most)
    refuse_if_common(
        unreadable, sheet[name], sheet, f"values of {name} cannot be read", "Write them as numbers."
    )
    if impossible.sum() > np.isfinite(values).sum() / 2:
        raise InputError(
            f"{sheet.place}, rows {listed(sheet.cells.index[impossible])}: most values of {name} are outside "
            f"{least} to {most}. Convert them to {unit}, or list the codes for no value in weather.missing."
        )
    if (bad := unreadable | impossible).any():
        rows = listed(sheet.cells.index[bad])
        log.warning("%s, rows %s: %d bad values of %s are set aside.", sheet.place, rows, bad.sum(), name)
    log.info("%s: %s has a value in %d of %d rows", sheet.place, name, np.isfinite(values).sum(), len(values))
    return np.where(impossible, np.nan, values)


def _one_row_a_day(table: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    table = table.sort_values(["well", "date"])
    day = table["date"].dt.floor("D")
    if not ((table["well"].diff() == 0) & (day == day.shift())).any():
        return table.assign(date=day)
    table = table.drop_duplicates()
    if (clash := table.duplicated(["well", "date"], keep=False)).any():
        raise InputError(
            f"{sheet.place}, rows {listed(table.index[clash])}: different values for one date. Keep one "
            "station, or name the column of wells in weather.columns, as in {well_id: ...}."
        )
    days = table.assign(date=day).groupby(["well", "date"])
    daily = days.mean()
    totals = daily.columns.intersection(_TOTALS)
    daily[totals] = days[totals].sum(min_count=1)
    return daily.reset_index()


def _spans(table: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    """A row covers the days since the previous one, except after a gap, where it covers the usual step.

    A monthly row covers its calendar month, whichever day it bears, so it is unknown until that ends.
    """
    days = table["date"].diff().dt.days.where(table["well"].diff() == 0)
    usual = days.groupby(table["well"]).transform("median").fillna(1).round()
    _refuse_mixed_steps(days, usual, table["date"], sheet)
    days = days.where(days <= 2 * usual - 1, usual)
    month, monthly = table["date"].to_numpy().astype("M8[M]"), usual.between(28, 31)
    start = np.where(monthly, month, table["date"].to_numpy().astype("M8[D]") - (days.to_numpy(int) - 1))
    end = np.where(monthly, (month + 1).astype("M8[D]") - 1, table["date"])
    table = table.assign(date=end.astype("M8[s]"))
    table.insert(1, "start", start.astype("M8[s]"))
    return table.reset_index(drop=True)


def _refuse_mixed_steps(days: pd.Series, usual: pd.Series, dates: pd.Series, sheet: Sheet) -> None:
    """Six steps in a row of a very different length are no gaps, and their totals would be misplaced."""
    other = ((days >= 4 * usual) & (days >= 7)) | ((4 * days <= usual) & (usual >= 7))
    if (mixed := other.rolling(6).sum() == 6).any():
        raise InputError(
            f"{sheet.place}: the rows near {dates[mixed].iloc[0]:%Y-%m-%d} are {days[mixed].iloc[0]:.0f} "
            f"days apart, and most are {usual[mixed].iloc[0]:.0f}. Put each time step in a file of its own, "
            "and list them in weather.path; or add the missing dates as empty or zero rows."
        )


def _join(tables: Sequence[pd.DataFrame], wells: int) -> pd.DataFrame:
    """Where tables overlap, the first one's value holds."""
    if any((table["well"] >= 0).any() for table in tables):
        everywhere = pd.DataFrame({"well": range(wells)})
        tables = [
            everywhere.merge(table.drop(columns="well"), how="cross") if (table["well"] < 0).all() else table
            for table in tables
        ]
    return pd.concat(tables).groupby(["well", "start", "date"], as_index=False).first()
