"""CSV, TSV and RDB files."""

import csv
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from phreatic.errors import InputError
from phreatic.tables.headings import Headings, plain
from phreatic.tables.layout import HEADER_WITHIN_ROWS, Layout, Sheet, listed, make_sheet


def read_delimited(path: Path, headings: Headings, layout: Layout) -> list[Sheet]:
    """The file's table, after any short ones that stand above it, such as a table of its sites."""
    encoding = "utf-8-sig" if plain(layout.encoding) == "utf8" else layout.encoding
    with path.open(encoding=encoding, newline="") as file:
        lines = list(islice(file, HEADER_WITHIN_ROWS))
    if not (text := "".join(lines)).strip():
        raise InputError(f"{path} is empty. Export it again.")

    def rows(separator: str) -> Any:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)

    # The separator is the one that makes the best header.
    fits = {separator: headings.find_header(rows(separator)) for separator in ",;\t|" if separator in text}
    if not fits:
        raise InputError(f"{path} has no columns. Separate them with commas, semicolons or tabs.")
    separator = max(fits, key=lambda separator: fits[separator][0])
    first_rows = list(rows(separator))
    tops = _header_rows(first_rows, fits[separator][1], headings)
    sheets = []
    for top, end in pairwise(tops):
        body = [dict(enumerate(row)) for row in first_rows[top + 1 : end]]
        cells = pd.DataFrame(body, columns=range(len(first_rows[top]))).astype("str").replace("", None)
        sheets.append(make_sheet(str(path), path.stem, first_rows[: top + 1], cells, headings, layout))

    reader = rows(separator)
    head = list(islice(reader, tops[-1] + 1))
    skip, roles = reader.line_num, headings.find_roles(head[-1])
    # Some programs end each row, though not the header, with a separator.
    width = max(len(head[-1]), len(next(reader, [])))
    repetitive = {at for role, at in roles.items() if role not in headings.measured}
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
    sheets.append(make_sheet(str(path), path.stem, head, cells.iloc[:, : len(head[-1])], headings, layout))
    for sheet in sheets:
        sheet.separator = separator
    _refuse_open_quotes(sheets[-1])
    return sheets


def _header_rows(rows: list[list[str]], best: int, headings: Headings) -> list[int]:
    """The `best` header's number, and those of other headers that follow an empty row."""
    tops = {tuple(rows[best]): best}
    for number, row in enumerate(rows):
        starts_block = number == 0 or not any(rows[number - 1])
        if starts_block and not any(cell[:1].isdigit() for cell in row) and headings.count_in(row) > 1:
            tops.setdefault(tuple(row), number)
    # A row with nothing below it is a title or a note.
    return sorted(top for top in tops.values() if top == best or any(chain(*rows[top + 1 : top + 2])))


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


def _refuse_open_quotes(sheet: Sheet) -> None:
    """A quote that is never closed takes the following rows into its cell."""
    mark = f"[{sheet.separator}]"
    whole_row = rf"\n(?:[^\n{sheet.separator}]*{mark}){{{min(max(len(sheet.header) - 1, 1), 50)}}}"
    for _, cells in sheet.cells.items():
        text = cells.cat.categories.astype("str").to_series() if cells.dtype == "category" else cells
        text = text[text.str.contains("\n", regex=False)]
        if len(text) and len(text := text[text.str.contains(whole_row) & text.str.contains(rf"{mark}\d")]):
            raise InputError(
                f"{sheet.place}, rows {listed(cells.index[cells.isin(text)])}: a quotation mark is not "
                "closed, which hides the rows below it. Close or remove it."
            )
