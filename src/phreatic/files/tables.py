"""Result tables as CSV for people and Parquet for later rules."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# A spreadsheet runs a cell that starts like this; a leading apostrophe keeps it text.
_FORMULA = r"'*[=+\-@\t\r]"
_TEXT_COLUMNS = ("well_id", "neighbour_id", "aquifer", "area", "zone")
_ROWS_AT_ONCE = 500_000


def write_table(table: pd.DataFrame, path: str | Path, synthetic: bool = False) -> None:
    if Path(path).suffix == ".parquet":
        table.to_parquet(path, index=False)
        return
    if synthetic:
        table = table.assign(data="synthetic")
    # Arrow joins the cells, several times faster than pandas' own writer.
    columns = [_column(values) for _, values in table.items()]
    with Path(path).open("wb") as file:
        file.write((",".join(_safe(table.columns.astype("str"))) + "\n").encode())
        for start in range(0, len(table), _ROWS_AT_ONCE):
            cells = [column.slice(start, _ROWS_AT_ONCE).cast(pa.string()) for column in columns]
            lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
            file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer())
            file.write(b"\n")


def read_table(path: str | Path) -> pd.DataFrame:
    """Read what `write_table` wrote. Ids stay text; dates in a CSV stay text too."""
    if Path(path).suffix == ".parquet":
        return pd.read_parquet(path)
    table = pd.read_csv(
        path, dtype=dict.fromkeys(_TEXT_COLUMNS, "str"), keep_default_na=False, na_values=[""]
    )
    text = table.select_dtypes("str")
    restored = {name: text[name].str.replace(f"^'({_FORMULA})", r"\1", regex=True) for name in text}
    return table.assign(**restored).drop(columns="data", errors="ignore")


def _column(values: pd.Series) -> pa.Array:
    if values.dtype.kind == "f":
        return pa.array(values.astype(float).round(6).to_numpy() + 0.0, from_pandas=True)  # no minus zero
    codes, distinct = pd.factorize(values)
    text = distinct.astype("str") if values.dtype.kind in "iuMb" else _safe(distinct.astype("str"))
    return pa.DictionaryArray.from_arrays(
        pa.array(codes, pa.int32(), mask=codes < 0), pa.array(list(text), pa.string())
    )


def _safe(text: pd.Index) -> pd.Index:
    text = text.str.replace(f"^({_FORMULA})", r"'\1", regex=True)
    # Semicolons and tabs are quoted too, as a spreadsheet may split on them.
    return text.where(~text.str.contains('[",;\t\r\n]'), '"' + text.str.replace('"', '""') + '"')
