"""The reconstruction through Snakemake, on the demo with one tiny network, and what a change to it reruns."""

import os
import random
import re
import shutil
import sys
from pathlib import Path

import geopandas
import pandas as pd
import pyproj
import pytest
import shapely
import xarray as xr
import yaml

import phreatic
from phreatic.command.init import init_study

TARGET = "results/trends.nc"
RECONSTRUCT = {
    "training": ["2018-10", "2023-10"],
    "retrieval": ["2003-04", "2018-09"],
    "interpolation": ["kriging"],
    "models": ["pooled", "lstm"],
    "network": {"epochs": 2, "patience": 2},
}
AFTER_MODELS = {"select_model", "publish_levels", "estimate_level_trends"}


def configure(study, **changes):
    config = {name: {"source": "demo"} for name in ("grace", "land", "wells")}
    (study / "config").mkdir(exist_ok=True)
    (study / "config/config.yaml").write_text(yaml.safe_dump(config | {"reconstruct": RECONSTRUCT | changes}))


@pytest.fixture(scope="module")
def finished(run_workflow, tmp_path_factory):
    study = tmp_path_factory.mktemp("demo")
    configure(study)
    run_workflow(study, TARGET)
    return study


@pytest.fixture
def study(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "study")


def rules_in(terminal):
    return re.findall(r"^(?:local)?rule (\w+):", terminal, re.MULTILINE)


def planned(run_workflow, study, *options, env=None):
    return set(rules_in(run_workflow(study, TARGET, "--dry-run", *options, env=env).stdout))


def state(study):
    files = (file for file in study.rglob("*") if ".snakemake" not in file.parts)
    return {file: (file.stat().st_mtime_ns, file.stat().st_ctime_ns) for file in files}


def shuffle_dates(study):
    """Some lie in the future, as after unpacking an archive from another time zone."""
    rng = random.Random(0)
    for file in sorted(study.rglob("*")):
        os.utime(file, (date := rng.randrange(10**9, 2**32), date))


def test_the_planted_depletion_is_recovered(finished):
    found = xr.load_dataset(finished / "results/trends.nc")["level_trend"]
    planted = xr.load_dataset(finished / "results/demo/truth.nc")["planted_trend"].reindex_like(found)
    assert float(found.mean()) == pytest.approx(float(planted.where(found.notnull()).mean()), rel=0.2)


def test_networks_and_baselines_are_scored_on_the_same_readings(finished):
    scores = pd.read_csv(finished / "results/scores.csv").query("area == 'region'")
    assert {"pooled", "lstm", "climatology", "regression"} <= set(scores["model"])
    assert (scores.groupby("test")["readings"].nunique() == 1).all()


def test_demo_results_say_that_they_are_synthetic(finished):
    results = [path for path in (finished / "results").rglob("*") if not {"work", "demo"} & set(path.parts)]
    tables, grids = ([path for path in results if path.suffix == suffix] for suffix in (".csv", ".nc"))
    assert len(tables) > 5 and len(grids) > 5
    assert all((pd.read_csv(path)["data"] == "synthetic").all() for path in tables)
    assert all("SYNTHETIC" in xr.load_dataset(path).attrs["comment"] for path in grids)


def test_a_copy_with_other_dates_and_no_profile_repeats_only_what_changes(study, run_workflow):
    shutil.rmtree(study / ".snakemake")
    shuffle_dates(study)
    assert planned(run_workflow, study, "--workflow-profile", "none") == set()
    configure(study, models=["pooled", "lstm", "transformer"])
    plan = run_workflow(study, TARGET, "--dry-run", "--workflow-profile", "none").stdout
    new = ["train_network", "retrieve_network", "score_as_paper", *AFTER_MODELS]
    assert sorted(rules_in(plan)) == sorted(new)


def test_touch_takes_the_users_word(study, run_workflow):
    shutil.rmtree(study / "results/.receipts")
    run_workflow(study, TARGET, "--touch")
    assert planned(run_workflow, study) == set() and not (study / "earlier_results").exists()


def test_an_overlay_counts_as_a_change(study, run_workflow):
    overlay = ["--config", "reconstruct={variogram: exponential}"]
    rules = planned(run_workflow, study, *overlay)
    assert {"interpolate_wells", "train_network"} < rules and "read_wells" not in rules


def test_only_a_real_run_moves_a_removed_section_aside(study, run_workflow):
    (study / "results/models/notes.txt").write_text("mine")
    (study / "config/config.yaml").write_text("{grace: {source: demo}, land: {source: demo}}")
    before, results = state(study), {x: x.read_bytes() for x in study.glob("results/**/*") if x.is_file()}
    for options in (["--dry-run"], ["--summary"], ["--list-changes", "params"]):
        run_workflow(study, TARGET, *options)
    assert state(study) == before

    assert rules_in(run_workflow(study, TARGET).stdout) == ["estimate_storage_trends"]
    assert [x.name for x in study.glob("results/models/*")] == ["notes.txt"]
    assert {x.name for x in study.glob("results/work/*")} == {"drivers.nc", "grace", "land"}
    (earlier,) = study.glob("earlier_results/*")
    gone = [x for x in results if not x.exists()] + [study / TARGET]
    assert len(gone) > 60
    assert all((earlier / x.relative_to(study / "results")).read_bytes() == results[x] for x in gone)


