"""Skill, intervals, explanations and updates on networks with a known truth."""

import numpy as np
import pandas as pd
import pytest
import shap
from scipy.optimize import minimize
from well_network import as_wells, fit, make_network, make_record, scores_of

import phreatic
from phreatic.errors import InputError
from phreatic.forecast.step3_blend import simplex_weights


@pytest.fixture(scope="module")
def network():
    return make_network(years=6, pumping_m=0.08, rain_m_per_mm=0.001)


@pytest.fixture(scope="module")
def run(network):
    settings = {"hidden": 16, "epochs": 6, "learning_rate": 0.01}
    return fit(*network, models=("ridge", "trees", "stgpm"), network=settings, horizon=2)


@pytest.fixture(scope="module")
def record(network):
    return make_record(*network, horizon=2)


@pytest.fixture(scope="module")
def saved(run, tmp_path_factory):
    run.save(path := tmp_path_factory.mktemp("models") / "forecaster")
    return phreatic.load(path)


def test_models_that_see_the_driver_beat_the_autoregression(run):
    skill = run.scores.query("test == 'test' and horizon == 1").set_index("model")["skill"]
    assert skill["persistence"] == 0
    assert min(skill[name] for name in ("ridge", "trees", "stgpm", "blend")) > skill["autoregression"] + 0.3


def test_scores_follow_from_the_hindcast_and_the_readings(run, network):
    weekly = (
        network[0].groupby(["well_id", network[0]["date"].dt.to_period("W").dt.start_time])["level_m"].mean()
    )
    rows = run.hindcast.query("horizon == 2").astype({"well_id": str})
    truth, last = (
        weekly[pd.MultiIndex.from_frame(rows[["well_id", week]])].to_numpy() for week in ("date", "origin")
    )
    errors = pd.DataFrame({"ours": (rows["head_m"] - truth) ** 2, "last": (last - truth) ** 2}).groupby(
        rows["well_id"]
    )
    scores = scores_of(run).loc["test", 2]

    assert scores["skill"] == pytest.approx(errors.mean().eval("1 - ours / last").median())
    assert scores["coverage"] == pytest.approx(
        ((rows["lower_m"] <= truth) & (truth <= rows["upper_m"])).mean()
    )


def test_intervals_hold_nine_readings_in_ten():
    # A network's wells share their weather, so one test year alone says little.
    years = [scores_of(fit(*make_network(wells=3, seed=seed))).loc["test", "coverage"] for seed in range(8)]
    np.testing.assert_allclose(np.mean(years, axis=0), 0.9, atol=0.05)


@pytest.mark.parametrize("model", ["ridge", "trees", "stgpm"])
def test_shap_values_add_up_and_find_the_planted_driver(run, record, model):
    table = run.shap[run.shap["model"] == model]
    forecasts = table.groupby(["well_id", "origin"]).agg(
        {"shap_m": "sum", "base_m": "first", "change_m": "first"}
    )
    np.testing.assert_allclose(forecasts["base_m"] + forecasts["shap_m"], forecasts["change_m"], atol=1e-6)

    published = (
        run.hindcasts[model]
        .to_frame()
        .query("horizon == 1")
        .astype({"well_id": str})
        .set_index(["well_id", "origin"])
    )
    last_m = record.panel.weekly.head_m.to_pandas().unstack()
    np.testing.assert_allclose(
        last_m[forecasts.index] + forecasts["change_m"], published["head_m"][forecasts.index]
    )

    drivers = table.groupby([table["feature"].str.split(":").str[0], "well_id", "origin"])["shap_m"].sum()
    assert drivers.abs().groupby(level=0).mean().idxmax() == "pumping"


def test_the_ridges_shap_values_are_the_shap_librarys(run, record):
    ridge, week = run.ensemble.models["ridge"], np.arange(200, 210)
    ours = ridge.explain(record.panel, week, np.zeros_like(week))
    slopes = ridge.slopes[0, 0]
    explainer = shap.LinearExplainer((slopes[:-1], slopes[-1]), np.zeros((1, len(slopes) - 1)))
    np.testing.assert_allclose(ours.shap, explainer.shap_values(ours.values), atol=1e-6)


def test_the_autoregression_is_least_squares_on_lagged_departures(run, record):
    panel, stop = record.panel, record.periods.test
    heads, level, slope = panel.head_m[:, 0], panel.drift.level_m[:, 0], panel.drift.slope_m[:, 0]
    design = np.transpose([np.roll(heads, lag) - (level - lag * slope) for lag in range(panel.lags)])
    start = heads + 2 * slope
    doubt = panel.step_m[stop - 2, 0] * np.eye(panel.lags)
    changes = np.r_[heads[9:stop] - start[7 : stop - 2], np.zeros(panel.lags)]
    slopes = np.linalg.lstsq(np.r_[design[7 : stop - 2], doubt], changes)[0]
    ours = run.hindcasts["autoregression"].to_frame().query("well_id == '000' and horizon == 2")["head_m"]
    np.testing.assert_allclose(ours, (start + design @ slopes)[stop - 1 : -2], atol=1e-5)


def test_blend_weights_match_a_general_optimiser():
    errors = np.random.default_rng(0).normal(size=(4, 4)) @ np.random.default_rng(1).normal(size=(4, 300))
    pull = 0.3 * np.mean(errors**2, axis=1).min()
    best = minimize(
        lambda w: np.mean((w @ errors) ** 2) + pull * np.sum((w - [0, 1 / 3, 1 / 3, 1 / 3]) ** 2),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-12,
    )
    np.testing.assert_allclose(simplex_weights(errors, 0.3), best.x, atol=1e-4)


