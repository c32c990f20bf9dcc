import json
import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from cf_check import cf_complaints
from planted_wells import plant_wells

import phreatic
from phreatic.command.check import check_study

PLANTED = plant_wells(4, years=12, pumping="growing")
SCENARIOS = {
    "dry": {"precipitation": 0.8, "warming_c": 2},
    "less_pumping": {"pumping": 0.5, "from": "2015-01-01"},
    "projections": {"path": "projections/*.csv"},
}


def write_study(study, scenarios):
    (study / "config").mkdir()
    (study / "projections").mkdir()
    PLANTED.weather.to_csv(study / "weather.csv", index_label="date")
    PLANTED.readings.to_csv(study / "levels.csv", index_label="date")
    sites = PLANTED.sites.assign(aquifer=["upper", "lower"] * 2, trigger_depth_m=[7, 7, 7, np.nan])
    sites.rename(columns={"elevation_m": "elevation"}).to_csv(study / "wells.csv", index_label="well_id")
    for factor in (0.7, 0.9):
        rain = PLANTED.weather[["precipitation_mm"]].shift(8 * 1461, freq="D") * factor
        rain.to_csv(study / f"projections/{factor}.csv", index_label="date")
    config = {
        "wells": {"sites": "wells.csv", "levels": "levels.csv", "measure": "head", "unit": "m"},
        "weather": {"path": "weather.csv", "predictors": ["pumping"]},
        "simulate": {"outlook_months": 4, "scenarios": scenarios},
    }
    (study / "config/config.yaml").write_text(yaml.safe_dump(config))
    return study


@pytest.fixture(scope="module")
def study(tmp_path_factory, run_workflow):
    study = write_study(tmp_path_factory.mktemp("simulate"), SCENARIOS)
    run_workflow(study, "simulate")
    return study


def test_batches_of_rules_give_what_the_library_does(study):
    wells = phreatic.read_wells(study / "levels.csv", study / "wells.csv", measure="head", unit="m")
    model = phreatic.Simulator().fit(wells, phreatic.Weather.read(study / "results/weather.nc"))
    heads = xr.load_dataset(study / "results/simulate/heads.nc")
    assert heads["well_id"].values.tolist() == ["W1", "W2", "W3", "W4"] and heads["head"].dims == (
        "time",
        "well",
    )
    for name, expected in (("head", model.simulate()), ("filled", model.fill())):
        np.testing.assert_allclose(
            [heads[f"{name}_lower"], heads[name], heads[f"{name}_upper"]], expected.quantiles_m, atol=1e-4
        )
    saved = phreatic.load(study / "results/simulate/simulator.safetensors")
    np.testing.assert_allclose(saved.simulate().median, heads["head"], atol=1e-4)
    outlook = pd.read_csv(study / "results/simulate/outlook.csv")
    np.testing.assert_allclose(outlook["q50_m"], model.outlook(4).table["q50_m"], atol=1e-4)
    assert outlook.groupby("well_id")["trigger_m"].max().fillna(0).tolist() == [97, 97, 97, 0]


def test_each_scenario_has_its_sign_and_its_years(study):
    table = pd.read_csv(study / "results/simulate/scenarios.csv").groupby("scenario")
    assert table["first"].first().to_dict() == {
        "dry": "2008-01",
        "less_pumping": "2015-01",
        "projections": "2040-01",
    }
    assert (table.get_group("dry")["upper_m"] < 0).all() and (
        table.get_group("less_pumping")["lower_m"] > 0
    ).all()


def test_the_files_follow_the_conventions_and_are_documented(study):
    page = (Path(__file__).parents[2] / "docs/simulation.md").read_text()
    for path in (study / "results/simulate").glob("*.csv"):
        names = [path.name, *(name for name in pd.read_csv(path) if not re.fullmatch(r"q\d\d_m", name))]
        assert not [name for name in names if not re.search(rf"`[^`]*\b{name}\b[^`]*`", page)]
    for name in ("heads", "contributions", "sgi", "scenarios/dry"):
        assert not cf_complaints(study / f"results/simulate/{name}.nc")


def test_the_check_finds_a_misspelt_driver(study, tmp_path, capsys):
    assert check_study(study)
    assert not check_study(write_study(tmp_path, {"less": {"pumpng": 0.5}}))
    assert (
        "simulate.scenarios.less: The weather has no pumpng to scale; did you mean pumping?"
        in capsys.readouterr().out
    )


def test_the_simulation_page_runs_as_written(study, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(study)
    page, names = (Path(__file__).parents[2] / "docs/simulation.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert (names["dry"].median.mean() < names["heads"].median.mean()).all()


@pytest.mark.parametrize(
    ("case", "part", "score", "bound"),
    [("dutch-simulate", "later", "median_nse", 0.77), ("bangkok-simulate", "later", "median_rmse_m", -2.0)],
)
def test_real_wells(shared, copy_case, run_workflow, case, part, score, bound):
    run_workflow(study := copy_case(case), "simulate")
    command = [sys.executable, shared / "judge.py", study, "--truth", shared / "cases" / case / "truth"]
    scores = json.loads(subprocess.check_output(command))[part]
    assert np.sign(bound) * scores[score] > bound and scores["coverage"] > 0.83
