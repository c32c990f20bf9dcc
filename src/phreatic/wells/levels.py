"""One sheet of levels, long or wide, as a row per reading."""

import logging
import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import distinct, match_ids, parse_ids, parse_numbers, refuse_if_common
from phreatic.tables.dates import Dates, parse_dates, sheet_dates
from phreatic.tables.layout import Sheet, listed
from phreatic.wells.decisions import decide
from phreatic.wells.units import METRES, stated_unit

log = logging.getLogger(__name__)

# One USGS visit gives a depth and an elevation on each datum. The first code present is read.
_USGS_CODES = {"depth": ["72019"], "head": ["62611", "62610", "72150"]}
_NOT = {"head": r"(?i)depth|bgl|below", "depth": r"(?i)(\b|m)a\.?m?\.?s\.?l|above|elevation"}
_MAX_LEVEL_M = 6000  # no well lies higher or reaches deeper

_Cells = tuple[pd.Series, Dates, pd.Series]
"""Each reading's well id, date and level as text, indexed by its row."""


def find_readings(sheet: Sheet, wells: pd.Index) -> _Cells | InputError:
    """The sheet's readings, or the reason why it is no table of levels. `wells` are the sites' ids."""
    roles = sheet.roles.keys()
    if roles >= {"date", "level"} and sheet.header.count(heading := sheet.header[sheet.roles["level"]]) > 1:
        raise InputError(f"{sheet.place} has several columns named {heading}. Rename all but one.")
    if roles >= {"well_id", "date", "level"}:
        return parse_ids(sheet["well_id"]), sheet_dates(sheet), sheet["level"]
    if "well_id" in roles:
        return _column_per_date(sheet) or sheet.lacks("level" if "date" in roles else "date")
    if "date" not in roles:
        return sheet.lacks("date" if "level" in roles else "well_id")
    if "level" not in roles:
        return _column_per_well(sheet, wells) or sheet.lacks("well_id")
    if match_ids(pd.Index([sheet.name]), wells)[0] < 0:
        return sheet.lacks("well_id")
    return pd.Series(sheet.name, sheet.cells.index, "category"), sheet_dates(sheet), sheet["level"]


def parse_readings(
    sheet: Sheet, cells: _Cells, measure: str, unit: str, where: Mapping[str, Sequence[str]]
) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """The usable readings (`level_m` is a head, or minus a depth), and a decision for every other one."""
    ids, dates, text = cells
    other = _other_rows(sheet, measure, where, text.index)
    _check_labels(sheet, text.index, other, measure, unit)
    text = text.mask(other) if other.any() else text
    level_m, unreadable = parse_numbers(text, sheet, unit)
    unreadable &= ~np.isnat(dates.values)  # a footer, or a wide table's column of remarks
    if unit != "cm":
        level_m[np.isin(level_m, [9999, 9999.9, 9999.99, 99999])] = np.nan
    level_m *= METRES[unit] * (-1 if measure == "depth" else 1)
    impossible = np.abs(level_m) > _MAX_LEVEL_M
    nameless = ids.isna().to_numpy() & ~np.isnan(level_m)
    refuse_if_common(unreadable, text, sheet, "levels cannot be read", f"Write them as numbers in {unit}.")
    refuse_if_common(
        impossible,
        text,
        sheet,
        f"levels exceed {_MAX_LEVEL_M} m",
        "Check wells.unit, or list the codes for no value in wells.missing.",
    )
    refuse_if_common(nameless, text, sheet, "levels have no well id", "Give the id in every row.")

    columns = {
        "well_id": ids.array,
        "date": dates.values,
        "level_m": level_m,
        "row": text.index.to_numpy("int32"),
    }
    table = pd.DataFrame(columns, copy=False)
    table["file"] = pd.Categorical.from_codes(np.zeros(len(table), "int8"), [sheet.place])
    faults = {
        "another quantity": other,
        "unreadable level": unreadable,
        "missing level": np.isnan(level_m),
        "impossible level": impossible,
        "no well id": nameless,
        "dated by the year alone": dates.year_only,
        "unreadable date": np.isnat(dates.values),
    }
    usable, decisions = np.ones(len(table), bool), []
    for reason, fault in faults.items():
        found = np.flatnonzero(fault & usable)
        shown = {"detail": text.iloc[found].to_numpy()} if reason == "unreadable level" else {}
        decisions += [decide(table.iloc[found], reason, **shown)] if len(found) else []
        usable[found] = False
        if len(found) and reason.startswith(("unreadable", "impossible", "no ")):
            log.warning("%s, rows %s: set aside (%s).", sheet.place, listed(text.index[found]), reason)
    return table[usable] if decisions else table, decisions


