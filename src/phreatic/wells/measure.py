"""Whether the levels can be what `wells.measure` and `wells.unit` say. The wrong measure flips every result.

The ground and the shape of the record are asked here, and storage and rain in `wetness`.
"""

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.wells.records import Records
from phreatic.wells.sites import places

# The median well of hardly any network is this deep, stands this far above ground, or changes this much.
_DEEP_M, _ARTESIAN_M, _LIVELY_M = 200, 5, 20
_DRY_HILLS_M = 50
_MIN_WELLS, _MIN_READINGS, _MIN_DAYS = 5, 20, 300


def upside_down(why: str) -> InputError:
    return InputError(
        f"wells.measure: as they are read now, {why}. The wrong measure turns every result upside down. Set "
        "it to depth for depths below ground, head for levels above a datum, or height for depths written as "
        "negative numbers. If it is right, set wells.measure_confirmed to true."
    )


def require_below_ground(readings: pd.DataFrame, measure: str) -> None:
    """Some agencies count depths downward and some upward. `level_m` is relative to the ground here."""
    if (readings["level_m"] > 0).mean() > 0.5:
        sign, other = ("negative", "height") if measure == "depth" else ("positive", "depth")
        raise InputError(
            f"{places(readings[readings['level_m'] > 0].iloc[:6])}: most {measure}s are {sign}, which puts "
            f"the water above the ground. If it is below, set wells.measure to {other}, or to head for "
            "levels on a datum. If these wells do overflow, set wells.measure_confirmed to true."
        )


def confirmed_by_ground(records: Records, measure: str, unit: str) -> bool:
    """Whether the levels could not be read the other way round. Stops if they cannot be read this way."""
    if len(records.day) < _MIN_READINGS and len(records.starts) < _MIN_WELLS:
        return False
    sample_m = records.sample_m()
    _require_believable_changes(sample_m, unit)
    level_m, ground_m = np.nanmedian(sample_m, axis=1), records.sites["elevation_m"].to_numpy(float)
    # An elevation of 0 is often a database's way to say unknown.
    if (known := np.isfinite(ground_m) & (ground_m != 0)).mean() >= 0.5:
        confirmed = _agrees_with_ground(level_m[known], ground_m[known])
    elif measure == "head":
        confirmed = bool(np.median(level_m) > _DEEP_M)
    elif (depth_m := np.median(np.nan_to_num(ground_m) - level_m)) > _DEEP_M:
        raise upside_down(f"the median well's water lies {depth_m:,.0f} m down (check wells.unit too)")
    else:
        confirmed = False
    if not confirmed and _falls_faster_than_it_rises(records):
        raise upside_down("the levels drop overnight and climb back slowly, unlike groundwater")
    return confirmed


def _require_believable_changes(sample_m: np.ndarray, unit: str) -> None:
    changes_m = np.abs(np.diff(sample_m[np.isfinite(sample_m).sum(axis=1) >= 10]))
    if len(changes_m) and (change_m := np.median(np.nanmedian(changes_m, axis=1))) > _LIVELY_M:
        raise InputError(
            f"wells.unit: read in {unit}, the median well's level changes by {change_m:,.0f} m from one "
            "visit to another. Correct the unit. If it is right, set wells.measure_confirmed to true."
        )


def _agrees_with_ground(head_m: np.ndarray, ground_m: np.ndarray) -> bool:
    """Either mistake, a depth for a head or a head for a depth, exchanges the two."""
    depth_m = ground_m - head_m
    if np.quantile(depth_m, 0.75) < -_ARTESIAN_M:
        why = f"the median well's water stands {-np.median(depth_m):,.0f} m above the ground"
        raise upside_down(f"{why} (check wells.unit and the elevations too)")
    if np.median(depth_m) > max(_DRY_HILLS_M, 4 * np.median(np.abs(head_m))):
        why = f"the median well's water lies {np.median(depth_m):,.0f} m below the ground"
        raise upside_down(f"{why}, and only {np.median(np.abs(head_m)):,.0f} m from the datum")
    follows_ground = len(head_m) >= _MIN_WELLS and depth_m.std() < ground_m.std() / 2
    return bool(follows_ground or np.mean(np.abs(depth_m) < head_m / 3) >= 0.75)


def _falls_faster_than_it_rises(records: Records) -> bool:
    """Rain lifts a well within a day, and it drains for weeks. A pump is as quick to stop as to start."""
    ratios = []
    for well in np.flatnonzero(records.ends - records.starts > _MIN_DAYS)[:100]:
        rows = slice(records.starts[well], records.ends[well])
        firsts = np.flatnonzero(np.diff(records.day[rows] // 1, prepend=np.nan))
        steps_m = np.diff(records.level_m[rows][firsts])[np.diff(records.day[rows][firsts] // 1) == 1]
        if len(steps_m) >= _MIN_DAYS:
            fall_m, rise_m = np.abs(np.quantile(steps_m - steps_m.mean(), [0.02, 0.98]))
            ratios.append((fall_m + 0.005) / (rise_m + 0.005))
    return len(ratios) >= _MIN_WELLS and np.median(ratios) > 1.4 and np.quantile(ratios, 0.25) > 1.1
