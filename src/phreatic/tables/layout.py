"""A table of text, and where its header and columns are."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd

from phreatic.errors import InputError

HEADER_WITHIN_ROWS = 2000  # an RDB file lists every site above its header

Names = Mapping[str, Sequence[str]]
"""Each role that a column can play, with the headings that it may have, the likeliest first."""


@dataclass(frozen=True)
class Layout:
    """What cannot be told from a file itself. Messages name these settings under `section`."""

    section: str = "wells"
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
    above: list[str]
    """The row over the header, which can hold a date for each column."""
    roles: dict[str, int]
    cells: pd.DataFrame
    """Text, labelled by column position and by the row number that a spreadsheet shows."""
    layout: Layout
    separator: str | None = None

    def __getitem__(self, role: str) -> pd.Series:
        return self.cells[self.roles[role]]

    def lacks(self, role: str) -> InputError:
        return InputError(
            f"{self.place} has no {role} column; its columns are {listed(filter(None, self.header), 20)}. "
            f"Name the right one in {self.layout.section}.columns, as in {{{role}: ...}}."
        )


def listed(items: Any, most: int = 5) -> str:
    first = [str(item)[:200] for item in islice(items, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def plain(text: str) -> str:
    """`text` without the case, spacing and punctuation in which two spellings of a name differ."""
    # A colon stays: it marks "Date:" as a label above the table, not as a heading.
    return re.sub(r"[^\w:]|_", "", unicodedata.normalize("NFKC", text).casefold())


def find_header(rows: Sequence[Sequence[str]], names: Names) -> tuple[tuple[int, int], int]:
    """The first row with the most known headings, and how well it fits."""
    known = {plain(spelling) for spellings in names.values() for spelling in spellings}
    best, top, since = (0, 0), 0, 0
    for number, row in enumerate(rows):
        if (fit := (len(known & _keys(row).keys()), sum(map(bool, row)))) > best:
            best, top, since = fit, number, 0
        since += bool(row) and not row[0].startswith("#")
        if since > (2 if best[0] > 2 else 50):
            break
    return best, top


def find_roles(header: Sequence[str], names: Names) -> dict[str, int]:
    headings = _keys(header)
    roles: dict[str, int] = {}
    for role, spellings in names.items():
        found = (headings[key] for key in map(plain, spellings) if key in headings)
        if (position := next(found, -1)) >= 0:
            roles[role] = position
    return roles


def make_sheet(
    place: str, name: str, head: list[list[str]], cells: pd.DataFrame, names: Names, layout: Layout
) -> Sheet:
    header = [cell.strip() for cell in head[-1]]
    roles = find_roles(header, names)
    cells.index = pd.RangeIndex(len(cells)) + len(head) + 1
    if len(cells) and cells.iloc[0].astype("str").str.fullmatch(r"\d+[sdn]").all():  # RDB's column widths
        cells = cells.iloc[1:]
    if not (filled := cells.notna().any(axis=1)).all():
        cells = cells[filled]
    return Sheet(place, name, header, head[-2] if len(head) > 1 else [], roles, cells, layout)


def require_headings(headers: Sequence[Sequence[str]], columns: Names, key: str) -> None:
    """A mistyped heading must not let another column, or none, stand in for the one that was meant."""
    found = {heading for header in set(map(tuple, headers)) for heading in _keys(header)}
    for spellings in columns.values():
        if not found & set(map(plain, spellings)):
            raise InputError(
                f"{key}: no file has a column {' or '.join(spellings)}. Choose among "
                f"{listed(dict.fromkeys(cell for header in headers for cell in header if cell), 30)}."
            )


def _keys(header: Sequence[str]) -> dict[str, int]:
    """Each heading's position, also without its brackets unless these tell it from another."""
    whole = [plain(cell) for cell in header]
    bare = [plain(re.split(r"[(\[]", cell)[0]) for cell in header]
    spellings = Counter(key for key, _ in set(zip(bare, whole, strict=True)))
    keys = [*enumerate(whole), *((position, key) for position, key in enumerate(bare) if spellings[key] == 1)]
    return {key: position for position, key in reversed(keys) if key}
