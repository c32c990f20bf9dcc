"""One sheet of levels, long or wide, as a row per reading."""

import logging

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import match_ids, parse_ids, parse_numbers, refuse_if_common
from phreatic.tables.dates import Dates, parse_dates, sheet_dates
from phreatic.tables.headings import Spellings, plain
from phreatic.tables.layout import Sheet, listed
from phreatic.wells.decisions import decide, stack
from phreatic.wells.headings import ANY_LEVEL
from phreatic.wells.labels import check_labels, other_rows, usgs_datums
from phreatic.wells.sites import places
from phreatic.wells.units import METRES

log = logging.getLogger(__name__)

_MAX_LEVEL_M = 6000  # no well lies higher or reaches deeper

Cells = tuple[pd.Series, Dates, pd.Series]
"""Each reading's well id, date and level as text, indexed by its row."""


def find_readings(sheet: Sheet, wells: pd.Index) -> Cells | InputError:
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
    is_named = match_ids(pd.Index([sheet.name]), wells)[0] >= 0
    if "level" not in roles:
        if found := _column_per_well(sheet, wells):
            return found
        wide = (
            f" If it has a column per well, head each with a site's id ({listed(wells, 3) or 'wells.sites'})."
        )
        return InputError(f"{sheet.lacks('level')}{wide * (not is_named)}")
    if not is_named:
        return InputError(
            f"{sheet.lacks('well_id')} If it is one well's, name it after that well's id in wells.sites."
        )
    return pd.Series(sheet.name, sheet.cells.index, "category"), sheet_dates(sheet), sheet["level"]


def require_one_level(sheet: Sheet) -> None:
    """Beside a column of water levels, one headed Depth may be the depth of the well."""
    heading = sheet.header[sheet.roles["level"]] if "level" in sheet.roles else ""
    others = [at for at in map(sheet.position, ANY_LEVEL) if at is not None]
    if others and plain(heading.split("(")[0]) in ("depth", *(f"depth{unit}" for unit in METRES)):
        raise InputError(
            f"{sheet.place}: either {heading} or {sheet.header[others[0]]} may hold the levels. Choose one "
            f"in wells.columns, as in {{level: {sheet.header[others[0]]}}}."
        )


def parse_readings(
    sheet: Sheet, cells: Cells, measure: str, unit: str, where: Spellings
) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """The usable readings (`level_m` is a head, or minus a depth), and a decision for every other one."""
    ids, dates, text = cells
    other, datum = other_rows(sheet, where, text.index), usgs_datums(sheet, measure, where, text.index)
    other = other if datum is None else other | (datum < 0)
    check_labels(sheet, text.index[~other], measure, unit)
    text = text.mask(other) if other.any() else text
    level_m, unreadable = parse_numbers(text, sheet, unit)
    unreadable &= ~np.isnat(dates.values)  # a footer, or a wide table's column of remarks
    if unit not in ("cm", "mm"):
        level_m[np.isin(level_m, [9999, 9999.9, 9999.99, 99999])] = np.nan
    level_m *= METRES[unit] * (-1 if measure == "depth" else 1)
    impossible = np.abs(level_m) > _MAX_LEVEL_M
    nameless = ids.isna().to_numpy() & ~np.isnan(level_m)
    refuse_if_common(unreadable, text, sheet, "levels cannot be read", f"Write them as numbers in {unit}.")
    refuse_if_common(nameless, text, sheet, "levels have no well id", "Give the id in every row.")

    columns = {
        "well_id": ids.array,
        "date": dates.values,
        "level_m": level_m,
        "row": text.index.to_numpy("int32"),
        "datum": np.zeros(len(text), "int8") if datum is None else datum,
    }
    table = pd.DataFrame(columns, copy=False)
    table["file"] = pd.Categorical.from_codes(np.zeros(len(table), "int8"), [sheet.place])
    faults = {
        "another quantity": other,
        "unreadable level": unreadable,
        "missing level": np.isnan(level_m),
        "impossible level": impossible,
        "no well id": nameless,
        "dated by the year alone": dates.year_alone > 0,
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


def require_possible_levels(readings: pd.DataFrame, decisions: list[pd.DataFrame]) -> None:
    """Impossible levels at a few wells are set aside. At most wells, they show a wrong unit or a code."""
    found = [table for table in decisions if (table["reason"] == "impossible level").any()]
    if not found:
        return
    bad = stack(found)
    wells = set(bad["well_id"].unique())
    common = len(bad) > max(3, (len(bad) + len(readings)) / 100) or readings.empty
    if common and len(wells) > len(wells.union(readings["well_id"].unique())) / 3:
        raise InputError(
            f"{places(bad.iloc[:6])}: {len(bad):,} levels exceed {_MAX_LEVEL_M} m. Check wells.unit, or "
            "list the codes for no value in wells.missing."
        )


def _column_per_date(sheet: Sheet) -> Cells | None:
    # Under a row of dates, every heading may be "Level".
    columns = sheet.cells.columns.difference([at for role, at in sheet.roles.items() if role != "level"])
    for headings in [sheet.header] if "date" in sheet.roles else [sheet.header, *sheet.preamble[-1:]]:
        row = pd.Series(headings, dtype="str").reindex(sheet.cells.columns)
        dates = parse_dates(row[columns].set_axis([sheet.cells.index.min() - 1] * len(columns)), sheet)
        if not np.isnat(dates.values).all():
            dated = np.flatnonzero(~np.isnat(dates.values) | (dates.year_alone > 0) | dates.unreadable)
            rows, which, text = _melt(sheet, columns[dated])
            return (
                parse_ids(sheet["well_id"]).iloc[rows],
                Dates(*(part[dated][which] for part in dates)),
                text,
            )
    return None


def _column_per_well(sheet: Sheet, wells: pd.Index) -> Cells | None:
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
