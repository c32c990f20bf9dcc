"""Cells of text as ids, numbers and angles. Each distinct spelling is worked out once."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from phreatic.errors import InputError
from phreatic.tables.headings import Spellings
from phreatic.tables.layout import Sheet, listed

NO_VALUE = [-999, -999.9, -999.99, -999.999, -9999, -9999.9, -9999.99, -99999, -999999, -32767, -32768]
_ANGLE = (
    r"""(?i)^([-NSEW]?) ?(\d+(?:[.,]\d+)?) ?[°º]? ?(?:(\d+(?:[.,]\d+)?) ?['′’] ?)?"""
    r"""(?:(\d+(?:[.,]\d+)?) ?(?:["”]|['′’]{2}))? ?([NSEW]?)$"""
)


def distinct(cells: pd.Series, form: str = "NFKC") -> tuple[np.ndarray, pd.Series]:
    """Each cell's position among the distinct spellings, and those tidied. The last stands for no value."""
    coded = cells.astype("category").cat
    text = pd.concat([pd.Series(coded.categories, dtype="str"), pd.Series([""])], ignore_index=True)
    if not text.str.isascii().all():
        text = text.str.normalize(form).str.replace("[\u200b\ufeff]", "", regex=True)  # type: ignore[arg-type]
    return coded.codes.to_numpy(), text.str.strip(" \t\r\n\xa0\0").str.replace('^"(.*)"$', r"\1", regex=True)


def parse_ids(cells: pd.Series) -> pd.Series:
    """Ids stay text, leading zeros included. Only spaces round them go."""
    codes, text = distinct(cells, "NFC")
    merged = pd.Categorical(text.replace("", None))
    return pd.Series(pd.Categorical.from_codes(merged.codes[codes], dtype=merged.dtype), cells.index)


def join_cells(columns: Sequence[pd.Series], mark: str) -> pd.Series:
    """An id made of several columns, missing where the first is. Other blank cells add nothing."""
    codes, parts = np.zeros(len(columns[0]), int), [parse_ids(cells) for cells in columns]
    for part in parts:
        codes = pd.factorize(codes * (len(part.cat.categories) + 1) + part.cat.codes.to_numpy())[0]
    first, *others = (
        part.iloc[np.unique(codes, return_index=True)[1]].astype("str").to_numpy() for part in parts
    )
    ids = pd.Series(first, dtype="str")
    for other in others:
        ids += (mark + pd.Series(other, dtype="str")).fillna("")
    return ids.astype("category").iloc[codes].set_axis(columns[0].index)


def match_ids(ids: pd.Index, known: pd.Index) -> np.ndarray:
    """The position of each id among the `known`, or -1. Letter case counts only where it tells two apart."""
    exact = known.get_indexer(ids)
    if (exact >= 0).all():
        return exact
    folded = pd.Series(np.arange(len(known)), _loosely(known))
    loose = folded[~folded.index.duplicated(keep=False)].reindex(_loosely(ids), fill_value=-1)
    return np.where(exact >= 0, exact, loose)


def _loosely(ids: pd.Index) -> pd.Index:
    return ids.str.normalize("NFKC").str.casefold().str.rstrip(".")


def parse_numbers(cells: pd.Series, sheet: Sheet, unit: str = "") -> tuple[np.ndarray, np.ndarray]:
    """The values, NaN where missing, and which cells hold digits that make no number."""
    values, unreadable = _parse_numbers(cells, sheet, unit)
    missing = np.isin(values, [*NO_VALUE, *sheet.layout.missing]) | (np.abs(values) > 1e15)
    return np.where(missing, np.nan, values), unreadable


def _parse_numbers(cells: pd.Series, sheet: Sheet, unit: str) -> tuple[np.ndarray, np.ndarray]:
    plain = np.zeros(len(cells), bool)
    if sheet.layout.decimal != "," and not isinstance(cells.dtype, pd.CategoricalDtype):
        with suppress(pa.ArrowInvalid):  # the first rows go first, as Arrow takes long to fail
            _floats(cells.iloc[:100])
            return _floats(cells), plain
        # Plain numbers go straight to Arrow, unless the others suggest that a point may mark thousands.
        plain = cells.str.fullmatch(r"-?[0-9]+(\.[0-9]+)?").to_numpy()
        plain = plain & (not cells[~plain].str.contains(r"\d(?:,|\.\d{3}\.)\d").any())
    values, unreadable = np.empty(len(cells)), np.zeros(len(cells), bool)
    values[plain] = _floats(cells if plain.all() else cells[plain])
    if len(rest := cells[~plain]):
        codes, text = distinct(rest)
        text = text.str.replace("[−–]", "-", regex=True).str.removesuffix(unit).str.strip()
        spelled = _spelled_numbers(text, sheet, lambda which: rest.index[which[codes]])
        values[~plain] = spelled[codes]
        unreadable[~plain] = (np.isnan(spelled) & text.str.contains(r"^[^#]*\d").to_numpy())[codes]
    return values, unreadable


def parse_coordinates(cells: pd.Series, sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    """As `parse_numbers`, also taking degrees, minutes, seconds and a hemisphere."""
    values, unreadable = parse_numbers(cells, sheet)
    if unreadable.any():
        codes, text = distinct(cells[unreadable])
        parts = text.str.extract(_ANGLE)
        sizes = parts[[1, 2, 3]].apply(lambda part: part.str.replace(",", ".")).astype(float)
        angle = sizes[1] + sizes[2].fillna(0) / 60 + sizes[3].fillna(0) / 3600
        values[unreadable] = angle.mask((parts[0] + parts[4]).str.contains("[-SWsw]"), -angle).to_numpy()[
            codes
        ]
    return values, unreadable & np.isnan(values)


def unwanted_rows(sheet: Sheet, where: Spellings) -> pd.Series:
    """The rows that lack the values which `where` asks of any of their columns, by heading or by role."""
    unwanted = np.zeros(len(sheet.cells), bool)
    for heading, values in where.items():
        column = sheet.position(heading)
        if (column := sheet.roles.get(heading) if column is None else column) is not None:
            codes, text = distinct(sheet.cells[column])
            unwanted |= ~text.str.casefold().isin([value.casefold() for value in values]).to_numpy()[codes]
    return pd.Series(unwanted, sheet.cells.index)


def refuse_if_common(bad: np.ndarray, cells: pd.Series, sheet: Sheet, problem: str, remedy: str) -> None:
    """A stray bad cell is set aside; many mean that the column is misunderstood."""
    count = np.count_nonzero(bad)
    if count > max(3, len(bad) / 100) or 0 < count == cells.count():
        rows = cells[bad].iloc[:6]
        examples = f" ({listed(map(repr, rows.dropna().unique()), 3)})" if rows.count() else ""
        raise InputError(f"{sheet.place}, rows {listed(rows.index)}: {count:,} {problem}{examples}. {remedy}")


def _spelled_numbers(text: pd.Series, sheet: Sheet, rows_of: Callable[[np.ndarray], pd.Index]) -> np.ndarray:
    point, comma = _with_mark(text, ".", ","), _with_mark(text, ",", ".")
    either = (np.abs(point - comma) > 0).astype(bool)  # such as 1,234 and 1.234
    values = np.where(np.isnan(point), comma, point)
    if not either.any():
        return values
    # The other cells of the column show which mark it uses.
    shown = {
        mark
        for mark, own, other in ((".", point, comma), (",", comma, point))
        if (np.isnan(other) & ~np.isnan(own)).any()
    }
    has_comma = text.str.contains(",", regex=False).to_numpy()
    if sheet.layout.decimal and sheet.separator:
        mark = sheet.layout.decimal
    elif len(shown) == 1:
        mark = shown.pop()
    elif not has_comma[either].any():
        mark = "."
    elif sheet.layout.decimal or sheet.separator == ";":
        return np.where(either & has_comma & (sheet.layout.decimal != "."), comma, values)
    else:
        raise InputError(
            f"{sheet.place}, rows {listed(rows_of(either))}: the comma in {text[either & has_comma].iloc[0]} "
            f'may mark decimals or thousands. Set {sheet.layout.section}.decimal to "," or ".".'
        )
    return np.where(either & (mark == ","), comma, values)


def _with_mark(text: pd.Series, decimal: str, thousands: str) -> np.ndarray:
    grouping = f"[{thousands} '’]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({grouping}\d{{3}})+)"
    valid = text.str.fullmatch(rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?")
    digits = text[valid].str.replace(grouping, "", regex=True).str.replace(decimal, ".")
    values = np.full(len(text), np.nan)
    values[valid] = _floats(digits)
    return values


def _floats(text: pd.Series) -> np.ndarray:
    return pa.array(text.astype("str")).cast(pa.float64()).to_numpy(zero_copy_only=False)
