"""Weather, graph, gaps, lags and periods."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.stattools import pacf
from well_network import TEST, make_network, make_record

from phreatic.errors import InputError
from phreatic.forecast.inputs.drivers import driver_features, water_balance
from phreatic.forecast.inputs.gaps import carry_forward, impute_with_stl
from phreatic.forecast.inputs.graph import link_wells
from phreatic.forecast.lags import consensus_lags, partial_autocorrelation
from phreatic.forecast.quantiles import quantile_of_known
from phreatic.interpolation.distance import great_circle_km
from phreatic.weather.record import Weather

WEEKS = pd.date_range("2020-01-06", periods=30, freq="7D")


def features(weather):
    columns = driver_features(Weather.of(weather), WEEKS)[0]
    return pd.DataFrame({str(name): values[:, 0] for name, values in columns.items()}, WEEKS)


def test_daily_rain_matches_pandas():
    days = pd.date_range("2019-12-01", "2020-08-31")
    rain = pd.Series(np.random.default_rng(0).exponential(3, len(days)), days)
    found = features(pd.DataFrame({"date": days, "precipitation_mm": rain}))
    np.testing.assert_allclose(found["precipitation: Sunday"], rain[WEEKS + pd.Timedelta(days=6)])
    weekly = rain.resample("W-MON", label="left", closed="left").mean()
    np.testing.assert_allclose(found["precipitation: this week"], weekly[WEEKS])


@pytest.mark.parametrize(("delay_days", "first_origin"), [(0, "2020-03-30"), (10, "2020-04-06")])
def test_a_monthly_total_is_unknown_until_it_is_published(delay_days, first_origin):
    starts = pd.date_range("2019-01-01", "2020-08-01", freq="MS")
    weather = pd.DataFrame({"date": starts})
    weather = weather.assign(precipitation_mm=2.0 * starts.days_in_month, temperature_c=10.0)
    wet_march = weather.assign(precipitation_mm=weather["precipitation_mm"].mask(starts == "2020-03-01", 500))
    weather, wet_march = (Weather.of(table).delayed(delay_days) for table in (weather, wet_march))

    np.testing.assert_allclose(features(weather)["precipitation: this week"], 2)
    differs = (features(weather) != features(wet_march)).any(axis=1)
    assert differs.idxmax() == pd.Timestamp(first_origin)


@pytest.mark.parametrize("delay_days", [0, 10, 120])
def test_a_sunday_sees_the_same_weather_live_as_in_hindcast(delay_days):
    starts = pd.date_range("2019-01-01", "2020-08-01", freq="MS")
    weather = pd.DataFrame({"date": starts})
    weather["precipitation_mm"] = np.random.default_rng(0).uniform(20, 150, len(starts))
    weather["temperature_c"] = 8 - 12 * np.cos(2 * np.pi * starts.month / 12)
    weather = Weather.of(weather).delayed(delay_days)
    hindcast = features(weather)
    for monday in WEEKS[::7]:
        live = features(weather.known_on(monday + pd.Timedelta(days=6)))
        pd.testing.assert_series_equal(live.loc[monday], hindcast.loc[monday])


def test_weather_that_misses_the_training_weeks_is_pointed_out(caplog):
    readings, sites, weather = make_network(wells=2)
    make_record(readings, sites, weather)
    assert "Extend the weather" not in caplog.text
    make_record(readings, sites, weather[weather["date"] >= "2019-03-01"])
    assert "temperature_c has no value in the training weeks" in caplog.text


@pytest.mark.parametrize("share", [0.1, 0.4, 0.6])
def test_the_stated_least_number_of_weeks_is_enough(share):
    readings, sites, weather = make_network(wells=2)
    first = pd.Timestamp(TEST[0]) - pd.Timedelta(weeks=63)
    make_record(readings[readings["date"] >= first], sites, weather, horizon=12, validation_share=share)
    with pytest.raises(InputError, match=r"the 62 weeks .* needs 63"):
        make_record(readings[readings["date"] >= first + pd.Timedelta(weeks=1)], sites, weather, horizon=12)


def test_a_storm_fades_when_the_weather_record_ends_on_it():
    days = pd.date_range("2019-01-01", "2020-01-12")
    rain = np.where(days == days[-1], 90.0, 2.0)
    found = features(pd.DataFrame({"date": days, "precipitation_mm": rain}))
    assert found["precipitation: Sunday"].iloc[0] == 90
    assert found["precipitation: Sunday"].iloc[1:].between(2, 4).all()


def test_the_water_balance_conserves_water_and_holds_snow_in_frost():
    rng = np.random.default_rng(0)
    rain, temperature = rng.exponential(4, (400, 3)), rng.normal(3, 8, (400, 3))
    temperature[:50] = -10
    recharge, _, snow, soil = water_balance(rain, temperature, np.zeros_like(rain))
    np.testing.assert_allclose(recharge.sum(axis=0) + snow[-1] + soil[-1] - 50, rain.sum(axis=0))
    np.testing.assert_allclose(snow[49], rain[:50].sum(axis=0))


def test_the_graph_is_undirected_and_holds_the_nearest_wells():
    points = np.random.default_rng(0).uniform([5, 59], [9, 61], (20, 2))
    points[1] = points[0]
    edges = link_wells(points, np.ones(20, dtype=bool), 3)
    pairs = set(zip(edges["well"], edges["neighbour"], strict=True))
    distance_km = great_circle_km(points, points) + np.diag(np.full(20, np.inf))

    assert pairs == {(b, a) for a, b in pairs}
    found = edges.groupby("well").head(3)["distance_km"].to_numpy().reshape(20, 3)
    np.testing.assert_allclose(found, np.sort(distance_km)[:, :3], atol=1e-6)
    np.testing.assert_allclose(edges.groupby("well")["weight"].sum(), 1)
    assert np.ptp(edges.query("well == 7").eval("weight * distance_km")) < 1e-9


def test_stl_follows_the_season_through_a_gap_without_looking_past_it():
    truth = np.sin(2 * np.pi * np.arange(260) / 52)[:, None]
    head_m = truth.copy()
    head_m[204:214] = np.nan
    filled = impute_with_stl(head_m)

    assert np.abs(filled - truth).max() < 0.02 < 1 < np.abs(carry_forward(head_m) - truth).max()
    np.testing.assert_array_equal(filled[:210], impute_with_stl(head_m[:210]))


def test_lags_agree_with_statsmodels_and_find_a_planted_order():
    heads = np.random.default_rng(0).normal(size=(600, 9))
    for week in range(3, 600):
        heads[week] += [0.3, -0.4, 0.7] @ heads[week - 3 : week]
    np.testing.assert_allclose(partial_autocorrelation(heads[:, 0], 5), pacf(heads[:, 0], 5, "ywm")[1:])
    assert consensus_lags(heads) == 3


def test_the_papers_filter_says_why_and_ignores_the_test_period():
    readings, sites, weather = make_network()
    lost = readings.eval(
        "(well_id == '000' and '2017-03-01' < date < '2017-05-01') "
        "or (well_id == '002' and date > '2019-02-01')"
    )
    lost |= readings["well_id"].eq("001") & (readings["date"].dt.isocalendar()["week"] % 2 == 0)
    record = make_record(readings[~lost], sites, weather, max_missing_share=0.3, max_gap_weeks=4)
    wells = record.wells

    assert record.panel.wells.tolist() == ["002", "003", "004", "005"]
    assert "gap of over 4 weeks" in wells["reason"][0] and "30% or more" in wells["reason"][1]


def test_a_well_without_weather_takes_its_nearest_wells():
    readings, sites, weather = make_network(wells=3)
    sites["lon"], sites["lat"] = [7, 8, 7.9], 47
    rain = {"001": 1.0, "000": 2.0, "elsewhere": 3.0}
    weather = pd.concat([weather.assign(well_id=well, precipitation_mm=mm) for well, mm in rain.items()])
    panel = make_record(readings, sites, weather).panel
    sundays_rain = next(iter(panel.drivers.values()))
    assert sundays_rain[-1, panel.station].tolist() == [2, 1, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"test": (date(2021, 1, 1), date(2021, 12, 31))}, "no reading from 2021-01-01"),
        ({"test": (date(2015, 6, 1), date(2019, 1, 1))}, "too few to train"),
        ({"test": (date(2010, 6, 1), date(2019, 1, 1))}, "too few to train"),
        ({"unseen_wells": 4}, "over half"),
    ],
)
def test_impossible_splits_are_refused_before_training(settings, message):
    with pytest.raises(InputError, match=message):
        make_record(*make_network(), **settings)


def test_quarterly_readings_are_refused():
    readings, sites, weather = make_network()
    with pytest.raises(InputError, match="at least every 8 weeks"):
        make_record(readings[readings["date"].dt.is_quarter_start], sites, weather)


def test_a_late_temperature_record_piles_up_no_snow_and_a_users_recharge_keeps_ours():
    days = pd.date_range("2019-01-01", "2020-08-31")
    weather = pd.DataFrame({"date": days, "precipitation_mm": 5.0})
    found = features(weather.assign(temperature_c=np.where(days < "2020-05-01", np.nan, 15), recharge=1.0))
    assert found["snow: pack"].max() == 0
    assert found["recharge: this week"].min() > 1 and found["given recharge: this week"].max() == 0


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("probability", [0.1, 0.5])
def test_quantiles_over_gaps_are_numpys(probability):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((200, 7)) < 0.6, np.nan, rng.normal(size=(200, 7)))
    np.testing.assert_allclose(
        quantile_of_known(values, probability), np.nanquantile(values, probability, axis=1)
    )
