import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import phreatic
from phreatic import InputError, Weather
from phreatic.files.netcdf import write_netcdf
from phreatic.weather.netcdf import weather_fields

RAIN = "precipitation_mm"
DAYS = pd.date_range("2018-01-01", "2020-12-31", name="date")
SITES = pd.DataFrame({"well_id": ["valley", "hill", "abroad"], "lon": [8, 8.3, 30], "lat": 47.0})


@pytest.fixture(scope="module")
def tables():
    """The hill is twice as wet as the valley, and five degrees colder."""
    random = np.random.default_rng(0)
    rain, warmth = random.exponential(4, (2, len(DAYS))).round() / 2, random.normal(10, 6, len(DAYS))
    valley = pd.DataFrame({RAIN: rain[0], "temperature_c": warmth, "pumping m3/d": 50.0}, DAYS)
    hill = valley.assign(precipitation_mm=2 * rain[0], temperature_c=warmth - 5)
    return {"valley": valley, "hill": hill, "abroad": valley.assign(precipitation_mm=rain[1])}


def at_wells(tables, sites=SITES):
    return Weather.of(pd.concat(tables, names=["well_id"])).for_wells(sites)


def test_pandas_objects_become_weather(tables):
    table = tables["valley"]
    for given in (
        table,
        table.reset_index(),
        table.tz_localize("Asia/Tokyo"),
        table[::-1],
        Weather.of(table),
    ):
        pd.testing.assert_frame_equal(
            Weather.of(given).to_frame(), table, check_index_type=False, check_freq=False
        )
    monthly = table[RAIN].resample("MS").sum().to_period().rename(None)
    np.testing.assert_allclose(Weather.of(monthly).to_frame()[RAIN].resample("MS").sum(), monthly)
    assert "mm a year, monthly, 2018-01-01 to 2020-12-31" in repr(Weather.of(monthly))


def test_a_series_is_rain_only_if_its_name_allows(tables):
    values = tables["valley"][RAIN]
    for name, variable in {"prec": RAIN, 1: RAIN, "Tmean": "temperature_c", "pumping": "pumping"}.items():
        assert list(Weather.of(values.rename(name)).variables) == [variable]
    with pytest.raises(InputError, match="to_frame"):
        Weather.of(values.rename("river_m"))
    assert Weather.of(values.rename("river_m").to_frame()).predictors == ["river_m"]
    assert not Weather.of(pd.DataFrame({"prec": values, "temp": 9.0, "evaporation": 2.0})).predictors


def test_what_is_no_weather_is_refused(tables):
    table = tables["valley"]
    refused = {
        "needs dates": table.reset_index(drop=True),
        "does not hold numbers": table.assign(note="dry"),
        "read_weather": "weather.csv",
        "only .* mm a year": table[RAIN] / 1000,
    }
    for message, given in refused.items():
        with pytest.raises(InputError, match=message):
            Weather.of(given)


def test_a_station_that_ends_early_borrows_weather_but_not_pumping(tables):
    weather = at_wells(tables | {"hill": tables["hill"][:"2019"], "abroad": tables["abroad"][:"2019"]})
    hill, truth = weather.to_frame("hill")["2020":], tables["hill"]["2020":]
    np.testing.assert_allclose(hill[RAIN], truth[RAIN], rtol=0.03)
    np.testing.assert_allclose(hill["temperature_c"], truth["temperature_c"], atol=0.05)
    assert hill["pumping m3/d"].isna().all()
    assert weather.variables[RAIN].borrowed.sum(axis=0).tolist() == [0, 366, 0]
    assert weather.to_frame("abroad")["2020":].isna().all(axis=None)


def test_later_weather_changes_no_borrowed_day(tables):
    gappy = tables | {"hill": tables["hill"].drop(DAYS[100:200]).drop(DAYS[600:650])}
    changed = {
        well: table.mul(np.where(table.index >= "2019-09-01", 0.5 + (well == "hill"), 1), axis=0)
        for well, table in gappy.items()
    }
    before, after = (at_wells(given).to_frame("hill")[:"2019-08"] for given in (gappy, changed))
    assert before.equals(after) and before[RAIN].notna().all()


