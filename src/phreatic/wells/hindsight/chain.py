"""The tests in their order, and what is done about each fault. They see the readings and the sites alone."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from phreatic.units import YEAR_DAYS
from phreatic.wells.decisions import decide, log_decisions, stack
from phreatic.wells.hindsight.hydrograph import Hydrograph
from phreatic.wells.hindsight.jumps import Jump, find_jumps, offsets_m
from phreatic.wells.hindsight.misread import without_misread_wells
from phreatic.wells.hindsight.spikes import MIN_READINGS, without_spikes
from phreatic.wells.hindsight.unit_changes import in_another_unit
from phreatic.wells.observations import Wells
from phreatic.wells.records import Records

_REASONS = ["", "another unit", "flat line", "spike", "passing offset"]
_JOB = "reconstruct"


def screen_with_hindsight(
    wells: Wells, training: tuple[str, str] | None = None, find_faults: bool = True
) -> Wells:
    """The wells of every aquifer with the readings that pass, each well's on one datum.

    That is its datum at the end of `training` or, without it, its latest. The decisions join the wells' own.
    """
    if not find_faults:
        return wells
    readings, misread = without_misread_wells(wells.readings, wells.sites, _JOB)
    records = Records(readings, wells.sites)
    datum_day = (np.datetime64(training[1], "M") + 1).astype("M8[D]").astype(int) if training else np.inf
    fault = records.flat_lines(causal=False) * np.int8(_REASONS.index("flat line"))
    level_m, moves = records.level_m.copy(), []
    for number, rows in records.restless_wells():
        well = Hydrograph(records.day[rows], records.level_m[rows], partial(records.shared, number))
        kept, jumps = _judge(well, records.ground_m[number], fault[rows])
        if jumps:
            moved_m, own = _to_one_datum(well[kept], jumps, datum_day, records.ground_m[number])
            level_m[rows.start + kept] = moved_m
            moves += [(rows.start + kept[after], *rest) for after, *rest in own]

    moved = pd.DataFrame(moves, columns=["at", "readings", "detail"]).astype({"at": int})
    aside = [decide(readings[fault == code], _REASONS[code], job=_JOB) for code in range(1, len(_REASONS))]
    shifted = decide(
        readings.iloc[moved["at"]],
        "datum jump",
        "shifted",
        job=_JOB,
        readings=moved["readings"].to_numpy(),
        detail=moved["detail"].to_numpy(str),
    )
    log_decisions(decisions := stack([misread, *aside, shifted]))
    readings = readings.assign(level_m=level_m)[fault == 0]
    return replace(wells, readings=readings, decisions=stack([wells.decisions, decisions]))


def _judge(well: Hydrograph, ground_m: float, fault: np.ndarray) -> tuple[np.ndarray, list[Jump]]:
    """Mark the well's faulty readings in `fault`, and give the others' positions and the jumps among them."""
    fault[in_another_unit(well, ground_m)] = _REASONS.index("another unit")
    judged = np.flatnonzero(fault == 0)
    kept = judged[without_spikes(well[judged])]
    fault[np.setdiff1d(judged, kept, assume_unique=True)] = _REASONS.index("spike")
    lasting: list[Jump] = []
    for jump in find_jumps(well[kept]) if len(kept) >= MIN_READINGS else []:
        if not lasting or abs(jump.size_m + lasting[-1].size_m) > abs(jump.size_m) / 4:
            lasting.append(jump)
            continue
        # This jump undoes the one before it. Under a year is as likely a season of pumping as a datum.
        start = lasting.pop()
        between = kept[start.before + 1 : jump.after]
        if np.ptp(well.day[between]) < YEAR_DAYS:
            fault[between] = _REASONS.index("passing offset")
        else:
            size_m = round((start.size_m - jump.size_m) / 2, 3)
            lasting += [start._replace(size_m=size_m), jump._replace(size_m=-size_m)]
    return kept, lasting


def _to_one_datum(
    well: Hydrograph, jumps: list[Jump], datum_day: float, ground_m: float
) -> tuple[np.ndarray, list[tuple[int, int, str]]]:
    """The mended levels; and for each jump its reading, how many readings it moves, and in words how."""
    offset_m = offsets_m(well, jumps)
    datums_m = np.cumsum([0, *(jump.size_m for jump in jumps)])
    chosen = sum(well.day[jump.after] < datum_day for jump in jumps)
    # A datum that lifts the water out of the ground is the wrong one.
    above_m = np.nan_to_num((well.level_m - offset_m).max() + datums_m - ground_m).clip(0)
    if above_m[chosen] > 2 * above_m.min():
        chosen = np.lexsort((-datums_m, above_m))[0]
    moves = [
        (after, after, f"earlier levels are moved by {size_m:+.2f} m")
        if index < chosen
        else (after, len(well) - after, f"this and later levels are moved by {-size_m:+.2f} m")
        for index, (_, after, size_m) in enumerate(jumps)
    ]
    return well.level_m + (datums_m[chosen] - offset_m), moves
