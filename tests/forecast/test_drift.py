"""Wells that leave their past: a new trend, a lasting step, a wrong start, a new datum."""

import numpy as np
import pandas as pd
import pytest
from well_network import as_wells, fit, make_network, scores_of

from phreatic.forecast.inputs.drift import follow_drift

HEADS = ["head_m", "lower_m", "upper_m"]
LONG_TEST = {"test": ("2017-01-01", "2019-12-29"), "horizon": 12}


@pytest.fixture(scope="module")
def network():
    return make_network(wells=4, years=9)


@pytest.fixture(scope="module")
def steady(network):
    return fit(*network, **LONG_TEST)


def widths_m(fitted, first, last):
    rows = fitted.hindcast.query("well_id == '000' and @first <= origin < @last")
    return rows.eval("upper_m - lower_m").groupby(rows["horizon"]).median()


@pytest.mark.parametrize("m_per_year", [-2, -0.5, 1])
def test_a_trend_of_two_years_standing_is_forecast_to_go_on(network, m_per_year):
    readings, sites, weather = network
    years = ((readings["date"] - pd.Timestamp("2015")).dt.days / 365).clip(0)
    fitted = fit(
        readings.assign(level_m=readings["level_m"] + m_per_year * years), sites, weather, **LONG_TEST
    )
    scores, rows = scores_of(fitted).loc["test", 12], fitted.hindcast.query("horizon == 12")

    assert scores["skill"] > 0.15 and scores["coverage"] > 0.83
    # A forecast of a return to the old level would be off by a metre or more.
    assert abs(rows.eval("head_m - observed_m").mean()) < 0.3


def test_the_level_follows_a_planted_line_and_ignores_a_dry_year():
    rng, week = np.random.default_rng(0), np.arange(780)
    head_m = 0.3 * np.sin(2 * np.pi * week / 52.18)[:, None] + rng.normal(0, 0.1, (780, 2))
    head_m[:, 0] -= 0.02 * (week - 520).clip(0)
    head_m[520:546, 1] -= 0.3
    drift = follow_drift(head_m, np.full(head_m.shape, 0.1), np.full(head_m.shape, 0.3))

    assert drift.level_m[-1, 0] == pytest.approx(-0.02 * 259, abs=0.35)
    assert drift.slope_m[-52:, 0].mean() == pytest.approx(-0.02, rel=0.55)
    assert np.abs(drift.level_m[260:, 1]).max() < 0.1


@pytest.mark.parametrize(("step_m", "screen"), [(5, True), (-5, False), (-300, True)])
def test_half_a_year_after_a_lasting_step_the_forecasts_are_as_before(network, steady, step_m, screen):
    readings, sites, weather = network
    stepped = readings["level_m"] + step_m * readings.eval("well_id == '000' and date >= '2017-05-10'")
    fitted = fit(readings.assign(level_m=stepped), sites, weather, screen=screen, **LONG_TEST)

    for period in (("2017-11-10", "2018-01-10"), ("2019", "2020")):
        np.testing.assert_allclose(widths_m(fitted, *period), widths_m(steady, *period), rtol=0.2)
    assert (fitted.forecast().median["000"] - steady.forecast().median["000"] - step_m).abs().max() < 0.2
    assert fitted.wells["reason"].str.contains("stepped by").tolist() == [True, False, False, False]


@pytest.mark.parametrize("wrong_days", [1, 200])
def test_a_wrong_start_does_not_spoil_a_wells_forecasts(network, steady, wrong_days):
    readings, sites, weather = network
    early = readings["date"] < readings["date"].min() + pd.Timedelta(days=wrong_days)
    spoiled = readings.assign(level_m=readings["level_m"] + 3700 * (early & (readings["well_id"] == "000")))
    forecast = fit(spoiled, sites, weather, **LONG_TEST).forecast_table()
    np.testing.assert_allclose(forecast[HEADS], steady.forecast_table()[HEADS], atol=0.2)


def test_large_floods_are_no_steps():
    fitted = fit(*make_network(rain_m_per_mm=1), screen=False)
    assert fitted.recent.heads_m.diff().max(axis=None) > 30
    assert not fitted.wells["reason"].str.contains("as of 201[6-9]").any()


def test_a_new_datum_gives_the_same_forecast_on_it():
    readings, sites, weather = make_network(wells=4)
    ground_m = pd.Series([120.0, 130, 125, 140], sites["well_id"])
    sites = sites.assign(elevation_m=ground_m.to_numpy())
    depths = readings.assign(level_m=readings["level_m"] - readings["well_id"].map(ground_m))
    fitted = fit(depths, sites, weather, models=("ridge", "trees", "stgpm"))
    ground_m["001"] += 2
    heads = depths.assign(level_m=depths["level_m"] + depths["well_id"].map(ground_m))
    after = fitted.forecast_table(as_wells(heads, sites.assign(elevation_m=ground_m.to_numpy())), weather)

    before, levels = fitted.forecast_table(), [*HEADS, "usual_low_m"]
    moved = after[levels].sub(after["well_id"].astype(str).map(ground_m), axis=0)
    np.testing.assert_allclose(moved, before[levels], atol=1e-4)
    assert after["below_usual"].equals(before["below_usual"])
