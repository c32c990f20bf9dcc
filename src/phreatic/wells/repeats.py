"""Several readings of one well at one time."""

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.wells.decisions import decide
from phreatic.wells.sites import places

_AGREE_M = 1.0


def merge_repeats(readings: pd.DataFrame) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """Leave one reading per well and time in `readings`, which are sorted by both.

    A copy is dropped and readings that agree are averaged. Of two that disagree, neither can be trusted.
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
    if conflicting.mean() > 0.5:
        clash = readings[conflicting].iloc[:6]
        raise InputError(
            f"{places(clash)}: well {clash['well_id'].iloc[0]} has different levels at one time, "
            "and so have most visits. If a column tells depths from heads, or one sensor from another, "
            "choose with wells.where, as in {parameter: depth}."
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
