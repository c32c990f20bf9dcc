"""A user's text file or workbook as a table of text, from its header down."""

import csv
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineError, CalamineWorkbook

from phreatic.errors import InputError

logger = logging.getLogger(__name__)

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_TEXT_MB, MAX_WORKBOOK_MB = 1000, 50
_HEADER_WITHIN_ROWS = 2000  # an RDB file lists every site above its header
# Columns of few distinct values, which take far less memory as categories.
_REPETITIVE = ("well_id", "date", "time", "lon", "lat", "elevation", "aquifer", "parameter", "unit")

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


def read_sheets(paths: Sequence[str | Path], names: Names, layout: Layout) -> Iterator[Sheet]:
    """One sheet per text file, and one per worksheet that has any of the `names`."""
    for path in map(Path, paths):
        is_workbook = path.suffix.lower() in WORKBOOKS
        limit_mb = MAX_WORKBOOK_MB if is_workbook else MAX_TEXT_MB
        try:
            if path.stat().st_size > limit_mb * 1e6:
                raise InputError(f"{path} is over the limit of {limit_mb} MB. Export fewer wells or years.")
            yield from _worksheets(path, names, layout) if is_workbook else [_text(path, names, layout)]
        except (OSError, CalamineError, csv.Error, UnicodeError, pa.ArrowInvalid) as error:
            remedy = (
                f"Save it as CSV UTF-8, or set {layout.section}.encoding (such as cp1252, gb18030 or utf-16)."
            )
            remedy = "Export it again." if is_workbook else remedy
            raise InputError(f"{path} cannot be read as a table: {str(error).strip()}. {remedy}") from None


def sheet_from_rows(rows: list[list[Any]], place: str, name: str, names: Names, layout: Layout) -> Sheet:
    text = [[_as_text(cell) for cell in row] for row in rows]
    _, top = _find_header(text[:_HEADER_WITHIN_ROWS], names)
    cells = pd.DataFrame(text[top + 1 :], columns=range(len(text[top])), dtype="str").replace("", None)
    return _sheet(place, name, text[: top + 1], cells, names, layout)


def sheets_with(sheets: Sequence[Sheet], roles: Collection[str]) -> list[Sheet]:
    """The sheets of one file that have all `roles`: a workbook also holds notes and other tables."""
    fitting = [sheet for sheet in sheets if sheet.roles.keys() >= set(roles)]
    if not fitting:
        nearest = max(sheets, key=lambda sheet: len(sheet.roles))
        raise nearest.lacks(next(role for role in roles if role not in nearest.roles))
    return fitting


def require_headings(headers: Sequence[Sequence[str]], columns: Names, key: str) -> None:
    """A mistyped heading must not let another column, or none, stand in for the one that was meant."""
    found = {heading for header in set(map(tuple, headers)) for heading in _keys(header)}
    for spellings in columns.values():
        if not found & set(map(plain, spellings)):
            raise InputError(
                f"{key}: no file has a column {' or '.join(spellings)}. Choose among "
                f"{listed(dict.fromkeys(cell for header in headers for cell in header if cell), 30)}."
            )


def _as_text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _keys(header: Sequence[str]) -> dict[str, int]:
    """Each heading's position, also without its brackets unless these tell it from another."""
    whole = [plain(cell) for cell in header]
    bare = [plain(re.split(r"[(\[]", cell)[0]) for cell in header]
    spellings = Counter(key for key, _ in set(zip(bare, whole, strict=True)))
    keys = [*enumerate(whole), *((position, key) for position, key in enumerate(bare) if spellings[key] == 1)]
    return {key: position for position, key in reversed(keys) if key}


def _roles(header: Sequence[str], names: Names) -> dict[str, int]:
    headings = _keys(header)
    roles: dict[str, int] = {}
    for role, spellings in names.items():
        found = (headings[key] for key in map(plain, spellings) if key in headings)
        if (position := next(found, -1)) >= 0:
            roles[role] = position
    return roles


def _find_header(rows: Sequence[Sequence[str]], names: Names) -> tuple[tuple[int, int], int]:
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


def _sheet(
    place: str, name: str, head: list[list[str]], cells: pd.DataFrame, names: Names, layout: Layout
) -> Sheet:
    header = [cell.strip() for cell in head[-1]]
    roles = _roles(header, names)
    cells.index = pd.RangeIndex(len(cells)) + len(head) + 1
    if len(cells) and cells.iloc[0].astype("str").str.fullmatch(r"\d+[sdn]").all():  # RDB's column widths
        cells = cells.iloc[1:]
    if not (filled := cells.notna().any(axis=1)).all():
        cells = cells[filled]
    return Sheet(place, name, header, head[-2] if len(head) > 1 else [], roles, cells, layout)


