"""Trends that the default reconstruction finds in demo basins: python benchmarks/planted_trends.py [SEEDS]

Each seed is a new basin with five years of wells, once with the planted depletion and once without.
"""

import sys
import tempfile
from contextlib import chdir
from itertools import product

import numpy as np
import pandas as pd

import phreatic
from phreatic.demo.basin import synthetic_basin, write_basin


def trends(depletion_m_per_year, seed):
    truth = (basin := synthetic_basin(seed, depletion_m_per_year)).truth
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_basin(basin, ".")
        wells = phreatic.read_wells("levels.csv", sites="wells.csv", measure="depth", unit="m")
        storage = phreatic.read_basin("outline.geojson", grace="grace.nc", land="gldas.nc")
    periods = {"training": ("2018-10", "2023-10"), "retrieval": ("2003-04", "2018-09")}
    levels = phreatic.Reconstructor(**periods).fit(wells, storage).levels()
    true_m = truth["level"].sel(time=levels.grid.time.values)
    months = true_m.time.dt.year * 12 + true_m.time.dt.month
    months = (months.groupby("time.month") - months.groupby("time.month").mean()).drop_vars("month")
    happened = 1000 * (months * true_m).sum("time") / (months**2).sum()
    pixels = levels.trend_maps.assign(happened=happened).to_dataframe().dropna(subset="level_trend")
    return {
        "depletion": depletion_m_per_year,
        "happened": pixels["happened"].mean(),
        "found": pixels["level_trend"].mean(),
        "error": abs(pixels["level_trend"].mean() - pixels["happened"].mean()),
        "in_interval": pixels["happened"]
        .between(pixels["level_trend_lower"], pixels["level_trend_upper"])
        .mean(),
        "pixels_significant": np.nan_to_num(pixels["level_significant"].mean()),
        "region_significant": float(levels.trends["p_value"][0] < 0.05),
        "region_changed": float(levels.trends["change_lower_m"][0] * levels.trends["change_upper_m"][0] > 0),
    }


if __name__ == "__main__":
    runs = product([0.15, 0.0], range(int(sys.argv[1]) if sys.argv[1:] else 20))
    print("Trends in mm/month, and shares of pixels or basins")
    print(
        pd.DataFrame(trends(*run) for run in runs).groupby("depletion").agg(["mean", "min", "max"]).round(3).T
    )
