"""Time ten million well readings through the workflow's rules, beside a plain pandas script.

    python benchmarks/readings.py [--readings 10000000]

Both read a CSV of levels, place the wells, and write the kept readings and monthly means. Only the
workflow checks the cells and screens for faults.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from studies import measure, snakemake_command

from phreatic.files.tables import write_table

DAYS = 5000
CONFIG = "wells: {sites: wells.csv, levels: levels.csv, measure: head, unit: m}"
PLAIN_PANDAS = """
import pandas as pd
sites = pd.read_csv("wells.csv", dtype={"well_id": str})
levels = pd.read_csv("levels.csv", dtype={"well_id": str}, parse_dates=["date"], na_values=[-9999])
levels = levels[levels["well_id"].isin(sites["well_id"])].dropna().drop_duplicates(["well_id", "date"])
levels = levels.sort_values(["well_id", "date"])
levels.to_csv("readings.csv", index=False)
levels.groupby([levels["date"].dt.to_period("M"), "well_id"])["level"].mean().unstack().to_parquet("monthly")
"""


def write_study(folder: Path, wells: int) -> None:
    """Daily loggers in date order, with one reading in 100,000 a spike and as many a missing-value code."""
    rng = np.random.default_rng(0)
    ids = [f"{number:06d}" for number in range(wells)]
    write_table(
        pd.DataFrame({"well_id": ids, "lon": rng.uniform(5, 15, wells), "lat": rng.uniform(45, 55, wells)}),
        folder / "wells.csv",
    )
    level_m = (rng.uniform(50, 500, wells) + rng.normal(0, 0.03, (DAYS, wells)).cumsum(axis=0)).ravel()
    spikes, codes = rng.integers(level_m.size, size=(2, level_m.size // 100_000))
    level_m[spikes] += 50
    level_m[codes] = -9999
    levels = {
        "well_id": pd.Categorical.from_codes(np.tile(np.arange(wells), DAYS), ids),
        "date": pd.date_range("2010-01-01", periods=DAYS).repeat(wells),
        "level": level_m.round(3),
    }
    write_table(pd.DataFrame(levels), folder / "levels.csv")
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text(CONFIG)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readings", type=int, default=10_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_study(Path(name), options.readings // DAYS)
        ours = measure(snakemake_command(name, "wells", "--cores", "2"), name)
        plain = measure([sys.executable, "-c", PLAIN_PANDAS], name)
    speedup = round(plain["wall_s"] / ours["wall_s"], 1)
    print(json.dumps({"readings": options.readings, "phreatic": ours, "pandas": plain, "speedup": speedup}))


if __name__ == "__main__":
    main()
