"""Accuracy on planted wells. The bounds lie about a fifth beyond what the simulator reaches."""

import numpy as np
import pandas as pd
import pytest
from planted_wells import felt, make_weather, plant_wells, wander

import phreatic


def rmse(estimate, truth):
    return float(np.sqrt(((estimate - truth) ** 2).mean()).median())


def coverage(distribution, truth):
    lower, upper = (bound.reindex_like(truth) for bound in distribution.interval())
    return ((lower <= truth) & (truth <= upper)).mean(axis=None)


@pytest.fixture(scope="module")
def planted():
    return plant_wells(6, years=22, pumping="steady")


@pytest.fixture(scope="module")
def model(planted):
    """Read from 2005 to 2015, with 2010 missing at W1."""
    readings = planted.readings["2005":"2015"].copy()
    readings.loc["2010", "W1"] = np.nan
    return phreatic.Simulator().fit(phreatic.Wells.of(readings, planted.sites), planted.weather)


def test_heads_hold_in_years_before_and_after_the_readings(model, planted):
    heads = model.simulate()
    assert (model.scores["status"] == "explained").all() and model.scores["nse"].min() > 0.85
    for years in (slice("2000", "2004"), slice("2016", "2019")):
        assert rmse(heads.median[years], planted.heads[years]) < 0.135
        assert coverage(heads, planted.heads[years]) > 0.85
    lower, upper = heads.interval()
    width = (upper - lower).mean(axis=1)
    assert width["2016"].mean() < min(width["2019"].mean(), width["2000"].mean(), 0.5)


def test_neighbours_fill_a_gap_and_readings_are_kept(model, planted):
    filled, truth = model.fill(), planted.heads.loc["2010", ["W1"]]
    alone = phreatic.Simulator().fit(
        planted.readings["W1"]["2005":"2015"].drop(truth.index, errors="ignore"), planted.weather
    )
    assert rmse(filled.median.loc["2010", ["W1"]], truth) < 0.75 * rmse(
        alone.fill().median.loc["2010"], truth
    )
    assert coverage(filled, truth) > 0.8
    read = planted.readings["2011":"2015"]
    np.testing.assert_allclose(filled.median.loc[read.index], read)


def test_draws_have_the_size_of_the_intervals_and_move_together(model):
    for heads in (model.simulate(), model.fill()):
        later = heads.sel(first="2017")
        errors = np.array([later.errors_m[number] for number in range(len(later.errors_m))])
        sd = (later.interval().upper_m - later.median).to_numpy() / 1.645
        assert np.sqrt(np.mean((errors / sd) ** 2)) == pytest.approx(1, abs=0.15)
        assert errors.mean(axis=2).std() > 1.5 * errors.std() / np.sqrt(6)


def test_contributions_add_up_to_the_head_and_recharge_is_in_range(model, planted):
    attribution = model.attribute()
    total = attribution.monthly.contribution.sum("driver") + attribution.monthly.base
    np.testing.assert_allclose(total, model.simulate().median.resample("MS").mean(), atol=1e-3)
    np.testing.assert_allclose(attribution.shares.groupby("well_id")["share"].sum(), 1)
    recharge = attribution.recharge.groupby("well_id").mean()
    assert (365 * planted.recharge.mean()).between(recharge["lower_mm"], recharge["upper_mm"]).all()
    assert attribution.recharge["year"].unique().tolist() == list(range(1998, 2020))


@pytest.mark.parametrize(
    ("pumping", "depth_m"), [("growing", 30), ("summer", 4), ("steady", 10), ("steady", np.nan)]
)
def test_the_pumping_share_is_recovered_whatever_its_name_and_the_natural_depth(pumping, depth_m):
    planted = plant_wells(3, pumping=pumping, every_days=30, depth_m=depth_m)
    wells, weather = (
        phreatic.Wells.of(planted.readings, planted.sites),
        planted.weather.rename(columns={"pumping": "Q"}),
    )
    model = phreatic.Simulator().fit(wells, weather)
    assert model.effects == {"Q": "pumping"}
    shares = model.attribute().shares.set_index(["driver", "well_id"]).loc["Q"]
    np.testing.assert_allclose(-shares["mean_m"], planted.drawdown["2007":].mean(), rtol=0.2)


