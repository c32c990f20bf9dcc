"""Every forecast that was issued, and how each fared once its readings came.

The archive is a folder with a file for each forecast, named by its origin. No file is ever rewritten.
Throughout, `heads_m` holds the weekly heads by Monday and well.
"""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from phreatic.files.tables import read_table

KEYS = ["well_id", "origin", "date", "horizon"]
HEADS = ["head_m", "lower_m", "upper_m"]


def keep_forecast(
    folder: str | Path,
    forecast: pd.DataFrame,
    heads_m: pd.DataFrame,
    write: Callable[[pd.DataFrame, str], None],
) -> None:
    """Add the forecast with two of each well's heads: the last, and an earlier one that fixes its datum."""
    read = heads_m.notna().to_numpy()
    # The last week may still be filling, so the one before it is the reference.
    reference = ((read.cumsum(axis=0) >= read.sum(axis=0) - 1) & read).argmax(axis=0)
    weeks = heads_m.index[reference[heads_m.columns.get_indexer(forecast["well_id"])]]
    table = forecast.assign(
        last_head_m=_heads_m(heads_m, forecast["well_id"], forecast["last_reading"]),
        reference_week=weeks,
        reference_head_m=_heads_m(heads_m, forecast["well_id"], weeks),
    )
    Path(folder).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=Path(folder).parent) as scratch:  # a stopped job leaves no part of a file
        write(table, draft := f"{scratch}/forecast.csv")
        if target := _free_name(Path(folder), Path(draft), f"{forecast['origin'].max():%Y-%m-%d}"):
            Path(draft).rename(target)


def adopt_forecasts(folder: str | Path, files: Iterable[str | Path]) -> None:
    """Begin an archive with the forecasts that a study of the first release holds."""
    if not Path(folder).exists():
        for file in filter(Path.exists, map(Path, files)):
            Path(folder).mkdir(parents=True, exist_ok=True)
            if target := _free_name(Path(folder), file, read_table(file)["origin"].max()):
                shutil.copyfile(file, target)


def _free_name(folder: Path, file: Path, origin: str) -> Path | None:
    """None where the last forecast from that origin is the same."""
    earlier = sorted(folder.glob(f"{origin}_*.csv"))
    if earlier and earlier[-1].read_bytes() == file.read_bytes():
        return None
    number = len(earlier) + 1
    while (target := folder / f"{origin}_{number:03d}.csv").exists():
        number += 1
    return target


def track_record(folder: str | Path, heads_m: pd.DataFrame) -> pd.DataFrame:
    """The issued forecasts whose week has been read, with `observed_m` and the `last_head_m` before them.

    All are moved to today's datum. Of several forecasts from one origin, the last counts.
    """
    parts = []
    for file in sorted(Path(folder).glob("????-??-??_*.csv")):
        issued = read_table(file)
        issued = issued.reindex(
            columns=[*KEYS, *HEADS, "last_reading", "last_head_m", "reference_week", "reference_head_m"]
        )
        wells = issued["well_id"]
        moved_m = (_heads_m(heads_m, wells, issued["reference_week"]) - issued["reference_head_m"]).fillna(0)
        part = issued[KEYS].join(issued[[*HEADS, "last_head_m"]].add(moved_m.round(5), axis=0))
        part["last_head_m"] = part["last_head_m"].fillna(
            pd.Series(_heads_m(heads_m, wells, issued["last_reading"]))
        )
        parts.append(
            part.assign(observed_m=_heads_m(heads_m, wells, issued["date"])).dropna(subset="observed_m")
        )
    return pd.concat(parts).drop_duplicates(KEYS, keep="last").reset_index(drop=True)


def track_scores(record: pd.DataFrame) -> pd.DataFrame:
    """By horizon, with the meanings of the test's scores."""
    rows = record.assign(
        square=(record["head_m"] - record["observed_m"]) ** 2,
        persistence=(record["last_head_m"] - record["observed_m"]) ** 2,
        inside=record["observed_m"].between(record["lower_m"], record["upper_m"]),
    )
    wells = rows.groupby(["horizon", "well_id"])[["square", "persistence"]].sum()
    skill = 1 - wells["square"] / wells["persistence"].where(wells["persistence"] > 0)
    by_horizon = rows.groupby("horizon")
    columns = {
        "wells": by_horizon["well_id"].nunique(),
        "forecasts": by_horizon.size(),
        "skill": skill.groupby("horizon").median(),
        "rmse_m": by_horizon["square"].mean() ** 0.5,
        "coverage": by_horizon["inside"].mean(),
    }
    return pd.DataFrame(columns).reset_index()


def _heads_m(heads_m: pd.DataFrame, wells: pd.Series, weeks: pd.Series | pd.Index) -> np.ndarray:
    row, column = heads_m.index.get_indexer(pd.to_datetime(weeks)), heads_m.columns.get_indexer(wells)
    return np.where((row < 0) | (column < 0), np.nan, heads_m.to_numpy()[row, column])
