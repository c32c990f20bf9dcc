"""The forecast through Snakemake."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from well_network import TEST, fit, make_network

import phreatic
from phreatic.files.tables import read_table

HEADS = ["head_m", "lower_m", "upper_m"]


def configure(study, horizon):
    config = {
        "wells": {"sites": "wells.csv", "levels": "levels.csv", "measure": "head", "unit": "m"},
        "weather": {"source": "file", "path": "weather.csv"},
        "forecast": {"test": list(TEST), "horizon": horizon, "models": ["ridge"]},
    }
    (study / "config").mkdir(exist_ok=True)
    (study / "config/config.yaml").write_text(yaml.safe_dump(config))


@pytest.fixture(scope="module")
def network():
    readings, sites, weather = make_network(wells=4, years=4)
    return readings, sites, weather[["date", "precipitation_mm"]]


@pytest.fixture(scope="module")
def earlier(network):
    return network[0].query("date < '2019-12-02' and well_id != '003'")


@pytest.fixture(scope="module")
def study(network, earlier, tmp_path_factory, run_workflow):
    """Trained in November, and updated four weeks later with a new well."""
    study, (readings, sites, weather) = tmp_path_factory.mktemp("weekly"), network
    configure(study, horizon=2)
    sites.to_csv(study / "wells.csv", index=False)
    weather.to_csv(study / "weather.csv", index=False)
    later = readings.query("well_id != '003' or date > '2019-12-01'")
    for target, table in {"select_forecast": earlier, "update_forecast": later}.items():
        table.rename(columns={"level_m": "level"}).to_csv(study / "levels.csv", index=False)
        run_workflow(study, target)
    return study


def test_the_rules_and_the_library_give_one_forecast(study, network, earlier):
    first = read_table(study / "results/forecast/issued/2019-11-25_001.csv")
    saved = phreatic.load(study / "results/forecast/forecaster.safetensors")
    for fitted in (fit(earlier, *network[1:], horizon=2), saved):
        np.testing.assert_allclose(first[HEADS], fitted.forecast_table()[HEADS], atol=1e-4)


def test_an_update_refreshes_the_forecast_and_the_page_and_scores_the_earlier_one(study):
    results, page = study / "results/forecast", (study / "results/report.html").read_text("utf-8")
    forecast, scores = read_table(results / "forecast.csv"), read_table(results / "track_scores.csv")
    shown = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["wells"]

    assert (results / "update.csv").read_bytes() == (results / "forecast.csv").read_bytes()
    assert set(forecast["origin"]) == {"2019-12-23"} and "Forecast to the week of 6 January 2020" in page
    assert shown["id"] == ["000", "001", "002", "003"]
    assert scores["forecasts"].tolist() == [3, 3] and "How earlier forecasts fared" in page


def test_a_changed_setting_stops_the_update_and_nothing_deletes_the_issued_forecasts(
    study, tmp_path, run_workflow
):
    study = shutil.copytree(study, tmp_path / "study")
    kept = {path: path.read_bytes() for path in study.glob("results/forecast/issued/*")}
    shown = {
        path: path.read_bytes()
        for path in (study / "results/forecast/forecast.csv", study / "results/report.html")
    }
    configure(study, horizon=3)
    done = run_workflow(study, "update_forecast", check=False)

    assert done.returncode and "horizon was 2 and is now 3" in done.stdout
    assert all(path.read_bytes() == content for path, content in shown.items())
    run_workflow(study, "all", "--delete-all-output")
    assert len(kept) == 2 and all(path.read_bytes() == content for path, content in kept.items())


def test_basels_sensor_fault_spoils_no_forecast(copy_case, run_workflow):
    study = copy_case("basel-forecast")
    (study / "quick.yaml").write_text("forecast: {models: [shrunk_ridge], horizon: 1}")
    run_workflow(study, "select_forecast", "--configfile", study / "quick.yaml")
    results = study / "results/forecast"
    around = pd.read_csv(results / "graph.csv").query("neighbour_id == 'BS4448'")["well_id"]
    hindcast = pd.read_csv(results / "hindcast.csv").query("'2023-04-24' <= origin <= '2023-06-05'")
    errors_m = (hindcast["head_m"] - hindcast["observed_m"]).abs().groupby(hindcast["well_id"]).max()

    assert hindcast["upper_m"].max() < 400  # the fault reads 3,957 m
    assert len(around) >= 5 and errors_m.reindex(around).max() < 0.5
