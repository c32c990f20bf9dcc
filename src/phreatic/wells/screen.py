"""Quality control: the readings that each job may use, and a decision on every other one."""

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.layout import listed
from phreatic.wells import causal, hindsight
from phreatic.wells.decisions import decide, log_decisions, stack
from phreatic.wells.records import Records
from phreatic.wells.sites import places


def screen_for_maps(
    readings: pd.DataFrame,
    sites: pd.DataFrame,
    training: tuple[str, str] | None = None,
    aquifer: str | None = None,
    find_faults: bool = True,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The readings and sites of one aquifer, cleaned with hindsight, and the decisions.

    `readings` are sorted by well and date. The `training` months are judged apart from those before and
    after, so that no test reading changes what a model learns.
    """
    chosen = _choose_aquifer(sites, aquifer)
    others = sites[~chosen]
    counts = readings["well_id"].value_counts()[others["well_id"]].to_numpy()
    decisions = [
        decide(others, "another aquifer", job="reconstruct", readings=counts, detail=others["aquifer"])
    ]
    if len(others):
        readings = readings[readings["well_id"].isin(sites["well_id"][chosen])]
    if find_faults:
        edges = np.array([training[0], np.datetime64(training[1]) + 1] if training else [], "M8[s]")
        period = np.searchsorted(edges, readings["date"].to_numpy("M8[s]"), "right").astype("int8")
        readings, faults = _with_hindsight(readings, sites, period)
        decisions += faults
    log_decisions(table := stack(decisions))
    return readings, sites[chosen], table


def screen_for_forecasts(
    readings: pd.DataFrame, sites: pd.DataFrame, find_faults: bool = True
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The readings kept and the decisions. No reading changes the fate of an earlier one."""
    if not find_faults:
        return readings, decide(readings[:0], "")
    records = Records(readings, sites)
    held, shift_m = causal.find_faults(records)
    flat = records.flat_lines(causal=True) & ~held
    shifts = [
        f"the level is {size:+.2f} m from before, and is taken as it reads" for size in shift_m[shift_m != 0]
    ]
    decisions = stack(
        [
            decide(readings[held], "spike", job="forecast", detail="far beyond the well's past"),
            decide(readings[flat], "flat line", job="forecast"),
            decide(
                readings[shift_m != 0], "lasting shift", "noted", job="forecast", detail=np.array(shifts, str)
            ),
        ]
    )
    log_decisions(decisions)
    return readings[~held & ~flat], decisions


def _choose_aquifer(sites: pd.DataFrame, aquifer: str | None) -> np.ndarray:
    """Which wells to map. Wells of different aquifers are never mapped together."""
    names = sites["aquifer"].astype("str")
    firsts = sites[names.notna() & ~names.str.casefold().duplicated()]
    if aquifer is None and len(firsts) > 1:
        raise InputError(
            f"{places(firsts)}: the wells are in several aquifers ({listed(firsts['aquifer'], 20)}), "
            "which cannot share a map. Choose one with wells.aquifer."
        )
    if aquifer is None:
        return np.ones(len(sites), bool)
    chosen = (names.str.casefold() == aquifer.casefold()).to_numpy()
    if not chosen.any():
        found = listed(firsts["aquifer"], 20) or "none; name its column in wells.columns"
        raise InputError(
            f"wells.aquifer: no well with readings is in {aquifer!r}. {sites['file'].iloc[0]} has: {found}."
        )
    return chosen


def _with_hindsight(
    readings: pd.DataFrame, sites: pd.DataFrame, period: np.ndarray
) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    spike, flat, jump_m = (
        np.zeros(len(readings), bool),
        np.zeros(len(readings), bool),
        np.zeros(len(readings)),
    )
    for rows in (period == number for number in np.flatnonzero(np.bincount(period))):
        records = Records(readings[rows], sites)
        spike[rows], jump_m[rows] = hindsight.find_faults(records)
        flat[rows] = records.flat_lines(causal=False) & ~spike[rows]

    level_m, ids = (
        readings["level_m"].to_numpy(copy=True),
        readings["well_id"].astype("category").cat.codes.to_numpy(),
    )
    moved, details = [], []
    for step in np.flatnonzero(jump_m):
        first, end = np.searchsorted(ids, ids[step]), np.searchsorted(ids, ids[step], "right")
        # Levels move to the datum at the end of training, so that a later jump cannot touch them.
        later = period[step] == 2
        rows, size_m = (slice(step, end), -jump_m[step]) if later else (slice(first, step), jump_m[step])
        level_m[rows] += size_m
        moved.append(rows.stop - rows.start)
        details.append(f"{'this and later' if later else 'earlier'} levels are moved by {size_m:+.2f} m")
    return readings.assign(level_m=level_m)[~spike & ~flat], [
        decide(readings[spike], "spike", job="reconstruct"),
        decide(readings[flat], "flat line", job="reconstruct"),
        decide(
            readings[jump_m != 0],
            "datum jump",
            "shifted",
            job="reconstruct",
            readings=moved,
            detail=np.array(details, str),
        ),
    ]
