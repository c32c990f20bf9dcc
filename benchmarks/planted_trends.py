"""Trends that the default reconstruction finds in demo basins: python benchmarks/planted_trends.py [SEEDS]

Each seed is a new basin with five years of wells, once with the planted depletion and once without.
"""

import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
import yaml
from studies import snakemake_command

from phreatic.demo.basin import synthetic_basin, write_basin

CONFIG = {name: {"source": "demo"} for name in ("grace", "land", "wells")} | {
    "reconstruct": {"training": ["2018-10", "2023-10"], "retrieval": ["2003-04", "2018-09"]}
}


def trends(depletion_m_per_year, seed):
    study, basin = Path(tempfile.mkdtemp()), synthetic_basin(seed, depletion_m_per_year)
    write_basin(basin, study / "results/demo")
    (study / "config").mkdir()
    (study / "config/config.yaml").write_text(yaml.safe_dump(CONFIG))
    subprocess.run(
        snakemake_command(study, "--cores", "1", "--", "results/trends.nc"), check=True, capture_output=True
    )
    found = xr.load_dataset(study / "results/trends.nc")
    shutil.rmtree(study)
    found = (
        found.assign(planted=basin.truth["planted_trend"])
        .drop_vars("model_trend")
        .drop_dims(["model", "interpolation"])
    )
    pixels = found.to_dataframe().dropna(subset="level_trend")
    return {
        "depletion": depletion_m_per_year,
        "planted": pixels["planted"].mean(),
        "found": pixels["level_trend"].mean(),
        "within_20%": float(np.isclose(pixels["level_trend"].mean(), pixels["planted"].mean(), rtol=0.2)),
        "in_interval": pixels["planted"]
        .between(pixels["level_trend_lower"], pixels["level_trend_upper"])
        .mean(),
        "significant": pixels["level_significant"].mean(),
    }


if __name__ == "__main__":
    runs = product([0.15, 0.0], range(int(sys.argv[1]) if sys.argv[1:] else 20))
    with ProcessPoolExecutor(2) as pool:
        table = pd.DataFrame(pool.map(trends, *zip(*runs, strict=True)))
    print("Trends in mm/month, and shares of pixels")
    print(table.groupby("depletion").agg(["mean", "min", "max"]).round(3).T.to_string())