def _worksheets(path: Path, names: Names, layout: Layout) -> list[Sheet]:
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
        return [sheet_from_rows(tables.popitem()[1], str(path), path.stem, names, layout)]
    return [
        sheet_from_rows(rows, f"{path} (sheet {name})", name, names, layout) for name, rows in tables.items()
    ]


def _text(path: Path, names: Names, layout: Layout) -> Sheet:
    encoding = "utf-8-sig" if plain(layout.encoding) == "utf8" else layout.encoding
    with path.open(encoding=encoding, newline="") as file:
        lines = list(islice(file, _HEADER_WITHIN_ROWS))
    if not (text := "".join(lines)).strip():
        raise InputError(f"{path} is empty. Export it again.")

    def rows(separator: str) -> Any:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)

    # The separator is the one that makes the best header.
    fits = {separator: _find_header(rows(separator), names) for separator in ",;\t|" if separator in text}
    if not fits:
        raise InputError(f"{path} has no columns. Separate them with commas, semicolons or tabs.")
    separator = max(fits, key=lambda separator: fits[separator][0])
    reader = rows(separator)
    head = list(islice(reader, fits[separator][1] + 1))
    skip, roles = reader.line_num, _roles(head[-1], names)
    # Some programs end each row, though not the header, with a separator.
    width = max(len(head[-1]), len(next(reader, [])))
    repetitive = {roles[role] for role in _REPETITIVE if role in roles}
    coded = pa.dictionary(pa.int32(), pa.string())
    schema = pa.schema((str(at), coded if at in repetitive else pa.large_string()) for at in range(width))
    cells = (
        _body(path, layout.encoding, separator, skip, schema)
        if len(lines) > skip
        else schema.empty_table().to_pandas()
    )
    cells = cells.rename(columns=int)
    if (overflow := cells.iloc[:, len(head[-1]) :].notna().any(axis=1)).any():
        raise _too_many_cells(path, cells.index[overflow] + skip + 1, separator)
    sheet = _sheet(str(path), path.stem, head, cells.iloc[:, : len(head[-1])], names, layout)
    sheet.separator = separator
    _refuse_open_quotes(sheet)
    return sheet


def _refuse_open_quotes(sheet: Sheet) -> None:
    """A quote that is never closed takes the following rows into its cell."""
    mark = f"[{sheet.separator}]"
    whole_row = rf"\n(?:[^\n{sheet.separator}]*{mark}){{{min(max(len(sheet.header) - 1, 1), 50)}}}"
    for _, cells in sheet.cells.items():
        text = cells.cat.categories.astype("str").to_series() if cells.dtype == "category" else cells
        text = text[text.str.contains("\n", regex=False)]
        if len(text) and len(text := text[text.str.contains(whole_row) & text.str.contains(rf"{mark}\d")]):
            raise InputError(
                f"{sheet.place}, rows {listed(cells.index[cells.isin(text)])}: a quotation mark is not closed, "
                "which hides the rows below it. Close or remove it."
            )


def _body(path: Path, encoding: str, separator: str, skip: int, schema: pa.Schema) -> pd.DataFrame:
    """Arrow reads the rows of the usual length, and hands over the others, such as a footer."""
    odd: dict[int, list[str]] = {}

    def keep(row: Any) -> str:
        odd[row.number - skip - 1] = next(
            csv.reader([row.text], delimiter=separator, skipinitialspace=True), []
        )
        return "skip"

    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=2**23, skip_rows=skip, column_names=schema.names, encoding=encoding
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=keep
        ),
        pyarrow.csv.ConvertOptions(column_types=schema, null_values=["", " "], strings_can_be_null=True),
    )
    if not odd:
        return table.to_pandas(self_destruct=True)
    if long := [number + skip + 1 for number, row in odd.items() if any(row[len(schema) :])]:
        raise _too_many_cells(path, long, separator)
    padded = [
        {name: cell or None for name, cell in zip(schema.names, row, strict=False)} for row in odd.values()
    ]
    table = pa.concat_tables([table, pa.Table.from_pylist(padded, schema)])
    cells = table.to_pandas(self_destruct=True)
    cells.index = cells.index.delete(list(odd)).append(pd.Index(list(odd)))
    return cells.sort_index()


def _too_many_cells(path: Path, rows: Any, separator: str) -> InputError:
    return InputError(
        f"{path}, rows {listed(rows)}: more cells than the header has. "
        f"Put quotes round any value that contains {separator!r}."
    )
