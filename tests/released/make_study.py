"""How study.tar.xz was made. Give it a checkout of the first release, commit a9e19ee:

    git worktree add ../first-release a9e19ee
    PYTHONPATH=../first-release/src python tests/released/make_study.py ../first-release

The study is the synthetic demo basin, made small. Both jobs run, and then `update_forecast` with four
more weeks of readings.
"""

import subprocess
import sys
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path

import yaml

from phreatic.demo.basin import synthetic_basin, write_basin

CONFIG = {
    "region": {"outline": "data/outline.geojson"},
    "grace": {"source": "file", "path": "data/grace.nc"},
    "land": {"source": "file", "path": "data/gldas.nc"},
    "wells": {"sites": "data/wells.csv", "levels": "data/levels.csv", "measure": "depth", "unit": "m"},
    "weather": {"source": "file", "path": "data/weather.csv"},
    "reconstruct": {
        "training": ["2020-01", "2023-09"],
        "retrieval": ["2019-01", "2019-12"],
        "interpolation": "idw",
        "models": ["pooled", "transformer"],
        "network": {"dim": 2, "layers": 1, "heads": 1, "epochs": 2, "patience": 2},
    },
    "forecast": {
        "test": ["2023-03-01", "2023-09-30"],
        "horizon": 2,
        "models": ["ridge", "trees", "stgpm"],
        "network": {"hidden": 2, "epochs": 1, "samples_per_epoch": 64},
    },
}
# These hold the machine's paths, or are pictures that no code reads.
LEFT_OUT = {".snakemake", "logs", "benchmarks", "figures", "report.html", "truth.nc", "faults.csv"}


def run(target):
    command = [sys.executable, "-m", "snakemake", target, "--directory", study, "--cores", "1"]
    subprocess.run([*command, "--resources", "gpu=1"], cwd=sys.argv[1], check=True)


def coarse(product):
    """One value a degree, from 2017 on."""
    product = product.isel(lat=slice(None, None, 4), lon=slice(None, None, 4), time=slice(-84, None))
    return product.assign({name: x.astype("float32") for name, x in product.items()})


def anonymous(member):
    kept = not LEFT_OUT & set(Path(member.name).parts)
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False) if kept else None


with tempfile.TemporaryDirectory() as folder:
    study = Path(folder)
    basin = synthetic_basin(extent_deg=(1, 0.75), wells=8, years=4)
    weather = basin.weather.query("date >= '2018-10-01'")
    basin = replace(basin, grace=coarse(basin.grace), gldas=coarse(basin.gldas), weather=weather)
    write_basin(replace(basin, levels=basin.levels.query("date < '2023-10-01'")), study / "data")
    (study / "config").mkdir()
    (study / "config/config.yaml").write_text(yaml.safe_dump(CONFIG))
    run("all")
    basin.levels.to_csv(study / "data/levels.csv", index=False)
    run("update_forecast")
    with tarfile.open(Path(__file__).with_name("study.tar.xz"), "w:xz") as archive:
        archive.add(study, "study", filter=anonymous)