def test_a_well_field_that_opens_late_is_still_attributed():
    weather = make_weather(16)
    planted = plant_wells(2, weather=weather.assign(pumping=1000.0 * (weather.index.year > 2016)))
    shares = phreatic.Simulator().fit(planted.readings, planted.weather).attribute().shares
    np.testing.assert_allclose(
        -shares.query("driver == 'pumping'")["mean_m"], planted.drawdown["2007":].mean(), rtol=0.1
    )


def test_pumping_that_levels_off_is_found_and_predicts_the_recovery():
    months = pd.date_range("1960", "2019-12", freq="MS")
    pumping = pd.Series(
        np.interp(months.year + months.month / 12, [1960, 1980, 1995, 2004, 2010], [0, 140, 260, 130, 40]),
        months,
    )
    heads = -25 * felt(-np.expm1(-pumping.to_numpy() / 80), 1, 24, 0) + wander(
        np.random.default_rng(0), len(months), 12, 0.1
    )
    heads, ground = pd.Series(heads, months, name="deep"), pd.DataFrame({"elevation_m": [2.0]}, ["deep"])
    model = phreatic.Simulator().fit(
        phreatic.Wells.of(heads["1985":"2004"], ground), pumping.to_frame("pumping")
    )
    assert model.effects == {"pumping": "basin_pumping"}
    assert model.simulate().median["deep"]["2019-12-01"] == pytest.approx(heads.iloc[-1], abs=2.7)


def test_a_naturally_deep_water_table_is_not_blamed_on_pumping():
    weather = make_weather(16)
    planted = plant_wells(3, weather=weather.assign(pumping=np.linspace(0, 1500, len(weather))), depth_m=15)
    model = phreatic.Simulator().fit(
        phreatic.Wells.of(planted.readings["2015":], planted.sites), planted.weather
    )
    drawdown = -model.attribute().shares.query("driver == 'pumping'")["mean_m"]
    assert model.effects == {"pumping": "pumping"}
    np.testing.assert_allclose(drawdown, planted.drawdown["2015":].mean(), rtol=0.3)


def test_a_river_is_found_to_raise_heads_and_a_stated_effect_holds():
    planted = plant_wells(2)
    stage = 50 + wander(np.random.default_rng(5), len(planted.weather), 20, 0.5)
    river = pd.Series(0.8 * felt(stage, 1, 10, 50), planted.weather.index)
    readings, weather = planted.readings.add(river, axis=0).dropna(), planted.weather.assign(level=stage)
    model = phreatic.Simulator().fit(readings, weather)
    assert model.effects == {"level": "raises"}
    assert model.scenario(level=1.01).summary["change_m"].tolist() == pytest.approx([0.4, 0.4], rel=0.2)
    stated = phreatic.Simulator(effects={"level": "lowers"}).fit(readings, weather)
    assert (stated.simulate(stated.weather.scaled(level=1.01)).median <= stated.simulate().median + 1e-9).all(
        axis=None
    )


@pytest.mark.parametrize(
    "changes", [{"precipitation": 0.8}, {"precipitation": 0.98}, {"pumping": 1.3}, {"warming_c": 2}]
)
def test_drier_weather_or_more_pumping_lowers_heads(model, planted, changes):
    changed = model.weather.scaled(**changes)
    truth = (plant_wells(6, weather=changed.to_frame()).heads - planted.heads).mean().to_numpy()
    summary = model.scenario(**changes).summary
    assert (summary["change_m"] < 0).all()
    assert (model.simulate(changed).median.mean() < model.simulate().median.mean()).all()
    if (
        "warming_c" in changes
    ):  # its size rests on the formula for evaporation, which the planted wells do not share
        return
    assert np.median(summary["change_m"] / truth) == pytest.approx(1, abs=0.25)
    assert ((summary["lower_m"] < truth) & (truth < summary["upper_m"])).mean() > 0.6


