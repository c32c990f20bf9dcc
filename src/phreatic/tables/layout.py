"""A table of text, with its header and the role of each column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.headings import Headings, Spellings, plain, positions

HEADER_WITHIN_ROWS = 2000  # an RDB file lists every site above its header

_UNIT_HEADINGS = ("unit", "units", "unit_of_measure", "uom", "value unit", "value units", "einheit", "unité")
_LIKE_A_DATE = r"\d{4}[-/]\d\d?\b|\d\d?[-/.]\d\d?[-/.]\d{4}"


@dataclass(frozen=True)
class Layout:
    """What cannot be told from a file itself. Messages name these settings under `section`."""

    section: str
    date_format: str | None = None
    decimal: str | None = None
    missing: Sequence[float] = ()
    encoding: str = "utf-8"


@dataclass
class Sheet:
    place: str
    """The file, and the sheet where a workbook has several."""
    name: str
    header: list[str]
    preamble: list[list[str]]
    """The rows above the header."""
    roles: dict[str, int]
    cells: pd.DataFrame
    """Text, labelled by column position and by the row number that a spreadsheet shows."""
    layout: Layout
    separator: str | None = None

    def __getitem__(self, role: str) -> pd.Series:
        return self.cells[self.roles[role]]

    def position(self, heading: str) -> int | None:
        return positions(self.header).get(plain(heading))

    def unit_cells(self, column: int) -> list[pd.Series]:
        """Where a column's unit may stand, besides its heading: just below that, or in a column of units."""
        heading = re.split(r"[(\[]", self.header[column])[0]
        names = (f"{heading} unit", f"{heading} units", *_UNIT_HEADINGS)
        beside = [at for at in map(positions(self.header).get, map(plain, names)) if at is not None]
        return [self.cells[column].iloc[:1].astype("str"), *(self.cells[at] for at in beside[:1])]

    def lacks(self, role: str) -> InputError:
        return InputError(
            f"{self.place} has no {role} column; its columns are {listed(filter(None, self.header), 20)}. "
            f"Name the right one in {self.layout.section}.columns, as in {{{role}: ...}}."
        )


def listed(items: Any, most: int = 5) -> str:
    first = [str(item)[:200] for item in islice(items, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def make_sheet(
    place: str, name: str, head: list[list[str]], cells: pd.DataFrame, headings: Headings, layout: Layout
) -> Sheet:
    """`head` is the header, and every row above it."""
    header = [cell.strip() for cell in head[-1]]
    roles = headings.find_roles(header)
    cells.index = pd.RangeIndex(len(cells)) + len(head) + 1
    if len(cells) and cells.iloc[0].astype("str").str.fullmatch(r"\d+[sdn]").all():  # RDB's column widths
        cells = cells.iloc[1:]
    if not (filled := cells.notna().any(axis=1)).all():
        cells = cells[filled]
    if header[0] in ("", "Unnamed: 0", "index") and cells[0].count():
        role = _role_of_index(cells[0].dropna().iloc[:50].astype("str"), roles, headings.identifier)
        roles = {role: 0, **roles} if role else roles
    return Sheet(place, name, header, head[:-1], roles, cells, layout)


def _role_of_index(cells: pd.Series, roles: dict[str, int], identifier: str | None) -> str | None:
    """What a first column without a heading holds: dates, ids, or only the rows' numbers."""
    if cells.str.match(_LIKE_A_DATE).mean() >= 0.5:
        return "date"
    numbers_rows = cells.str.isdigit().all() and cells.is_unique and ("date" in roles or cells.iloc[0] == "0")
    return None if numbers_rows else identifier


def require_headings(headers: Sequence[Sequence[str]], columns: Spellings, key: str) -> None:
    """A mistyped heading must not let another column, or none, stand in for the one that was meant."""
    found = {heading for header in set(map(tuple, headers)) for heading in positions(header)}
    for spellings in columns.values():
        if not found & set(map(plain, spellings)):
            raise InputError(
                f"{key}: no file has a column {' or '.join(spellings)}. Choose among "
                f"{listed(dict.fromkeys(cell for header in headers for cell in header if cell), 30)}."
            )
