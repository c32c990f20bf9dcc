"""Throwaway studies for the benchmarks and the cluster check, and a way to compare their results."""

import contextlib
import dataclasses
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import xarray as xr
import yaml

from phreatic.demo.basin import synthetic_basin, write_basin

ROOT = Path(__file__).parents[1]
LOCALLY = ("--cores", "2", "--resources", "gpu=1")
WELLS = {"sites": "data/wells.csv", "levels": "data/levels.csv", "measure": "depth", "unit": "m"}
RECONSTRUCTION = {
    "region": {"outline": "data/outline.geojson", "zones": "data/zones.geojson"},
    "grace": {"source": "file", "path": "data/grace.nc"},
    "land": {"source": "file", "path": "data/gldas.nc"},
    "wells": WELLS,
    "reconstruct": {"training": ["2003-01", "2023-10"], "retrieval": ["2002-05", "2002-12"]},
}
FORECAST = {
    "wells": WELLS,
    "weather": {"source": "file", "path": "data/weather.csv"},
    "forecast": {"test": ["2022-11-01", "2023-10-31"]},
}


def make_study(name, folder):
    """`demo`, a generated `reconstruct-Nx` or `forecast-Nx`, or a copy of the study in folder `name`.

    At 10x a reconstruction has 15,000 pixels and 10,000 wells read for 250 months,
    and a forecast has 1,000 wells read weekly for 20 years.
    """
    kind, _, size = name.partition("-")
    if name == "demo":
        shutil.copytree(ROOT / "config", folder / "config")
    elif Path(name).is_dir():
        shutil.copytree(name, folder, ignore=shutil.ignore_patterns("results", ".*"), dirs_exist_ok=True)
    elif kind == "reconstruct":
        share = int(size.removesuffix("x")) / 10
        extent_deg = (43 * share**0.5, 28 * share**0.5)
        basin = synthetic_basin(extent_deg=extent_deg, wells=int(10_000 * share), years=250 / 12)
        monthly = basin.levels[basin.levels.date.dt.day.between(12, 18)]
        _write(dataclasses.replace(basin, levels=monthly), RECONSTRUCTION, folder)
    elif kind == "forecast":
        _write(synthetic_basin(wells=100 * int(size.removesuffix("x")), years=20), FORECAST, folder)
    else:
        sys.exit(f"{name} is not a study folder, demo, reconstruct-Nx or forecast-Nx")
    return folder


def _write(basin, config, folder):
    write_basin(basin, folder / "data")
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text(yaml.safe_dump(config))


def snakemake_command(study, *options):
    return [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--directory", study, *options]


def measure(command, folder):
    """Wall seconds, and the peak of the memory summed over the command and all that it starts.

    The system's own totals leave out forked jobs, since Snakemake is not their parent.
    """
    start, peak_gb = time.perf_counter(), 0.0
    with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak_gb = max(peak_gb, sum(one.memory_info().rss for one in [run, *run.children(True)]) / 1e9)
            time.sleep(0.1)
    if run.returncode:
        sys.exit(f"{command} failed")
    return {"wall_s": round(time.perf_counter() - start, 1), "peak_gb": round(peak_gb, 2)}


def assert_same_results(study, other):
    """Both studies hold the same files, and their grids and tables agree. Returns how many were compared."""
    names, other_names = _result_files(study), _result_files(other)
    assert names == other_names, f"Only one run wrote {sorted(names ^ other_names)}"
    compared = [name for name in sorted(names) if name.suffix in (".nc", ".csv")]
    for name in compared:
        paths = (study / "results" / name, other / "results" / name)
        try:
            if name.suffix == ".nc":
                xr.testing.assert_allclose(*map(xr.load_dataset, paths), rtol=1e-5, atol=1e-6)
            else:
                pd.testing.assert_frame_equal(*map(pd.read_csv, paths), rtol=1e-5, atol=2e-5)
        except AssertionError as error:
            error.add_note(f"in {name}")
            raise
    assert compared, "Neither run has results"
    return len(compared)


def _result_files(study):
    results = study / "results"
    names = (path.relative_to(results) for path in results.rglob("*") if path.is_file())
    return {name for name in names if name.parts[0] not in ("logs", "benchmarks", "work")}
