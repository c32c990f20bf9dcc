"""Stray dates, late weather, dry wells and sparse readings."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from well_network import as_wells, fit, make_network

from phreatic.errors import InputError
from phreatic.weather.record import Weather
from phreatic.wells.resample import monthly_means, weekly_means
from phreatic.wells.screen import screen_for_forecasts
from phreatic.wells.weekly import screened_weeks


@pytest.fixture(scope="module")
def network():
    return make_network(wells=4, years=6)


@pytest.fixture(scope="module")
def fitted(network):
    return fit(*network)


def widths_m(table):
    return table.eval("upper_m - lower_m").groupby(table["horizon"]).mean()


@pytest.mark.parametrize("every_days", [1, 7, 28])
@pytest.mark.parametrize("weeks_ahead", [6, 200])
def test_one_reading_dated_ahead_changes_no_forecast(network, fitted, every_days, weeks_ahead):
    readings, sites, weather = network
    readings = readings[(readings["date"].max() - readings["date"]).dt.days % every_days == 0]
    stray = readings[-1:].assign(date=readings["date"].max() + pd.Timedelta(weeks=weeks_ahead))
    clean, spoiled = (as_wells(table, sites) for table in (readings, pd.concat([readings, stray])))

    before, after = (
        fitted.issue(screened_weeks(x.readings, x.sites, True)[0], Weather.of(weather)).table
        for x in (clean, spoiled)
    )
    pd.testing.assert_frame_equal(after, before)
    assert screened_weeks(spoiled.readings, spoiled.sites, True)[1]["reason"].tolist() == [
        "ahead of the other wells"
    ]


def test_a_well_that_goes_on_alone_is_forecast_from_its_last_week(network, fitted):
    readings, sites, weather = network
    table = fitted.forecast_table(
        as_wells(readings.query("date < '2019-11' or well_id == '002'"), sites), weather
    )
    assert table.query("not stale")["well_id"].unique().tolist() == ["002"]
    assert table.query("well_id == '002'")["origin"].eq("2019-12-23").all()


@pytest.mark.parametrize("average", [monthly_means, weekly_means])
@pytest.mark.parametrize("stray", ["1900-01-01", "1921-06-14"])
def test_memory_follows_the_readings_and_not_their_span(average, stray, caplog):
    sites = pd.DataFrame({"well_id": [f"W{n:04d}" for n in range(5000)], "lon": 7.0, "lat": 47.0})
    readings = sites[["well_id"]].merge(
        pd.date_range("2020", periods=24, freq="SMS").to_frame(name="date"), "cross"
    )
    readings["level_m"] = 1.0
    spoiled = pd.concat([readings[:1].assign(date=pd.Timestamp(stray)), readings])
    tracemalloc.start()
    means = average(spoiled, sites)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert means.identical(average(readings, sites))
    assert peak < 30e6
    assert stray[:7] in caplog.text


def test_an_old_and_sparse_start_stays_in_the_monthly_means():
    sites = pd.DataFrame({"well_id": [f"W{n:04d}" for n in range(2000)], "lon": 7.0, "lat": 47.0})
    old = pd.DataFrame({"well_id": "W0000", "date": pd.date_range("1940", "2019", freq="3YS")})
    readings = pd.concat([old, sites[["well_id"]].assign(date=pd.Timestamp("2020"))]).assign(level_m=1.0)
    assert monthly_means(readings, sites).level_m.count() == len(readings)


def test_intervals_widen_and_still_hold_where_the_weather_ends_early(network, fitted, caplog):
    readings, sites, weather = network
    blind = fit(readings, sites, weather[weather["date"] < "2019-01-07"])
    first_week = blind.hindcast.query("horizon == 1")

    assert first_week.eval("lower_m <= observed_m <= upper_m").mean() > 0.85
    assert widths_m(first_week)[1] > 1.15 * widths_m(fitted.hindcast)[1]
    late = fitted.forecast_table(as_wells(readings, sites), weather[:-14])
    assert widths_m(late)[1] > 1.15 * widths_m(fitted.forecast_table())[1]
    assert "precipitation_mm lacks up to 14 of its last days" in caplog.text


def test_a_product_that_is_always_late_is_not_missing(network, caplog):
    readings, sites, weather = network
    monthly = weather.set_index("date")[["temperature_c"]].resample("MS").mean()
    fit(readings, sites, Weather.of(monthly).delayed(40))
    assert "Extend the weather" not in caplog.text


def test_pumping_that_ends_at_one_well_widens_that_wells_interval_alone():
    readings, sites, weather = make_network(wells=3, pumping_m=0.08, rain_m_per_mm=0.001)
    weather = pd.concat([weather.assign(well_id=well) for well in sites["well_id"]])
    fitted = fit(readings, sites, weather)
    ended = weather.assign(
        pumping=weather["pumping"].mask(weather.eval("well_id == '001' and date > '2019-12'"))
    )
    tables = fitted.forecast_table(as_wells(readings, sites), ended), fitted.forecast_table()
    after, before = (table.query("horizon == 1").eval("upper_m - lower_m").to_numpy() for table in tables)

    assert after[1] > 2 * before[1]
    np.testing.assert_allclose(after[[0, 2]], before[[0, 2]])


@pytest.mark.parametrize("since", ["2019-08-01", "2017-01-01"])
def test_a_dry_well_counts_as_low_and_a_stuck_logger_as_stale(network, fitted, since):
    readings, sites, weather = network
    levels = readings.pivot(index="date", columns="well_id", values="level_m")
    levels.loc[since:, "000"] = levels["000"].quantile(0.02)
    levels.loc[since:, "001"] = levels["001"].median()
    wells = as_wells(levels, sites)
    table = fitted.forecast_table(wells, weather).set_index("well_id")

    assert table.loc["000"].eval("dry and below_usual and not stale").all()
    assert table.loc["000", "origin"].eq("2019-12-23").all()
    assert table.loc["001"].eval("stale and not dry").all()
    reasons = screen_for_forecasts(wells.readings, wells.sites)[1].groupby("well_id")["reason"].unique()
    assert reasons.map(list).to_dict() == {"000": ["dry well"], "001": ["flat line"]}


def test_monthly_wells_are_neither_short_nor_stale_between_their_visits():
    readings, sites, weather = make_network(wells=4, years=4)
    visit_day = readings["well_id"].map({"000": 2, "001": 9, "002": 18, "003": 28})
    readings = readings[readings["date"].dt.day == visit_day]
    readings = readings.query("date > '2016-06' and (well_id != '002' or date > '2019-03')")
    table = fit(readings, sites, weather).forecast_table().query("horizon == 1")

    assert table["short_record"].tolist() == [False, False, True, False]
    assert not table["stale"].any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda r, w: (r, w.assign(precipitation_mm=w["precipitation_mm"] / 3)),
            "precipitation_mm .* 0.33 times",
        ),
        (lambda r, w: (r.assign(level_m=-r["level_m"]), w), "heads .* -1 times"),
        (lambda r, w: (r, w.assign(river_m=1.0)), "trained without river_m"),
        (lambda r, w: (r, None), "needs precipitation_mm"),
    ],
)
def test_a_saved_model_refuses_other_quantities(network, fitted, change, message):
    readings, weather = change(network[0], network[2])
    with pytest.raises(InputError, match=message):
        fitted.forecast(as_wells(readings, network[1]), weather)


def test_pumping_that_only_grows_cannot_tell_the_trees_the_date(network):
    readings, sites, weather = network
    growing = weather.assign(pumping=np.arange(len(weather)))
    with_it, without = (
        fit(readings, sites, one, models=["trees"]).scores.query("model == 'trees'")["rmse_m"]
        for one in (growing, weather.drop(columns="pumping"))
    )
    np.testing.assert_allclose(with_it, without)
