"""The tables on trends in made-up data, where the truth is known. They test the code, and prove no skill."""

import tempfile
from contextlib import chdir

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import linregress

import phreatic
from phreatic.demo.basin import synthetic_basin, write_basin
from phreatic.evaluation.significance import ALPHA
from phreatic.evaluation.slopes import fit_slopes
from scoring.cases import shown

BASINS, SERIES = 20, 2000
NOISES = {"White noise": 0, "Lag-one correlation 0.9": 0.9, "0.97": 0.97, "0.99": 0.99, "A random walk": 1}


def _reconstruct(depletion_m_per_year, seed):
    basin = synthetic_basin(seed, depletion_m_per_year)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_basin(basin, ".")
        wells = phreatic.read_wells("levels.csv", sites="wells.csv", measure="depth", unit="m")
        storage = phreatic.read_basin("outline.geojson", grace="grace.nc", land="gldas.nc")
    periods = {"training": ("2018-10", "2023-10"), "retrieval": ("2003-04", "2018-09")}
    levels = phreatic.Reconstructor(**periods).fit(wells, storage).levels()
    true_m = basin.truth["level"].sel(time=levels.grid.time.values)
    months = true_m.time.dt.year * 12 + true_m.time.dt.month
    months = (months.groupby("time.month") - months.groupby("time.month").mean()).drop_vars("month")
    happened = 1000 * (months * true_m).sum("time") / (months**2).sum()
    pixels = levels.trend_maps.assign(happened=happened).to_dataframe().dropna(subset="level_trend")
    return {
        "happened": pixels["happened"].mean(),
        "found": pixels["level_trend"].mean(),
        "error": abs(pixels["level_trend"].mean() - pixels["happened"].mean()),
        "held": pixels["happened"].between(pixels["level_trend_lower"], pixels["level_trend_upper"]).mean(),
        "pixels": np.nan_to_num(pixels["level_significant"].mean()),
        "region": levels.trends["p_value"][0] < ALPHA,
    }


def planted_trends(_):
    for depletion_m_per_year in (0.15, 0.0):
        mean = pd.DataFrame(_reconstruct(depletion_m_per_year, seed) for seed in range(BASINS)).mean()
        yield {
            "Planted": shown(-depletion_m_per_year * 1000 / 12, ".1f"),
            "Happened": shown(mean["happened"], ".1f"),
            "Found": shown(mean["found"], ".1f"),
            "Mean error": shown(mean["error"], ".1f"),
            "Pixels whose interval holds what happened": shown(mean["held"], ".0%"),
            "Pixels significant": shown(mean["pixels"], ".0%"),
            "Basins significant": shown(mean["region"], ".0%"),
        }


def false_trends(_):
    rng = np.random.default_rng(0)
    for label, persistence in NOISES.items():
        row = {"Series": label}
        for months in (250, 108):
            noise = lfilter([1], [1, -persistence], rng.normal(size=(500 + months, SERIES)), axis=0)[500:]
            month = np.arange(months)
            ours, usual = fit_slopes(noise, month).p_value, linregress(month[:, None], noise, axis=0).pvalue
            row[f"Ours, {months} months"] = shown(np.mean(ours < ALPHA), ".1%")
            row[f"Usual t-test, {months} months"] = shown(np.mean(usual < ALPHA), ".0%")
        yield row


TABLES = [planted_trends, false_trends]
