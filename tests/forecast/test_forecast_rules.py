"""The forecast through Snakemake."""

import numpy as np
import pandas as pd
import yaml
from well_network import TEST, fit, make_network


def test_new_readings_give_a_new_forecast_without_retraining(tmp_path, run_workflow):
    readings, sites, weather = make_network(wells=4, years=4)
    weather = weather[["date", "precipitation_mm"]]
    earlier = readings.query("date < '2019-12-02' and well_id != '003'")
    in_memory = fit(earlier, sites, weather, horizon=2).forecast_table()
    readings = readings.rename(columns={"level_m": "level"})
    config = {
        "wells": {"sites": "wells.csv", "levels": "levels.csv", "measure": "head", "unit": "m"},
        "weather": {"source": "file", "path": "weather.csv"},
        "forecast": {"test": list(TEST), "horizon": 2, "models": ["ridge"]},
    }
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text(yaml.safe_dump(config))
    sites.to_csv(tmp_path / "wells.csv", index=False)
    weather.to_csv(tmp_path / "weather.csv", index=False)
    readings.query("date < '2019-12-02' and well_id != '003'").to_csv(tmp_path / "levels.csv", index=False)
    results = tmp_path / "results/forecast"
    run_workflow(tmp_path, "select_forecast")
    saved = {path: path.stat().st_mtime_ns for path in results.glob("models/*/weights.safetensors")}

    readings.query("well_id != '003' or date > '2019-12-01'").to_csv(tmp_path / "levels.csv", index=False)
    run_workflow(tmp_path, "update_forecast")

    before, after = (
        pd.read_csv(results / name, dtype={"well_id": str}) for name in ("forecast.csv", "update.csv")
    )
    np.testing.assert_allclose(before[["head_m", "upper_m"]], in_memory[["head_m", "upper_m"]], atol=1e-4)
    assert set(before["origin"]) == {"2019-11-25"} and set(after["origin"]) == {"2019-12-23"}
    assert set(after["well_id"]) - set(before["well_id"]) == {"003"}
    assert len(saved) == 5 and all(path.stat().st_mtime_ns == time for path, time in saved.items())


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
