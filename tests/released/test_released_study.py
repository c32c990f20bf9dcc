"""A study that the first release made opens whole. make_study.py says how it was made."""

import json
import shutil
import tarfile
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import torch
import yaml
from safetensors.torch import load_file

import phreatic
from phreatic.config.study import load_study
from phreatic.files.netcdf import read_netcdf
from phreatic.files.tables import read_table
from phreatic.forecast.networks.stgpm import STGPM
from phreatic.reconstruct.networks.retrieval import retrieve


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("study.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder / "study"


def results_of(study):
    files = [file.relative_to(study) for file in (study / "results").rglob("[!.]*") if file.is_file()]
    return [file for file in files if file.parts[1] != "work"]


def read_raster(path):
    with rasterio.open(path) as file:
        return file.read()


def test_its_config_is_valid(released):
    assert load_study(yaml.safe_load((released / "config/config.yaml").read_text()), released).forecast


def test_every_result_opens(released):
    readers = {
        ".nc": read_netcdf,
        ".csv": read_table,
        ".json": lambda path: json.loads(path.read_text()),
        ".geojson": geopandas.read_file,
        ".gpkg": geopandas.read_file,
        ".tif": read_raster,
        ".safetensors": load_file,
    }
    opened = {str(file): readers[file.suffix](released / file) for file in results_of(released)}

    assert len(opened) > 60
    assert opened["results/levels.nc"]["level_anomaly"].count("time").max() == 12 + 45
    assert len(opened["results/forecast/forecast.csv"]) == 8 * 2


def test_the_transformers_weights_give_its_levels_again(released):
    model, work = released / "results/models/idw/transformer", released / "results/work"
    predictors, months = read_netcdf(work / "predictors.nc"), read_netcdf(work / "months.nc")
    weights = sorted(model.glob("weights/*/*.safetensors"))
    levels, attention = retrieve(weights, predictors["value"], months["in_training"])

    stored = read_netcdf(model / "levels.nc")["level_anomaly"]
    assert stored.std() > 1e-4
    np.testing.assert_allclose(levels["level_anomaly"], stored, atol=1e-5)
    np.testing.assert_allclose(
        attention["attention"], read_netcdf(model / "attention.nc")["attention"], atol=1e-5
    )


def test_stgpms_weights_fit_todays_network(released):
    stored = load_file(released / "results/forecast/models/stgpm/weights.safetensors")
    weights = {name.removeprefix("network."): x for name, x in stored.items() if name.startswith("network.")}
    network = STGPM(weights["branches.0.weight_ih_l0"].shape[1], len(stored["mean"]), 2, 2, "pool")
    network.load_state_dict(weights)
    torch.testing.assert_close(dict(network.state_dict()), weights)


def test_update_forecast_refits_says_so_and_loses_nothing(released, tmp_path, run_workflow):
    study = shutil.copytree(released, tmp_path / "study")
    levels = pd.read_csv(study / "data/levels.csv")
    last = levels[levels["date"] == levels["date"].max()]
    pd.concat([levels, last.assign(date="2023-11-01")]).to_csv(study / "data/levels.csv", index=False)
    terminal = run_workflow(study, "update_forecast").stdout

    assert "refitted once" in terminal
    old, new = (read_table(folder / "results/forecast/update.csv") for folder in (released, study))
    assert new["origin"].eq("2023-10-30").all() and old["origin"].eq("2023-10-23").all()
    assert (new["head_m"] - old["head_m"]).abs().max() < 0.3
    assert "stgpm" in phreatic.load(study / "results/forecast/forecaster.safetensors").ensemble.models
    changed = {
        f.name for f in results_of(released) if (released / f).read_bytes() != (study / f).read_bytes()
    }
    assert changed <= {"forecast.csv", "update.csv", "sites.csv", "region.nc"}
    assert changed <= {file.name for file in study.glob("earlier_results/**/*")}
    kept = {file.read_bytes() for file in study.glob("results/forecast/issued/*")}
    assert kept > {
        (released / "results/forecast" / name).read_bytes() for name in ("forecast.csv", "update.csv")
    }
    assert len(read_table(study / "results/forecast/track_record.csv")) >= 20
    page = (study / "results/report.html").read_text("utf-8")
    assert "Past levels between wells" in page and "Forecast to the week of 13 November 2023" in page
    assert "too small for GRACE" in page


def test_a_run_moves_it_aside_whole_and_says_so(released, tmp_path, run_workflow):
    study = shutil.copytree(released, tmp_path / "study")
    (study / "results/forecast/notes.txt").write_text("mine")
    config = yaml.safe_load((study / "config/config.yaml").read_text())
    del config["reconstruct"]  # so that no rule of today's names its files
    (study / "config/config.yaml").write_text(yaml.safe_dump(config))
    terminal = run_workflow(study, "read_wells").stdout

    def contents(folder):
        return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    assert "made by an earlier version" in terminal and "refitted from the study's inputs" in terminal
    (earlier,) = study.glob("earlier_results/*")
    assert contents(earlier) == contents(released / "results")
    assert [file.name for file in study.glob("results/forecast/*")] == ["notes.txt"]
