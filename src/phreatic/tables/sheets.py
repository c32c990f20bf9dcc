"""A user's text files and workbooks as tables of text."""

import csv
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from phreatic.errors import InputError
from phreatic.tables.delimited import read_delimited
from phreatic.tables.headings import Headings
from phreatic.tables.layout import HEADER_WITHIN_ROWS, Layout, Sheet, make_sheet

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_TEXT_MB, MAX_WORKBOOK_MB = 1000, 50


def read_sheets(path: str | Path, headings: Headings, layout: Layout) -> list[Sheet]:
    """Each table of a text file, or each sheet of a workbook that is not empty."""
    path = Path(path)
    is_workbook = path.suffix.lower() in WORKBOOKS
    limit_mb = MAX_WORKBOOK_MB if is_workbook else MAX_TEXT_MB
    try:
        if path.stat().st_size > limit_mb * 1e6:
            raise InputError(f"{path} is over the limit of {limit_mb} MB. Split it into several files.")
        return _worksheets(path, headings, layout) if is_workbook else read_delimited(path, headings, layout)
    except (OSError, CalamineError, csv.Error, UnicodeError, pa.ArrowInvalid) as error:
        save = f"Save it as CSV UTF-8, or set {layout.section}.encoding (such as cp1252, gb18030 or utf-16)."
        remedy = "Export it again." if is_workbook else save
        raise InputError(f"{path} cannot be read as a table: {str(error).strip()}. {remedy}") from None


def sheet_from_rows(
    rows: list[list[Any]], place: str, name: str, headings: Headings, layout: Layout
) -> Sheet:
    text = [[_as_text(cell) for cell in row] for row in rows]
    _, top = headings.find_header(text[:HEADER_WITHIN_ROWS])
    cells = pd.DataFrame(text[top + 1 :], columns=range(len(text[top])), dtype="str").replace("", None)
    return make_sheet(place, name, text[: top + 1], cells, headings, layout)


def sheets_with(sheets: Sequence[Sheet], roles: Collection[str]) -> list[Sheet]:
    """The sheets of one file that have all `roles`: a workbook also holds notes and other tables."""
    fitting = [sheet for sheet in sheets if sheet.roles.keys() >= set(roles)]
    if not fitting:
        nearest = max(sheets, key=lambda sheet: len(sheet.roles))
        raise nearest.lacks(next(role for role in roles if role not in nearest.roles))
    return fitting


def _as_text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _worksheets(path: Path, headings: Headings, layout: Layout) -> list[Sheet]:
    # Opened as bytes, since agencies hand out xlsx files named .xls.
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    tables = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
        for name in book.sheet_names
    }
    tables = {name: rows for name, rows in tables.items() if rows}
    if not tables:
        raise InputError(f"{path} is empty. Export it again.")
    if len(tables) == 1:
        return [sheet_from_rows(tables.popitem()[1], str(path), path.stem, headings, layout)]
    return [
        sheet_from_rows(rows, f"{path} (sheet {name})", name, headings, layout)
        for name, rows in tables.items()
    ]