def test_a_new_well_takes_the_nearest_weather_and_only_what_holds_for_all(tables):
    sites = pd.concat([pd.DataFrame({"well_id": ["new"], "lon": 8.25, "lat": 47.0}), SITES])
    new = at_wells(tables).for_wells(sites).to_frame("new")
    assert new[RAIN].tolist() == tables["hill"][RAIN].tolist() and new["pumping m3/d"].isna().all()
    shared = Weather.of(tables["valley"]).for_wells(sites.assign(lon=np.nan))
    assert len(shared.stations) == 1 and shared.to_frame("new")["pumping m3/d"].eq(50).all()
    with pytest.raises(InputError, match="serves none of the wells"):
        at_wells(tables, sites[:1].assign(lon=np.nan))


@pytest.mark.parametrize("lag_days", [0, 10, 120])
def test_a_day_sees_the_same_live_as_in_hindsight(tables, lag_days):
    monthly = tables["valley"][RAIN].resample("MS").sum().drop(pd.Timestamp("2019-06-01"))
    weather = Weather.of(monthly).delayed(lag_days)
    today = np.arange(0, len(DAYS), 17)
    hindsight = weather.variables[RAIN].last_known(today)[:, 0]
    for day, known in zip(DAYS[today], hindsight, strict=True):
        months = monthly.index + pd.offsets.MonthEnd()
        if len(published := months[months + pd.Timedelta(days=lag_days) <= day]):
            live = weather.known_on(day).between(DAYS[0], day).variables[RAIN]
            assert DAYS[known] == published[-1] and live.last_known([len(live.values) - 1]) == known


def test_scenarios(tables):
    table = tables["valley"].assign(pet_mm=2.0)
    weather = Weather.of(table)
    dry = weather.scaled(precipitation=0.8, warming_c=2, start="2020-01-01", **{"Pumping m3/d": 0}).to_frame()
    assert dry[:"2019"].equals(weather.to_frame()[:"2019"])
    expected = table["2020":][dry.columns] * [0.8, 1, 1.03**2, 0] + [0, 2, 0, 0]
    np.testing.assert_allclose(dry["2020":], expected)
    assert weather.scaled(warming_c=2, evaporation=1).to_frame()["pet_mm"].eq(2).all()
    for settings, message in (
        ({"precipitaton": 0.8}, "did you mean precipitation"),
        ({"precipitation": -1}, "Give a number"),
        ({"precipitation": 80}, "0.8 is for 80%"),
        ({"start": "soon"}, "Give a day"),
    ):
        with pytest.raises(InputError, match=message):
            weather.scaled(**settings)
    with pytest.raises(InputError, match="warming_c needs"):
        Weather.of(table[RAIN]).scaled(warming_c=1)
    with pytest.raises(InputError, match="or use warming_c"):
        Weather.of(tables["valley"]).scaled(evaporation=1.1)


def test_the_record_comes_back_whole_from_both_of_its_files(tables, tmp_path):
    weather = at_wells(tables | {"hill": tables["hill"][:"2019"]}).delayed(3)
    weather.save(tmp_path / "saved")
    write_netcdf(weather_fields(weather), tmp_path / "weather.nc")
    for again in (phreatic.load(tmp_path / "saved"), Weather.read(tmp_path / "weather.nc")):
        assert again.days.equals(weather.days) and again.stations.equals(weather.stations)
        assert again.well_station.equals(weather.well_station)
        np.testing.assert_equal(
            *({name: vars(daily) for name, daily in one.variables.items()} for one in (again, weather))
        )
    with xr.open_dataset(tmp_path / "weather.nc") as file:
        assert (file[RAIN].dims, file["well_id"].dims) == (("time", "station"), ("well",))
        station = file["well_station"][list(file["well_id"].values).index("abroad")]
        np.testing.assert_array_equal(file[RAIN].isel(station=station), tables["abroad"][RAIN])


def test_plot_shows_each_variable_of_a_well(tables):
    rain, warmth, _ = at_wells(tables).plot("hill")
    np.testing.assert_allclose(rain.patches[0].get_data().values, tables["hill"][RAIN].resample("MS").sum())
    assert rain.get_title() == "hill" and "°C" in warmth.get_ylabel()
    plt.close("all")
