"""Several readings of one well at one time."""

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.wells.decisions import decide
from phreatic.wells.sites import places

_AGREE_M = 1.0
_SAME_SERIES_M = 0.02
_LEAST_SHARED_VISITS = 4


def merge_repeats(readings: pd.DataFrame, average: bool = False) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """Leave one reading per well and time in `readings`, which are sorted by both.

    A copy is dropped and readings that agree are averaged. Of two that disagree, neither can be trusted.
    Unless told to `average`, a well that keeps giving two levels stops the run.
    """
    well, date = readings["well_id"].cat.codes.to_numpy(), readings["date"].to_numpy()
    again = np.r_[False, (well[1:] == well[:-1]) & (date[1:] == date[:-1])]
    if not again.any():
        return readings, []
    firsts = np.flatnonzero(~again)
    counts = np.diff(firsts, append=len(again))
    level_m = readings["level_m"].to_numpy()
    spread_m = np.maximum.reduceat(level_m, firsts) - np.minimum.reduceat(level_m, firsts)
    copied, conflicting = np.repeat(spread_m == 0, counts), np.repeat(spread_m > _AGREE_M, counts)
    if not average:
        _refuse_two_series(readings, firsts[counts > 1], counts[counts > 1])
    if conflicting.mean() > 0.5:
        clash = readings[conflicting].iloc[:6]
        raise InputError(
            f"{places(clash)}: well {clash['well_id'].iloc[0]} has different levels at one time, "
            "and so have most visits. If a column tells depths from heads, or one sensor from another, "
            "choose with wells.where, as in {parameter: depth}, or add it to the id with wells.id_columns."
        )
    averaged = ~copied & ~conflicting
    merged = readings.iloc[firsts].copy()
    merged.loc[spread_m > 0, "level_m"] = (np.add.reduceat(level_m, firsts) / counts)[spread_m > 0]
    return merged[spread_m <= _AGREE_M], [
        decide(readings[copied & again], "repeated reading", detail="a duplicate; the first is kept"),
        decide(readings[averaged], "repeated reading", "averaged"),
        decide(
            readings[conflicting], "conflicting readings", detail=f"over {_AGREE_M:g} m apart at one time"
        ),
    ]


def _refuse_two_series(readings: pd.DataFrame, firsts: np.ndarray, counts: np.ndarray) -> None:
    """Repeated measurements scatter. Two of which one is always higher are of two screens or datums."""
    level_m, well = readings["level_m"].to_numpy(), readings["well_id"].cat.codes.to_numpy()
    above_m = level_m[firsts] - level_m[firsts + counts - 1]
    visits = pd.DataFrame(
        {"at": firsts, "rows": counts, "way": np.sign(above_m) * (np.abs(above_m) > _SAME_SERIES_M)}
    )
    wells = visits.groupby(well[firsts]).agg(
        way=("way", "mean"),
        visits=("at", "size"),
        rows=("rows", "sum"),
        first=("at", "min"),
        last=("at", "max"),
    )
    most_of_the_time = wells["rows"] > (wells["last"] - wells["first"]) / 2
    two = wells[(wells["way"].abs() >= 0.8) & (wells["visits"] >= _LEAST_SHARED_VISITS) & most_of_the_time]
    if len(two):
        clash = readings.iloc[two["first"].iloc[0] :].iloc[:2]
        raise InputError(
            f"{places(clash)}: well {clash['well_id'].iloc[0]} has two levels at {two['visits'].iloc[0]:,} "
            "visits, one steadily above the other. If a column tells screens or sensors apart, add it to the "
            "id with wells.id_columns, or choose with wells.where. If they differ in their time of day, name "
            "that column in wells.columns. Otherwise set wells.average_repeats to true."
        )
