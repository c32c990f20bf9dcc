"""Quality control: the readings that each job may use, and a decision on every other one."""

import numpy as np
import pandas as pd

from phreatic.wells import causal
from phreatic.wells.aquifers import in_aquifer, require_one_aquifer
from phreatic.wells.decisions import decide, log_decisions, stack
from phreatic.wells.hindsight.chain import screen_with_hindsight
from phreatic.wells.observations import Wells
from phreatic.wells.records import Records

DRY = "dry well"


def screen_for_maps(
    readings: pd.DataFrame,
    sites: pd.DataFrame,
    training: tuple[str, str] | None = None,
    aquifer: str | None = None,
    find_faults: bool = True,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The readings and sites of one aquifer, cleaned with hindsight, and the decisions.

    `readings` are sorted by well and date.
    """
    if aquifer is None:
        require_one_aquifer(sites)
    wells = screen_with_hindsight(in_aquifer(Wells(sites, readings), aquifer), training, find_faults)
    return wells.readings, wells.sites, wells.decisions


def screen_for_forecasts(
    readings: pd.DataFrame, sites: pd.DataFrame, find_faults: bool = True
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The readings kept and the decisions. No reading changes the fate of an earlier one."""
    if not find_faults:
        return readings, decide(readings[:0], "")
    records = Records(readings, sites)
    held, shift_m = causal.find_faults(records)
    flat = records.flat_lines(causal=True) & ~held
    dry = causal.find_dry(records, flat)
    flat &= ~dry
    shifts = [
        f"the level is {size:+.2f} m from before, and is taken as it reads" for size in shift_m[shift_m != 0]
    ]
    decisions = stack(
        [
            decide(readings[held], "spike", job="forecast", detail="far beyond the well's past"),
            decide(readings[flat], "flat line", job="forecast"),
            decide(readings[dry], DRY, "noted", job="forecast", detail="flat, and low for this well"),
            decide(
                readings[shift_m != 0], "lasting shift", "noted", job="forecast", detail=np.array(shifts, str)
            ),
        ]
    )
    log_decisions(decisions)
    return readings[~held & ~flat], decisions
