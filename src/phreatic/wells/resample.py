"""Readings to monthly and weekly means on a continuous axis."""

import logging

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.errors import InputError
from phreatic.files.fields import Fields
from phreatic.wells.span import first_period

log = logging.getLogger(__name__)

MAX_CELLS = 50_000_000
_A_MONDAY = np.datetime64("1970-01-05")
_ATTRS = {
    "lon": {"units": "degrees_east", "long_name": "longitude"},
    "lat": {"units": "degrees_north", "long_name": "latitude"},
    "elevation_m": {"units": "m", "long_name": "ground elevation"},
    "measure": {"long_name": "head, or depth where levels are minus a depth"},
    "aquifer": {"long_name": "aquifer"},
    "well": {"long_name": "well id"},
    "level_m": {"units": "m", "long_name": "monthly mean level"},
    "head_m": {"units": "m", "long_name": "mean head from Monday to Sunday"},
    "last_head_m": {"units": "m", "long_name": "mean head on the week's last day with a reading"},
    "last_day": {"units": "1", "long_name": "the week's last day with a reading, Monday being 0"},
}


class MonthlyMeans(Fields):
    """On (time, well), where a month is labelled by its first day."""

    __slots__ = ()
    level_m: xr.DataArray


class WeeklyMeans(Fields):
    """On (time, well), where a week runs from Monday to Sunday and is labelled by its Monday."""

    __slots__ = ()
    head_m: xr.DataArray
    last_head_m: xr.DataArray
    """The mean on the week's last day with a reading."""
    last_day: xr.DataArray
    """That day, Monday being 0."""
    dry: xr.DataArray | None
    """On (well): whether it was dry at its last reading. The screening adds this."""


def monthly_means(readings: pd.DataFrame, sites: pd.DataFrame) -> MonthlyMeans:
    """Each month's mean level at the wells of `sites`."""
    well, day, level_m = _daily_means(readings, sites)
    month = day.astype("M8[M]")
    last, mean_m = _run_means(well, month, level_m)
    # Maps learn from old and sparse readings too, so only decades without any are cut.
    return MonthlyMeans.of(_dataset({"level_m": mean_m}, month[last], 1, well[last], sites, least=1 / 120))


def weekly_means(readings: pd.DataFrame, sites: pd.DataFrame) -> WeeklyMeans:
    """Each week's mean head and last head at the wells of `sites`."""
    well, day, head_m = _daily_means(readings, sites)
    weekday = ((day - _A_MONDAY).astype(int) % 7).astype("int8")
    monday = day - weekday
    last, mean_m = _run_means(well, monday, head_m)
    values = {"head_m": mean_m, "last_head_m": head_m[last], "last_day": weekday[last]}
    # Years in which few of the wells were read would teach a forecast little, at a great cost in memory.
    return WeeklyMeans.of(
        _dataset(values, monday[last], 7, well[last], sites, least=1 / 260, least_share=0.02)
    )


def _daily_means(readings: pd.DataFrame, sites: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each well's position in `sites`, day and level, in that order.

    Days weigh alike, so that an hourly pumping test does not outvote the rest of its month.
    """
    ids = readings["well_id"].astype("category").cat
    well = pd.Index(sites["well_id"]).get_indexer(ids.categories).astype("int32")[ids.codes]
    day, level_m = readings["date"].to_numpy().astype("M8[D]"), readings["level_m"].to_numpy(float)
    rows = np.lexsort((day, well))
    rows = rows[((well >= 0) & ~np.isnan(level_m))[rows]]
    well, day = well[rows], day[rows]
    last, mean_m = _run_means(well, day, level_m[rows])
    return well[last], day[last], mean_m


def _run_means(well: np.ndarray, period: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The last row and the mean of each run of one well and period. A groupby takes twice the memory."""
    last = np.flatnonzero(np.append((well[1:] != well[:-1]) | (period[1:] != period[:-1]), True))
    counts = np.diff(last, prepend=-1)
    return last, np.add.reduceat(values, last + 1 - counts) / counts


def _dataset(
    cells: dict[str, np.ndarray],
    period: np.ndarray,
    step: int,
    well: np.ndarray,
    sites: pd.DataFrame,
    **density: float,
) -> xr.Dataset:
    position = (period - period.min()).astype(int) // step
    if not (kept := position >= first_period(position, len(sites), **density)).all():
        log.warning(
            "The few readings before %s are left out: too long a time with too few readings follows them. "
            "Check their dates, which begin with %s.",
            period[kept].min(),
            period.min(),
        )
        cells, period, well = {name: x[kept] for name, x in cells.items()}, period[kept], well[kept]
    time = np.arange(period.min(), period.max() + 1, step)
    if len(time) * len(sites) > MAX_CELLS:
        raise InputError(
            f"{len(sites):,} wells from {time[0]} to {time[-1]} exceed the limit of {MAX_CELLS:,} monthly or "
            "weekly values. Leave out the earliest years, or wells outside the study."
        )
    dataset = xr.Dataset(coords={"time": time.astype("M8[ns]"), "well": sites["well_id"].to_numpy(str)})
    for name in sites.columns.intersection(["lon", "lat", "elevation_m"]):
        dataset.coords[name] = "well", sites[name].to_numpy(float)
    for name in sites.columns.intersection(["measure", "aquifer"]):
        dataset.coords[name] = "well", sites[name].astype("str").fillna("").to_numpy(str)
    for name, values in cells.items():
        array = np.full((len(time), len(sites)), np.nan)
        array[(period - time[0]).astype(int) // step, well] = values
        dataset[name] = ("time", "well"), array
    for name in _ATTRS.keys() & dataset.variables.keys():
        dataset[name].attrs = _ATTRS[name]
    return dataset
