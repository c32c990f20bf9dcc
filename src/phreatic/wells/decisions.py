"""The record of every reading or well that is set aside, changed or worth a look."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

log = logging.getLogger(__name__)

_COLUMNS = {
    "well_id": "category",
    "date": "M8[s]",
    "level_m": "float",
    "reason": "category",
    "action": "category",
    "job": "category",
    "readings": "int32",
    "file": "category",
    "row": "Int32",
    "detail": "category",
}


def decide(
    rows: pd.DataFrame, reason: str | pd.Series, action: str = "set_aside", **columns: Any
) -> pd.DataFrame:
    """One decision per row of `rows`, whose index it keeps. `readings` is how many each covers."""
    known = {"readings": 1, "job": "all", **rows, "reason": reason, "action": action, **columns}
    table = {}
    for name, kind in _COLUMNS.items():
        value = known.get(name)
        if kind == "category" and not hasattr(value, "shape"):
            codes = np.full(len(rows), 0 if value else -1, "int8")
            value = pd.Categorical.from_codes(codes, pd.Index([value] if value else [], dtype="str"))
        table[name] = pd.Series(value, rows.index, kind)
    return pd.DataFrame(table, copy=False)


def stack(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join tables of the same columns. Categories stay categories, which ten million rows need."""
    tables = [table for table in tables if len(table)] or tables[:1]
    if len(tables) == 1:
        return tables[0]
    coded = tables[0].select_dtypes("category").columns
    joined = pd.concat([table.drop(columns=coded) for table in tables])
    for name in coded:
        parts = [
            table[name].cat.rename_categories(table[name].cat.categories.astype("str")) for table in tables
        ]
        joined[name] = union_categoricals(parts)
    return joined[tables[0].columns]


def summarise(decisions: pd.DataFrame) -> list[str]:
    """A line per kind of decision."""
    if decisions.empty:
        return []
    counts = decisions.groupby(["action", "reason"]).agg(
        readings=("readings", "sum"), wells=("well_id", "nunique")
    )
    return [
        f"{action.replace('_', ' ')}: {reason} (readings: {readings:,}; wells: {wells:,})"
        for (action, reason), readings, wells in counts.itertuples()
    ]


def log_decisions(decisions: pd.DataFrame) -> None:
    for line in summarise(decisions):
        log.info("%s", line)


def kept_readings(readings: pd.DataFrame, screenings: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The readings, as measured, that no screening sets aside. A well counts while any job uses it."""
    aside = [decisions[decisions["action"] == "set_aside"] for decisions in screenings]
    unused = set.intersection(*(set(rows.loc[rows["date"].isna(), "well_id"]) for rows in aside))
    faults = stack(aside).dropna(subset="date")
    suspects = readings[
        readings["well_id"].isin(faults["well_id"].unique()) & readings["date"].isin(faults["date"])
    ]
    keys = [pd.MultiIndex.from_frame(rows[["well_id", "date"]]) for rows in (suspects, faults)]
    dropped = readings.index.isin(suspects.index[keys[0].isin(keys[1])]) | readings["well_id"].isin(unused)
    return readings[~dropped] if dropped.any() else readings
