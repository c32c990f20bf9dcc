"""The reconstruction through Snakemake, on the demo with one tiny network."""

import os
import re
import shutil
from pathlib import Path

import geopandas
import pandas as pd
import pyproj
import pytest
import shapely
import xarray as xr
import yaml

import phreatic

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


def planned(run_workflow, study, env=None):
    output = run_workflow(study, TARGET, "--dry-run", env=env).stdout
    return set(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))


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


def test_a_second_run_does_nothing_even_after_moving_the_study(study, run_workflow):
    assert planned(run_workflow, study) == set()


def test_a_network_setting_reruns_only_the_network_and_what_follows(study, run_workflow):
    configure(study, network={"epochs": 3, "patience": 2})
    assert planned(run_workflow, study) == {"train_network", "retrieve_lstm", "score_as_paper"} | AFTER_MODELS


def test_a_library_edit_reruns_only_the_rules_that_reach_it(study, run_workflow, tmp_path):
    library = shutil.copytree(Path(phreatic.__file__).parent, tmp_path / "src/phreatic")
    env = os.environ | {"PYTHONPATH": str(library.parent)}
    assert planned(run_workflow, study, env) == set()
    with (library / "spacetime/learning.py").open("a") as module:
        module.write("ROUNDS = 15\n")
    assert (
        planned(run_workflow, study, env) == {"fit_pooled", "fit_baselines", "score_as_paper"} | AFTER_MODELS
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
