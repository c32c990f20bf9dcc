"""The forecaster as a notebook meets it."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from well_network import as_wells, fit, make_network

from phreatic.api.forecast import Forecaster
from phreatic.demo.basin import synthetic_basin, write_basin
from phreatic.errors import InputError


@pytest.fixture(scope="module")
def heads():
    readings = make_network(wells=1)[0]
    return readings.set_index("date")["level_m"].rename("Spring Lane")


@pytest.fixture(scope="module")
def fitted(heads):
    return Forecaster().fit(heads)


def test_one_series_is_enough(fitted, heads):
    forecast = fitted.forecast()
    assert forecast.time.equals(pd.date_range("2019-12-30", periods=12, freq="7D"))
    assert forecast.places.tolist() == ["Spring Lane"]
    assert abs(forecast.median.iloc[0, 0] - heads.iloc[-1]) < 0.2
    assert fitted.hindcast["date"].nunique() == 52
    assert "Spring Lane" in repr(fitted) and "skill" in repr(fitted)


def test_the_distribution_and_the_table_agree(fitted):
    rows, table = fitted.forecast().to_frame(), fitted.forecast_table()
    np.testing.assert_allclose(
        rows[["median_m", "lower_m", "upper_m"]], table[["head_m", "lower_m", "upper_m"]]
    )
    assert (rows["date"] == table["date"]).all()


def test_a_part_of_the_record_gives_the_forecast_of_that_time(fitted, heads):
    assert fitted.forecast(heads[:"2017-06-04"]).time[0] == pd.Timestamp("2017-06-05")


def test_the_plot_shows_the_readings_and_the_forecast(fitted, heads):
    forecast, read = fitted.plot().lines
    assert read.get_ydata()[-1] == pytest.approx(heads[-7:].mean())
    np.testing.assert_array_equal(forecast.get_ydata(), fitted.forecast().median["Spring Lane"])


def test_a_saved_forecaster_opens_in_a_new_process(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    code = "import phreatic, sys; print(phreatic.load(sys.argv[1]))"
    assert (
        subprocess.check_output([sys.executable, "-c", code, tmp_path / "model"], text=True) == f"{fitted}\n"
    )


def test_wells_without_coordinates_are_forecast_each_by_itself(heads):
    fitted = Forecaster(models="ridge", horizon=2).fit(pd.DataFrame({"A": heads, "B": heads + 10}))
    np.testing.assert_allclose(fitted.forecast().median.eval("B - A"), 10, atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"horizn": 4}, "did you mean horizon"),
        ({"models": "rigde"}, "ridge"),
        ({"ablations": True}, "add stgpm"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        Forecaster(**settings)


def test_a_mean_over_wells_and_a_change_between_weeks_have_honest_intervals():
    held = []
    for seed in range(3):
        readings, sites, weather = make_network(wells=4, years=6, seed=seed)
        earlier = readings[readings["date"] < "2018-01-01"]
        fitted = fit(earlier, sites, weather, test=("2017-07-01", "2017-12-31"), horizon=4)
        truth = readings.pivot(index="date", columns="well_id", values="level_m")
        truth = truth.resample("W-MON", label="left", closed="left").mean()
        for sunday in pd.date_range("2018-01-07", "2019-11-24", freq="35D"):
            heads = fitted.forecast(as_wells(readings[readings["date"] <= sunday], sites), weather)
            true, mean = truth.loc[heads.time], heads.mean().interval()
            change = heads.change(heads.time[2].date(), heads.time[3].date())
            held.append(
                [
                    true.mean(axis=1).between(mean.lower_m["mean"], mean.upper_m["mean"]).mean(),
                    true.diff().iloc[3].between(change["lower_m"], change["upper_m"]).mean(),
                ]
            )
    # Independent errors would hold about 60% of the means, and nearly all of the changes.
    np.testing.assert_allclose(np.mean(held, axis=0), 0.9, atol=0.07)


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/forecasting.md").read_text()
    write_basin(synthetic_basin(extent_deg=(1, 0.75), wells=8), tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names := {})
    assert names["heads"].median.shape == (8, 8) and (tmp_path / "forecaster").exists()
