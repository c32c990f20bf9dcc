"""Time whole runs beside another checkout's: python benchmarks/start_up.py CHECKOUT STUDY [STUDY ...]

Each study runs from nothing on two cores, and then on one.
On one core, all the time that no fitting rule takes goes to start-up, reading, drawing and the page.
The checkouts take turns, and each one's best round counts.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from studies import ROOT, make_study

ROUNDS = 2


def run(checkout, name, cores):
    """The seconds of the whole run, and of its fitting rules."""
    with tempfile.TemporaryDirectory() as folder:
        study = make_study(name, Path(folder))
        command = [sys.executable, "-m", "snakemake", "--directory", study, "--cores", str(cores)]
        env, start = os.environ | {"PYTHONPATH": str(checkout / "src")}, time.perf_counter()
        subprocess.run(command, cwd=checkout, env=env, check=True, capture_output=True)
        run_s, logs = time.perf_counter() - start, study / "results/benchmarks"
        fits = [path for path in logs.rglob("*.tsv") if path.relative_to(logs).parts[0].startswith("fit_")]
        return run_s, sum(pd.read_table(path)["s"].sum() for path in fits)


def measure(checkout, name):
    (run_s, _), (one_core_s, fitting_s) = run(checkout, name, 2), run(checkout, name, 1)
    return {"two_cores_s": run_s, "fitting_s": fitting_s, "outside_fitting_s": one_core_s - fitting_s}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("studies", nargs="+")
    options = parser.parse_args()
    checkouts = {"other": options.checkout.resolve(), "this": ROOT}
    for name in options.studies:
        rounds = [
            {"checkout": label} | measure(checkout, name) for label, checkout in [*checkouts.items()] * ROUNDS
        ]
        best = pd.DataFrame(rounds).groupby("checkout").min().round(1)
        speedup = round(best["outside_fitting_s"]["other"] / best["outside_fitting_s"]["this"], 2)
        print(json.dumps({"study": Path(name).name, "speedup": speedup} | best.to_dict("index")), flush=True)
