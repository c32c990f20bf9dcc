"""Trigger levels from the table of sites, on the datum of the heads."""

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.headings import plain
from phreatic.tables.layout import listed
from phreatic.wells.observations import Wells

HEAD_HEADINGS = ("trigger_head_m", "trigger_head", "trigger_level_m", "trigger_level", "trigger_m", "trigger")
DEPTH_HEADINGS = ("trigger_depth_m", "trigger_depth")


def trigger_levels_m(wells: Wells, head_column: str | None, depth_column: str | None) -> pd.Series:
    """By well id, from a column of heads or of depths below ground. By default, from the usual headings."""
    if not (head_column or depth_column):
        found = set(map(plain, wells.site_values))
        head_column, depth_column = (
            next((name for name in headings if plain(name) in found), None)
            for headings in (HEAD_HEADINGS, DEPTH_HEADINGS)
        )
    sites = wells.sites.set_index("well_id")
    level_m = pd.Series(np.nan, sites.index)
    if depth_column:
        depth_m = wells.site_value(depth_column).reindex(sites.index)
        level_m = sites["elevation_m"].where(sites["measure"] == "head", 0) - depth_m
        if len(unplaced := sites.index[depth_m.notna() & level_m.isna()]):
            raise InputError(
                f"{depth_column} is a depth, and {listed(unplaced)} have heads but no elevation. "
                "Add it to the sites."
            )
    if head_column:
        level_m = level_m.fillna(wells.site_value(head_column).reindex(sites.index))

    read_m = wells.readings.groupby("well_id")["level_m"].agg(["min", "max"]).reindex(sites.index)
    outside_m = np.maximum(read_m["min"] - level_m, level_m - read_m["max"]).dropna()
    far = outside_m > (3 * (read_m["max"] - read_m["min"])).clip(lower=10)[outside_m.index]
    above_ground = ((sites["measure"] != "head") & (level_m > 0))[outside_m.index]
    if (wrong := far | above_ground).mean() > 0.5:
        well = wrong.idxmax()
        raise InputError(
            f"The triggers in {head_column or depth_column} lie far from the readings: {level_m[well]:g} m "
            f"at {well}, whose levels are {read_m['min'][well]:g} to {read_m['max'][well]:g} m. Give them in "
            "metres, and name a column of depths below ground in simulate.trigger_depth, or one of heads in "
            "simulate.trigger_head."
        )
    return level_m
