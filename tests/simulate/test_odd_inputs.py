import matplotlib
import numpy as np
import pandas as pd
import pytest
from planted_wells import plant_wells

import phreatic
from phreatic.config.study import parse_study
from phreatic.report import simulation_figures as draw
from phreatic.simulate.results import result_files, results_of

PLANTED = plant_wells(2, years=12)
READINGS, WEATHER = PLANTED.readings, PLANTED.weather
TOTALS = {"precipitation_mm": "sum", "temperature_c": "mean"}


@pytest.mark.parametrize(
    ("readings", "weather", "rmse_m"),
    [
        pytest.param(READINGS["W1"], WEATHER["precipitation_mm"], 0.25, id="one well, and rain alone"),
        pytest.param(READINGS, WEATHER[["temperature_c"]], 0.6, id="temperature alone"),
        pytest.param(READINGS, WEATHER.resample("MS").agg(TOTALS), 0.15, id="monthly weather"),
        pytest.param(READINGS.iloc[::13], WEATHER, 0.12, id="four readings a year"),
        pytest.param(READINGS, WEATHER["2015":], 0.47, id="weather starts late"),
        pytest.param(READINGS, WEATHER[:"2016"], 0.35, id="weather ends early"),
        pytest.param(READINGS, WEATHER.drop(WEATHER.loc["2013"].index), 0.25, id="a year without weather"),
        pytest.param(READINGS["2019":], WEATHER, 0.3, id="one year of readings"),
        pytest.param(READINGS, WEATHER.assign(pumping=0.0, river=np.nan), 0.1, id="idle predictors"),
    ],
)
def test_sparse_and_missing_inputs_give_heads_with_honest_intervals(readings, weather, rmse_m):
    heads = phreatic.Simulator().fit(readings, weather).simulate().sel(first="2011-01-05", last="2019-12-20")
    error = heads.median - PLANTED.heads.reindex_like(heads.median)
    assert np.sqrt((error**2).mean(axis=None)) < rmse_m
    assert (error.abs() < heads.interval().upper_m - heads.median).mean(axis=None) > 0.83


def test_every_file_and_figure_is_made_for_wells_with_next_to_nothing():
    first = READINGS["W1"]
    old = pd.Series(np.sin(np.arange(30.0)), pd.date_range("2000", periods=30, freq="MS"))
    wells = pd.concat(
        {"once": first.iloc[[9]], "twice": first.iloc[9:11], "flat": first * 0, "old": old}, axis=1, sort=True
    )
    model = phreatic.Simulator(screen=False).fit(wells, WEATHER)
    status = model.scores.set_index("well_id")["status"].to_dict()
    assert status == {"flat": "not explained", "old": "no drivers"} | dict.fromkeys(
        ["once", "twice"], "too short to test"
    )
    files, _ = result_files(model, [results_of(model, {"dry": {"precipitation": 0.8}})])
    heads, scores = files["heads"], files["scores"].astype({"test_from": "str"})
    assert all(np.isfinite(values).all() for values in heads.values())
    assert np.isfinite(files["outlook"]["q50_m"]).all() and files["scenarios"]["change_m"].isna().all()
    figures = [
        draw.simulated_heads(heads, scores),
        draw.simulation_skill(scores, files["outlook_scores"], files["outlook_reliability"]),
        draw.attribution(files["attribution"], files["recharge"]),
        draw.drought(files["sgi"]),
        draw.seasonal_outlook(files["outlook"], heads),
        draw.scenarios(files["scenarios"]),
    ]
    assert all(figure.axes or figure.notes for figure in figures)


def test_the_model_and_its_answers_are_saved_shown_and_drawn(tmp_path):
    matplotlib.use("agg")
    model = phreatic.Simulator().fit(READINGS, WEATHER)
    for thing in (
        model,
        model.attribute(),
        model.droughts(),
        model.outlook(),
        model.scenario(precipitation=0.8),
    ):
        thing.save(tmp_path / "saved")
        again = phreatic.load(tmp_path / "saved")
        assert repr(again) == repr(thing) and len(repr(thing)) < 400
        assert again.plot("W2").get_title() == "W2"
    model.save(tmp_path / "saved")
    np.testing.assert_array_equal(
        phreatic.load(tmp_path / "saved").fill().quantiles_m, model.fill().quantiles_m
    )
    part = model.simulate(WEATHER["2018":])
    np.testing.assert_allclose(part.quantiles_m, model.simulate().sel(first="2018").quantiles_m)
    for ask, words in [
        (lambda: model.sel("W9"), "no well W9"),
        (lambda: model.scenario(), "needs a change"),
        (lambda: model.scenario(precipitaton=0.8), "did you mean precipitation"),
        (lambda: model.scenario(precipitation=0.8, start="2030"), "after its weather ends"),
        (lambda: model.simulate(WEATHER[[]].assign(river=1.0)), "Give at least one"),
        (lambda: model.outlook(13), "from 1 to 12"),
    ]:
        with pytest.raises(phreatic.InputError, match=words):
            ask()


@pytest.mark.parametrize(
    ("settings", "sites", "weather", "words"),
    [
        ({"outlook_month": 3}, {}, WEATHER, "did you mean outlook_months"),
        ({}, {}, WEATHER[:"2009"], "Give weather for the years that were read"),
        ({"effects": {"river": "raises"}}, {}, WEATHER, "no predictor river"),
        ({}, {}, WEATHER.assign(pumping=-WEATHER["precipitation_mm"]), "pumping is mostly negative"),
        ({}, {"trigger": 4.5}, WEATHER, "lie far from the readings"),
        ({}, {"trigger_depth_m": 4.5}, WEATHER, "no elevation"),
        ({"trigger_head": "alarm"}, {}, WEATHER, "no column of numbers named alarm"),
    ],
)
def test_what_cannot_be_right_is_refused_with_a_remedy(settings, sites, weather, words):
    with pytest.raises(phreatic.InputError, match=words):
        phreatic.Simulator(**settings).fit(
            phreatic.Wells.of(READINGS, pd.DataFrame(sites, ["W1", "W2"])), weather
        )


@pytest.mark.parametrize(
    ("scenarios", "words"),
    [
        ({"dry": {}}, "changes nothing"),
        ({"dry": {"precipitation": -0.2}}, "precipitation: should be greater than or equal to 0"),
        ({"dry": {"precipitation": "80%"}}, "precipitation: should be a valid number"),
        ({"dry": {"precipitation": 0.8, "from": "soon"}}, "soon is not a day"),
        ({"../dry": {"precipitation": 0.8}}, "cannot name a file"),
        ({"gcm": {"path": "a.csv", "layout": {"unit": "mm"}}}, "did you mean units"),
    ],
)
def test_a_scenario_is_checked_with_the_config(scenarios, words):
    study = {"wells": {"source": "demo"}, "weather": {"source": "demo"}, "simulate": {"scenarios": scenarios}}
    with pytest.raises(phreatic.InputError, match=words):
        parse_study(study)
