"""Readings to monthly and weekly means on a continuous axis."""

import numpy as np
import pandas as pd
import xarray as xr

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


def monthly_means(readings: pd.DataFrame, sites: pd.DataFrame) -> xr.Dataset:
    """`level_m(time, well)` for the wells of `sites`, each month labelled by its first day."""
    daily = _daily_means(readings, sites)
    months = daily["day"].to_numpy().astype("M8[M]")
    time = np.arange(months.min(), months.max() + 1)
    cell = (months - time[0]).astype(int) * len(sites) + daily["well"].to_numpy()
    return _dataset({"level_m": daily["level_m"].groupby(cell).mean()}, time, sites)


def weekly_means(readings: pd.DataFrame, sites: pd.DataFrame) -> xr.Dataset:
    """`head_m(time, well)` over Monday to Sunday, labelled by the Monday, and each week's last head."""
    daily = _daily_means(readings, sites)
    weekday = daily["day"].dt.day_of_week
    mondays = daily["day"].to_numpy().astype("M8[D]") - weekday.to_numpy()
    time = np.arange(mondays.min(), mondays.max() + 1, 7)
    cell = (mondays - time[0]).astype(int) // 7 * len(sites) + daily["well"].to_numpy()
    weeks = daily.assign(weekday=weekday).groupby(cell)
    heads = weeks["level_m"]
    cells = {"head_m": heads.mean(), "last_head_m": heads.last(), "last_day": weeks["weekday"].last()}
    return _dataset(cells, time, sites)


def _daily_means(readings: pd.DataFrame, sites: pd.DataFrame) -> pd.DataFrame:
    """Days weigh alike, so that an hourly pumping test does not outvote the rest of its month."""
    ids = readings["well_id"].astype("category").cat
    well = pd.Index(sites["well_id"]).get_indexer(ids.categories)[ids.codes]
    table = pd.DataFrame(
        {"well": well, "day": readings["date"].dt.floor("D"), "level_m": readings["level_m"]}
    )
    return table[well >= 0].groupby(["well", "day"], as_index=False).mean()


def _dataset(cells: dict[str, pd.Series], time: np.ndarray, sites: pd.DataFrame) -> xr.Dataset:
    """Each series is indexed by its position in the flattened (time, well) array."""
    dataset = xr.Dataset(coords={"time": time.astype("M8[ns]"), "well": sites["well_id"].to_numpy(str)})
    for name in sites.columns.intersection(["lon", "lat", "elevation_m"]):
        dataset.coords[name] = "well", sites[name].to_numpy(float)
    for name in sites.columns.intersection(["measure", "aquifer"]):
        dataset.coords[name] = "well", sites[name].astype("str").fillna("").to_numpy(str)
    for name, values in cells.items():
        array = np.full((len(time), len(sites)), np.nan)
        array.flat[values.index] = values.to_numpy()
        dataset[name] = ("time", "well"), array
    for name in _ATTRS.keys() & dataset.variables.keys():
        dataset[name].attrs = _ATTRS[name]
    return dataset