def test_a_scenario_changes_nothing_before_it_starts(model):
    scenario = model.scenario(precipitation=0.5, pumping=0.5, start="2012-01-01")
    change = scenario.change.median
    assert (change[:"2011"] == 0).all(axis=None) and (change["2012-03":] != 0).all(axis=None)
    np.testing.assert_allclose(scenario.summary["change_m"], change["2012":].mean(), atol=5e-3)


def test_projections_beyond_the_record_are_compared_with_its_seasons(model, planted):
    future = planted.weather.drop(columns="pumping").shift(40 * 1461 // 4, freq="D")
    members = [future.assign(precipitation_mm=future["precipitation_mm"] * factor) for factor in (0.7, 0.9)]
    both, same = model.scenario(members).summary, model.scenario(future).summary
    scaled = model.scenario(precipitation=0.8).summary
    assert both["first"][0] == pd.Timestamp("2038-01-01")
    np.testing.assert_allclose(both["change_m"] - same["change_m"], scaled["change_m"], rtol=0.15)
    assert (both["upper_m"] - both["lower_m"] > scaled["upper_m"] - scaled["lower_m"]).all()


def test_the_outlook_beats_its_baselines_and_its_chances_come_true():
    planted = plant_wells(3, years=36)
    scores = phreatic.Simulator().fit(planted.readings, planted.weather).hindcast().scores
    assert (scores[["skill_over_climatology", "skill_over_persistence"]][:3] > 0).all(axis=None)
    assert 0.8 < scores["coverage"].mean() < 0.97 and 0.1 < scores["below_20th_percentile"].mean() < 0.3


def test_the_outlook_starts_from_the_latest_readings(planted):
    readings, weather = planted.readings[["W1"]], planted.weather
    trigger = pd.DataFrame({"trigger_m": planted.heads["W1"].iloc[-1] - 0.4}, ["W1"])
    sunk = readings - 0.6 * np.linspace(-len(readings) / 20 + 1, 1, len(readings)).clip(0)[:, None]
    usual, low = (
        phreatic.Simulator(outlook_months=3).fit(phreatic.Wells.of(r, trigger), weather).outlook()
        for r in (readings, sunk)
    )
    assert usual.heads.time.strftime("%Y-%m").tolist() == ["2020-01", "2020-02", "2020-03"]
    assert usual.table["q50_m"][0] - low.table["q50_m"][0] == pytest.approx(0.55, abs=0.12)
    assert usual.table["chance_below_trigger"][0] < 0.05 < 0.3 < low.table["chance_below_trigger"][0]
    np.testing.assert_allclose(
        low.heads.probability_below(trigger["trigger_m"])["W1"], low.table["chance_below_trigger"], atol=0.06
    )


def test_years_after_the_last_reading_the_outlook_is_no_surer_than_the_filled_record():
    planted = plant_wells(4, years=22, pumping="growing")
    model = phreatic.Simulator().fit(planted.readings[:"2009"], planted.weather)
    (low_m, high_m), (lower_m, upper_m) = model.outlook().heads.interval(), model.fill().interval()
    assert ((high_m - low_m).iloc[0] / (upper_m - lower_m).iloc[-1]).between(0.85, 1.3).all()


@pytest.mark.parametrize("step", ["D", "W-MON"])
def test_hindcasts_and_test_fits_know_nothing_of_their_future(planted, step):
    """Everything after mid-2017 is changed; the test years begin in 2014."""
    days = planted.weather.resample(step, label="left", closed="left")
    weather = (
        days.mean().assign(precipitation_mm=days["precipitation_mm"].sum()).rename(columns={"pumping": "Q"})
    )
    readings, cut = planted.readings[["W1", "W2"]], "2017-07-01"
    known = cut if step == "D" else "2017-06-26"  # the week in which the month ends
    other_weather, other_readings = weather.copy(), readings.copy()
    other_weather[known:] *= 1.5
    other_readings[cut:] += 0.5
    rows, others = (
        phreatic.Simulator(screen=False)
        .fit(*inputs)
        .hindcast()
        .rows.set_index(["well_id", "month", "months_ahead"])
        for inputs in ((readings, weather), (other_readings, other_weather))
    )
    month, ahead = (rows.index.get_level_values(name) for name in ("month", "months_ahead"))
    issued = month.to_period("M") - ahead.to_numpy() < pd.Period(cut, "M")
    columns = ["median_m", "lower_m", "upper_m", "chance_below_usual"]
    assert issued.sum() > 200 and (month[issued] >= cut).any()
    np.testing.assert_allclose(others[columns][issued], rows[columns][issued], atol=1e-5)
    assert not np.allclose(others["median_m"][~issued], rows["median_m"][~issued], atol=0.1, rtol=0)


def test_droughts_are_those_of_the_true_heads_also_where_unread(model, planted):
    found, monthly = model.droughts(), planted.heads.resample("MS").mean()
    true_rank = monthly.groupby(monthly.index.month).rank()
    assert found.sgi["2016":].corrwith(true_rank["2016":]).min() > 0.85
    worst = found.events.loc[found.events.groupby("well_id")["severity"].idxmax()].set_index("well_id")
    for well, event in worst.iterrows():
        assert true_rank[well][event["start"] : event["end"]].mean() < 8
        assert event["months"] == len(monthly[event["start"] : event["end"]])
    status = found.status
    assert (status["date"] == "2019-12-31").all() and (status["years"] == 21).all()
    december = planted.heads[(planted.heads.index.month == 12) & (planted.heads.index.day == 31)]
    np.testing.assert_allclose(status["percentile"], 100 * (december < december.iloc[-1]).mean(), atol=20)


def test_wells_that_no_driver_explains_say_so_and_keep_wide_intervals(planted):
    rng, days = np.random.default_rng(1), planted.heads.index
    wild = pd.DataFrame(
        {
            f"wild{days_}{copy}": wander(rng, len(days), days_, 1)
            for days_ in (3, 100, 1000)
            for copy in "abcd"
        },
        days,
    )
    model = phreatic.Simulator().fit(wild["2001":"2015"].iloc[::14], planted.weather)
    unexplained = (model.scores["status"] == "not explained").to_numpy()
    assert unexplained.mean() > 0.8 and coverage(model.simulate(), wild["2016":]) > 0.85
    assert model.scenario(precipitation=0.8).summary["change_m"][unexplained].isna().all()
    assert not model.attribute().shares["well_id"].isin(wild.columns[unexplained]).any()
    assert model.droughts().sgi["2016":].loc[:, unexplained].isna().all(axis=None)


def test_choosing_wells_changes_no_answer(model):
    one = model.sel("W3")
    np.testing.assert_array_equal(one.fill().quantiles_m[..., 0], model.fill().quantiles_m[..., 2])
    assert one.scores["well_id"].tolist() == ["W3"]


@pytest.mark.parametrize("shared_readings", [-300, 10, 200])
def test_wells_read_in_other_years_do_not_throw_a_filled_record_off(shared_readings):
    planted = plant_wells(6, years=20, noise_m=0.2, every_days=1)
    readings, half = planted.readings.copy(), len(planted.readings) // 2
    readings.iloc[half:, :3] = np.nan
    readings.iloc[: half - shared_readings, 3:] = np.nan
    model = phreatic.Simulator().fit(readings, planted.weather)
    filled, alone = (
        ((one.median - planted.heads) ** 2)[readings.index[0] :].mean() ** 0.5
        for one in (model.fill(), model.simulate())
    )
    assert (filled < 1.15 * alone).all()
