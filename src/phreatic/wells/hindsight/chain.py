"""The tests in their order, and what is done about each fault."""

from dataclasses import replace

import numpy as np
import pandas as pd

from phreatic.wells.decisions import decide, log_decisions, stack
from phreatic.wells.hindsight import steps
from phreatic.wells.observations import Wells
from phreatic.wells.records import Records


def screen_with_hindsight(
    wells: Wells, training: tuple[str, str] | None = None, find_faults: bool = True
) -> Wells:
    """The wells of every aquifer with the readings that pass, each well's on one datum.

    That is its datum at the end of `training` or, without it, its latest. The decisions join the wells' own.
    """
    if not find_faults:
        return wells
    edges = np.array([training[0], np.datetime64(training[1]) + 1] if training else [], "M8[s]")
    period = np.searchsorted(edges, wells.readings["date"].to_numpy("M8[s]"), "right").astype("int8")
    readings, faults = _with_hindsight(wells.readings, wells.sites, period)
    log_decisions(decisions := stack(faults))
    return replace(wells, readings=readings, decisions=stack([wells.decisions, decisions]))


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
        spike[rows], jump_m[rows] = steps.find_faults(records)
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