def _check_labels(sheet: Sheet, rows: pd.Index, other: np.ndarray, measure: str, unit: str) -> None:
    """What the file says of its levels must not contradict the config."""
    heading = sheet.header[sheet.roles["level"]] if "level" in sheet.roles else ""
    if re.search(_NOT[measure], heading):
        raise InputError(
            f"{sheet.place}: the levels are headed {heading!r}, but wells.measure is {measure}. Correct one."
        )
    units = sheet["unit"].loc[rows[~other]].dropna().unique() if "unit" in sheet.roles else []
    for label in (heading, *units):
        if stated_unit(label) not in (None, unit):
            raise InputError(
                f"{sheet.place}: levels are labelled {label!r}, but wells.unit is {unit}. Correct one."
            )


def _other_rows(sheet: Sheet, measure: str, where: Mapping[str, Sequence[str]], rows: pd.Index) -> np.ndarray:
    """Which of `rows` hold something else than the level that was asked for."""
    wanted = dict(where)
    if "parameter" in sheet.roles and sheet.roles["parameter"] not in map(sheet.roles.get, where):
        present = set(distinct(sheet["parameter"])[1])
        if present & {*_USGS_CODES["depth"], *_USGS_CODES["head"]}:
            wanted["parameter"] = [next((code for code in _USGS_CODES[measure] if code in present), "none")]
    other = np.zeros(len(rows), bool)
    for column, values in wanted.items():
        if column not in sheet.roles:
            raise InputError(
                f"wells.where: {sheet.place} has no column {column}; it has {listed(sheet.header, 20)}."
            )
        codes, text = distinct(sheet[column].loc[rows])
        other |= ~text.str.casefold().isin([value.casefold() for value in values]).to_numpy()[codes]
    return other


def _column_per_date(sheet: Sheet) -> _Cells | None:
    # Under a row of dates, every heading may be "Level".
    columns = sheet.cells.columns.difference([at for role, at in sheet.roles.items() if role != "level"])
    for headings in [sheet.header] if "date" in sheet.roles else [sheet.header, sheet.above]:
        row = pd.Series(headings, dtype="str").reindex(sheet.cells.columns)
        dates = parse_dates(row[columns].set_axis([sheet.cells.index.min() - 1] * len(columns)), sheet)
        if not np.isnat(dates.values).all():
            dated = np.flatnonzero(~np.isnat(dates.values) | dates.year_only | dates.unreadable)
            rows, which, text = _melt(sheet, columns[dated])
            return (
                parse_ids(sheet["well_id"]).iloc[rows],
                Dates(*(part[dated][which] for part in dates)),
                text,
            )
    return None


def _column_per_well(sheet: Sheet, wells: pd.Index) -> _Cells | None:
    ids = parse_ids(pd.Series(sheet.header, dtype="str")).drop(list(sheet.roles.values())).dropna()
    if (match_ids(pd.Index(ids, dtype="str"), wells) < 0).all():
        return None
    rows, which, text = _melt(sheet, ids.index)
    return ids.iloc[which], Dates(*(part[rows] for part in sheet_dates(sheet))), text


def _melt(sheet: Sheet, columns: pd.Index) -> tuple[np.ndarray, np.ndarray, pd.Series]:
    """The filled cells of `columns`: their positions among the rows and among `columns`, and their text."""
    text = pd.concat([sheet.cells[column].astype("str") for column in columns])
    filled = text.notna().to_numpy()
    which, rows = np.divmod(np.flatnonzero(filled).astype("int32"), max(len(sheet.cells), 1))
    return rows, which, text[filled]