def test_saved_models_repeat_the_forecast(run, saved, network):
    again = saved.forecast_table(as_wells(*network[:2]), network[2])
    pd.testing.assert_frame_equal(again, run.forecast_table())
    pd.testing.assert_frame_equal(saved.hindcast, run.hindcast)
    assert repr(saved) == repr(run)


def test_saved_models_take_new_weeks_and_a_new_well(run, saved, network):
    readings, sites, weather = network
    again = readings[readings["date"] > "2019-12-22"]
    later = again.assign(date=again["date"] + pd.Timedelta(days=7), level_m=again["level_m"] + 0.1)
    readings = pd.concat([readings, later])
    newcomer = (
        readings.query("well_id == '000' and date > '2019-12-01'")
        .eval("level_m = level_m + 50")
        .assign(well_id="0")
    )
    sites = pd.concat([sites[:1].assign(well_id="0"), sites])
    forecast = saved.forecast_table(as_wells(pd.concat([readings, newcomer]), sites), weather)
    forecast = forecast.query("horizon == 1").set_index("well_id")

    assert forecast["origin"].eq("2019-12-30").all()
    assert forecast.query("short_record").index.tolist() == ["0"]
    new, old = forecast.loc["0"], forecast.loc["000"]
    assert new["lower_m"] < old["head_m"] + 50 < new["upper_m"]
    assert new["upper_m"] - new["lower_m"] > old["upper_m"] - old["lower_m"]


def test_saved_models_refuse_inputs_without_their_driver(saved, network):
    readings, sites, weather = network
    with pytest.raises(InputError, match="needs pumping"):
        saved.forecast(as_wells(readings, sites), weather.drop(columns="pumping"))


def test_stale_and_low_wells_are_flagged():
    readings, sites, weather = make_network()
    readings = readings.query(
        "not (well_id == '000' and date > '2019-12-01' or well_id == '001' and date > '2018-06-03')"
    )
    readings.loc[readings.eval("well_id == '002' and date > '2019-11-01'"), "level_m"] -= 3
    forecast = (
        fit(readings, sites, weather, screen=False)
        .forecast_table()
        .query("horizon == 1")
        .set_index("well_id")
    )

    assert forecast.query("stale").index.tolist() == ["000", "001"]
    assert forecast.loc[["000", "001"], "origin"].astype(str).tolist() == ["2019-12-23", "2018-05-28"]
    assert forecast.loc["002", "below_usual"] and not forecast["below_usual"].all()


def test_a_wild_reading_barely_moves_the_neighbours():
    readings, sites, weather = make_network()
    faulty = readings.copy()
    faulty.loc[faulty.eval("well_id == '000' and date == '2019-05-05'"), "level_m"] = 3957
    clean, spoiled = (
        fit(table, sites, weather, screen=False).hindcast.query("well_id != '000'")
        for table in (readings, faulty)
    )
    assert ((clean["head_m"] - spoiled["head_m"]).abs() < clean["upper_m"] - clean["lower_m"]).all()


@pytest.mark.parametrize(
    "kind", ["one well", "no weather", "temperature only", "monthly readings", "flat well"]
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_thin_inputs_still_give_finite_ordered_forecasts(kind):
    readings, sites, weather = make_network(wells=1 if kind == "one well" else 3)
    weather = {
        "no weather": None,
        "temperature only": weather.drop(columns=["precipitation_mm", "pumping"]),
    }.get(kind, weather)
    if kind == "monthly readings":
        readings = readings[readings["date"].dt.day == 1]
    if kind == "flat well":
        readings.loc[readings["well_id"] == "000", "level_m"] = 100.0
    run = fit(readings, sites, weather, models=("ridge", "trees", "gru"), screen=False)

    for table in (run.hindcast, run.forecast_table()):
        assert table["well_id"].nunique() == len(sites)
        assert table.eval("95 < lower_m <= head_m <= upper_m < 110").all()


def test_a_record_that_ends_on_a_monday_gets_wider_intervals(run, saved, network):
    readings, sites, weather = network
    wells = as_wells(readings[readings["date"] <= "2019-12-23"], sites)
    early, whole = (
        t.query("horizon == 1").eval("upper_m - lower_m")
        for t in (saved.forecast_table(wells, weather[:-6]), run.forecast_table())
    )
    assert (early > 1.2 * whole).all()


def test_a_depleting_well_is_forecast_to_go_on_falling():
    readings, sites, weather = make_network()
    years = (readings["date"] - readings["date"].min()).dt.days / 365
    readings["level_m"] -= 4 * years * readings["well_id"].eq("000")
    hindcasts = fit(readings, sites, weather, models=("ridge", "shrunk_ridge"), horizon=12).hindcasts
    blend_m, persistence_m = (
        hindcasts[name]
        .to_frame()
        .query("well_id == '000' and horizon == 12")
        .eval("head_m - observed_m")
        .mean()
        for name in ("blend", "persistence")
    )
    assert abs(blend_m) < 0.4 * persistence_m


def test_intervals_widen_when_a_well_starts_to_surprise_the_models():
    readings, sites, weather = make_network()
    weeks = (readings["date"] - pd.Timestamp("2019-02-04")).dt.days // 7
    pumping_m = np.random.default_rng(0).normal(0, 1, 60)[weeks.clip(0)] * (weeks >= 0)
    readings["level_m"] += pumping_m * readings["well_id"].eq("000")
    run = fit(readings, sites, weather, screen=False)
    rows = run.hindcast.query("well_id == '000' and origin > '2019-03-15'")

    assert rows.eval("lower_m < observed_m < upper_m").mean() > 0.7
    assert run.forecast_table().query("well_id == '000'").eval("upper_m - lower_m").min() > 1.5