def test_readings_that_come_out_the_same_retrain_nothing(study, run_workflow):
    with (study / "results/demo/levels.csv").open("a") as levels:
        levels.write("\n")
    shuffle_dates(study)
    terminal = run_workflow(study, TARGET, "--forcerun", "average_months").stdout
    spared = re.findall(r"^(\w+)\S*: its inputs came out as before", terminal, re.MULTILINE)
    assert "train_network" in spared and set(rules_in(terminal)) - set(spared) == {
        "read_wells",
        "average_months",
    }
    assert not (study / "earlier_results").exists()
    assert planned(run_workflow, study) == set()


def test_a_new_period_does_not_hide_a_new_network_setting(study, run_workflow):
    configure(study, retrieval=["2004-04", "2018-09"], network={"epochs": 3, "patience": 2})
    assert {"list_months", "train_network"} < planned(run_workflow, study)


def test_a_network_setting_reruns_only_the_network_and_what_follows(study, run_workflow):
    configure(study, network={"epochs": 3, "patience": 2})
    assert planned(run_workflow, study) == {"train_network", "retrieve_lstm", "score_as_paper"} | AFTER_MODELS


def test_a_library_edit_reruns_only_the_rules_that_reach_it(study, run_workflow, tmp_path):
    library = shutil.copytree(Path(phreatic.__file__).parent, tmp_path / "src/phreatic")
    env = os.environ | {"PYTHONPATH": str(library.parent)}
    assert planned(run_workflow, study, env=env) == set()
    with (library / "spacetime/learning.py").open("a") as module:
        module.write("ROUNDS = 15\n")
    assert (
        planned(run_workflow, study, env=env)
        == {"fit_pooled", "fit_baselines", "score_as_paper"} | AFTER_MODELS
    )


def test_new_readings_leave_storage_alone(study, run_workflow):
    levels = study / "results/demo/levels.csv"
    levels.write_text("".join(levels.read_text().splitlines(keepends=True)[:-1]))
    rules = planned(run_workflow, study)
    assert {"read_wells", "train_network"} <= rules
    assert not rules & {"read_grace", "read_land", "derive_storage", "estimate_storage_trends"}


def test_a_period_outside_the_data_stops_the_run_before_training(study, run_workflow):
    configure(study, retrieval=["1990-01", "2018-09"], network={"epochs": 3, "patience": 2})
    done = run_workflow(study, TARGET, check=False)
    assert done.returncode
    assert "reconstruct.retrieval runs from 1990-01 to 2018-09, outside the data" in done.stdout
    assert "Traceback" not in done.stdout
    assert not re.search(r"rule (train_network|fit_pooled)", done.stdout)


def test_a_shapefile_s_new_coordinate_system_is_noticed(tmp_path, run_workflow):
    geopandas.GeoSeries([shapely.box(10, 45, 11, 46)], crs=4326).to_file(tmp_path / "basin.shp")
    (tmp_path / "levels.csv").touch()
    (tmp_path / "config").mkdir()
    config = {
        "region": {"outline": "basin.shp"},
        "wells": {"levels": "levels.csv", "measure": "head", "unit": "m"},
    }
    (tmp_path / "config/config.yaml").write_text(yaml.safe_dump(config))
    run_workflow(tmp_path, "define_region")
    (tmp_path / "basin.prj").write_text(pyproj.CRS(4258).to_wkt("WKT1_ESRI"))
    assert "rule define_region" in run_workflow(tmp_path, "define_region", "--dry-run").stdout


def test_a_studys_own_rules_and_hooks_work_beside_ours(tmp_path, run_workflow):
    init_study(tmp_path, demo=False)
    own = """
onstart:
    print("my hook")

rule mine:
    input: "results/wells/sites.csv"
    output: "results/mine.csv"
    params: lines=config["seed"]
    shell: "head -n {params.lines} {input} > {output}"
"""
    (tmp_path / "Snakefile").write_text((tmp_path / "Snakefile").read_text() + own)
    (tmp_path / "levels.csv").write_text(",A,B\n2020-03-01,1,2\n2020-04-01,2,3")
    (tmp_path / "wells.csv").write_text("well_id,lon,lat\nA,8.1,47.1\nB,8.2,47.2")
    (tmp_path / "results/wells").mkdir(parents=True)
    (tmp_path / "results/wells/sites.csv").write_text("of unknown origin")

    def run(seed):
        wells = {"sites": "wells.csv", "levels": "levels.csv", "measure": "head", "unit": "m"}
        (tmp_path / "config/config.yaml").write_text(yaml.safe_dump({"wells": wells, "seed": seed}))
        return run_workflow(tmp_path, "mine", "--snakefile", tmp_path / "Snakefile").stdout

    assert "my hook" in run(seed=1)
    assert [x.read_text() for x in tmp_path.glob("earlier_results/*/wells/*")] == ["of unknown origin"]
    assert rules_in(run(seed=2)) == ["mine"]
    assert len((tmp_path / "results/mine.csv").read_text().splitlines()) == 2


def test_a_library_that_cannot_be_loaded_is_named_in_the_log(tmp_path, run_workflow):
    configure(tmp_path)
    (tmp_path / "h5py.py").write_text("raise ImportError('libhdf5 is missing')")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    done = run_workflow(tmp_path, "make_demo", env=env, check=False)
    assert "libhdf5 is missing" in (tmp_path / "results/logs/make_demo.log").read_text()
    assert "make_demo.py cannot load its libraries" in done.stdout
