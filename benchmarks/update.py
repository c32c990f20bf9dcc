"""Time `update_forecast`, page included, on 1,000 wells read weekly for 20 years: python benchmarks/update.py

The models are trained on all but the last four weeks, which takes over a minute and is not timed.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from studies import make_study, snakemake_command


def run(target):
    start = time.perf_counter()
    subprocess.run(snakemake_command(study, "--cores", "2", "--", target), check=True, capture_output=True)
    return {"wall_s": round(time.perf_counter() - start, 1)}


with tempfile.TemporaryDirectory() as folder:
    study = make_study(sys.argv[1] if sys.argv[1:] else "forecast-10x", Path(folder))
    levels = pd.read_csv(study / "data/levels.csv", dtype=str)
    levels[levels["date"] < "2023-10-01"].to_csv(study / "data/levels.csv", index=False)
    run("select_forecast")
    levels.to_csv(study / "data/levels.csv", index=False)
    print(json.dumps(run("update_forecast")))
