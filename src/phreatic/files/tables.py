"""Result tables as CSV for people and Parquet for later rules."""

from pathlib import Path

import pandas as pd

# A spreadsheet runs a cell that starts like this; a leading apostrophe keeps it text.
_FORMULA = r"'*[=+\-@\t\r]"
_TEXT_COLUMNS = ("well_id", "aquifer", "area", "zone")


def write_table(table: pd.DataFrame, path: str | Path, synthetic: bool = False) -> None:
    if Path(path).suffix == ".parquet":
        table.to_parquet(path, index=False)
        return
    text = table.select_dtypes(["str", "object", "category"]).astype("str")
    table = table.assign(
        **{name: text[name].mask(text[name].str.match(_FORMULA), "'" + text[name]) for name in text}
    )
    if synthetic:
        table = table.assign(data="synthetic")
    table.round(5).to_csv(path, index=False)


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
