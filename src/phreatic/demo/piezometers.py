"""Made-up wells: where they stand, what they read, and a few planted faults."""

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.demo.landscape import Landscape, elevation_m

LAST_MONTH = pd.Period("2023-10")
OLD_WELL_EVERY = 7
MISSED_SHARE = 0.02
LOCAL_SWING_M, LOCAL_MEMORY_WEEKS, READING_ERROR_M = 0.08, 12, 0.01


def place_wells(landscape: Landscape, count: int, rng: np.random.Generator) -> xr.Dataset:
    x, y = landscape.inland(rng.uniform(0, 2 * np.pi, count), 0.92 * np.sqrt(rng.random(count)))
    lon, lat = landscape.to_degrees(x, y)
    names = [f"W{number:0{len(str(count))}d}" for number in range(1, count + 1)]
    places = xr.Dataset({"x": ("well_id", x), "y": ("well_id", y)}, {"well_id": names})
    return places.assign(lon=("well_id", lon), lat=("well_id", lat), elevation=elevation_m(places).round(1))


def read_depths(water_table_m: xr.DataArray, years: float, rng: np.random.Generator) -> pd.DataFrame:
    """Weekly depths [m] by date and well over the last `years`; a few wells were read monthly before."""
    weeks, wells = water_table_m.shape
    retained = np.exp(-1 / LOCAL_MEMORY_WEEKS)
    local = rng.normal(0, LOCAL_SWING_M * np.sqrt(1 - retained**2), (weeks, wells))
    for week in range(1, weeks):
        local[week] += retained * local[week - 1]
    depth = -water_table_m + rng.uniform(6, 25, wells) - local + rng.normal(0, READING_ERROR_M, local.shape)
    dates = depth.indexes["time"]
    recent = dates >= (LAST_MONTH - round(12 * years)).start_time
    old = np.outer((dates.day >= 12) & (dates.day <= 18), np.arange(wells) % OLD_WELL_EVERY == 0)
    read = (recent[:, None] | old) & (rng.random(local.shape) > MISSED_SHARE)
    return depth.where(read).round(2).to_pandas().loc[: LAST_MONTH.end_time].rename_axis("date")


def plant_faults(depths: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The depths with faults in the second, third and fourth wells, and a table of those faults."""
    depths, faults = depths.copy(), []
    for well, fault in zip(
        depths.columns[1:], ("decimal slip", "missing-value code", "stuck logger"), strict=False
    ):
        readings = depths[well].dropna()
        middle = len(readings) // 2
        wrong = {
            "decimal slip": readings.iloc[[middle]] * 10,
            "missing-value code": readings.iloc[middle : middle + 2] * 0 - 9999,
            "stuck logger": readings.iloc[middle + 1 : middle + 31] * 0 + readings.iloc[middle],
        }[fault]
        depths.loc[wrong.index, well] = wrong
        faults += [(well, date, fault) for date in wrong.index]
    return depths, pd.DataFrame(faults, columns=["well_id", "date", "fault"])
