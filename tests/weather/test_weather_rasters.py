import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
from product_files import by_month, cells, days_since, write_gldas, write_raster

import phreatic
from phreatic.errors import InputError

SITES = pd.DataFrame({"well_id": ["007", "b"], "lon": [116.55, 117.25], "lat": [36.35, 36.85]})
LAT, LON = cells(36, 37, 0.1)[::-1], cells(116, 118, 0.1)
# Tenths: 10 a month, plus 100 in the east and 200 in the north.
PATTERN = (by_month(10 * np.arange(1, 13)) + 100 * (LON > 117) + 200 * (LAT > 36.5)[:, None]).astype(np.int16)
AT_WELLS = np.r_[np.arange(1, 13), np.arange(31, 43)]
RAIN = "precipitation_mm"


def write_peng(path, name, tenths):
    return write_raster(path, np.arange(len(tenths)) + 1, LAT, LON, {name: (tenths, {})}, {})


def write_geotiff(path, bands, crs=4326, transform=None):
    transform = transform or rasterio.Affine(0.1, 0, 116, 0, -0.1, 37)
    count, height, width = bands.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, crs, transform, bands.dtype, -1) as file:
        file.write(bands)
    return str(path)


@pytest.fixture
def netcdf(tmp_path):
    def write(stamps, name="w.nc", **fields):
        fields = {key: (by_month(values), attrs) for key, (values, attrs) in fields.items()}
        hours = (days_since("2000", stamps) * 24).to_numpy().round()
        return write_raster(tmp_path / name, hours, LAT, LON, fields, {"units": "hours since 2000-01-01"})

    return write


def monthly(weather, name=RAIN, year=None):
    """Each well's monthly totals, or mean temperatures, one well after the other."""
    days = [weather.to_frame(well)[name] for well in weather.well_station.index]
    months = [one.loc[year:].resample("MS") for one in days]
    return np.concatenate([one.mean() if name == "temperature_c" else one.sum(min_count=1) for one in months])


def available(weather, day, name=RAIN):
    wait_days = weather.variables[name].wait_days[weather.days.get_loc(day), 0]
    return f"{pd.Timestamp(day) + pd.Timedelta(days=wait_days):%Y-%m-%d}"


def by_day(path, **settings):
    rain = phreatic.read_weather(path, SITES, **settings).to_frame("b")[RAIN].dropna()
    return rain.rename(lambda day: f"{day:%m-%d}").round(3).to_dict()


def test_peng_is_in_tenths_and_dated_by_its_name(tmp_path):
    paths = [
        write_peng(tmp_path / "pre_2017.nc", "pre", PATTERN),
        write_peng(tmp_path / "tmp_2015_2017.nc", "tmp", np.tile(-PATTERN, (3, 1, 1))),
        write_peng(tmp_path / "pet_2017.nc", "etp", 2 * PATTERN),
    ]
    weather = phreatic.read_weather(paths, SITES, source="peng")
    for name, factor in ((RAIN, 1), ("temperature_c", -1), ("pet_mm", 2)):
        np.testing.assert_allclose(monthly(weather, name, "2017"), factor * AT_WELLS, 1e-6)
    assert weather.to_frame("b").count().tolist() == [365, 1096, 365]
    assert available(weather, "2017-02-03") == "2018-06-29"
    for settings in ({}, {"source": "peng", "lag_days": 0}):
        at_once = phreatic.read_weather(paths, SITES, **settings)
        assert at_once.to_frame("b").equals(weather.to_frame("b"))
        assert available(at_once, "2017-02-03") == "2017-02-28"


def test_wells_in_a_blank_cell_or_outside_take_their_neighbours_weather(tmp_path, caplog):
    tenths = np.where(LON > 117.2, -32768, PATTERN).astype(np.int16)
    sites = pd.concat([SITES, pd.DataFrame({"well_id": ["far"], "lon": [115.9], "lat": [36.5]})])
    weather = phreatic.read_weather(
        [write_peng(tmp_path / "pre_2018.nc", "pre", tenths)], sites, source="peng"
    )
    np.testing.assert_allclose(monthly(weather), np.r_[AT_WELLS, AT_WELLS[:12]], 1e-6)
    assert "1 wells (far) have no precipitation_mm" in caplog.text


def test_wells_in_one_cell_share_a_station(tmp_path):
    lon, lat = np.random.default_rng(0).uniform([116.9, 36.3], [117.1, 36.4], (500, 2)).T
    sites = pd.DataFrame({"well_id": np.arange(500).astype(str), "lon": lon, "lat": lat})
    weather = phreatic.read_weather(write_geotiff(tmp_path / "pre_2018.tif", PATTERN), sites)
    assert weather.variables[RAIN].values.shape == (365, 2)
    np.testing.assert_allclose(
        31 * weather.variables[RAIN].values[0, weather.well_station], 10 + 100 * (lon > 117)
    )


def test_geotiffs_by_year_or_by_month(tmp_path):
    yearly = phreatic.read_weather(write_geotiff(tmp_path / "Precip_2018.tif", PATTERN / 10 + 20), SITES)
    np.testing.assert_allclose(monthly(yearly), AT_WELLS + 20)
    paths = [write_geotiff(tmp_path / f"pre2018{n + 1:02}.tif", PATTERN[[n]]) for n in range(12)]
    np.testing.assert_allclose(monthly(phreatic.read_weather(paths, SITES, source="peng")), AT_WELLS, 1e-6)


def test_geotiffs_keep_their_providers_names(tmp_path):
    def write(name, *mm):
        return write_geotiff(tmp_path / name, by_month(mm) * np.ones(PATTERN.shape[1:]))

    months = [write(f"chirps-v3.0.2019.{month}.tif", mm) for month, mm in (("11", 45), ("12", 93))]
    assert monthly(phreatic.read_weather(months, SITES)).round(3).tolist() == [45, 93] * 2
    days = [write(f"chirps-v2.0.2019.11.0{day}.tif", day) for day in (1, 2, 3)]
    assert by_day(days) == {"11-01": 1, "11-02": 2, "11-03": 3}
    february = write("ours_201902.tif", *range(28))
    assert by_day(february, holds={RAIN: "ours*"})["02-28"] == 27


def test_projected_geotiff(tmp_path):
    transform = rasterio.Affine(1000, 0, 400_000, 0, -1000, 4_100_000)
    eastings_km = np.broadcast_to(0.5 + np.arange(200), (12, 100, 200))
    weather = phreatic.read_weather(
        write_geotiff(tmp_path / "pet_2018.tif", eastings_km, 32650, transform), SITES
    )
    x, _ = pyproj.Transformer.from_crs(4326, 32650).transform(SITES.lat, SITES.lon)
    np.testing.assert_allclose(monthly(weather, "pet_mm")[::12], np.divide(x, 1000) - 400, atol=0.5)


@pytest.mark.parametrize(
    "bands, message",
    [
        ({"tmp_2018.tif": 1}, "temperature_c are impossible.*weather.units"),
        ({"pre_2018.tif": 10}, "hard to believe.*weather.units"),
        ({"pre.tif": 1}, "its name must give them"),
        ({"jinan_2018.tif": 1}, "does not say what it holds.*weather.holds"),
        ({"pre_2018.tif": 1, "rain_2018.tif": 2}, "pre_2018.tif, 2018-01-01 and .*different values"),
    ],
)
def test_unclear_rasters_are_refused(tmp_path, bands, message):
    paths = [write_geotiff(tmp_path / name, PATTERN * np.int16(times)) for name, times in bands.items()]
    with pytest.raises(InputError, match=message):
        phreatic.read_weather(paths, SITES)


def test_daily_netcdf_with_a_code_and_a_table_of_pumping(netcdf, tmp_path):
    rain = np.r_[0:39, 5000] / 86400
    path = netcdf(
        pd.date_range("2020-01-01 12:00", periods=40),
        pr=(rain, {"units": "kg m-2 s-1"}),
        tas=([283.15] * 40, {"units": "K"}),
    )
    (table := tmp_path / "wells.csv").write_text("well_id,date,pumping\nb,2020-01,5\nb,2020-02,6")
    weather = phreatic.read_weather([path, table], SITES, predictors="pumping")
    expected = np.c_[np.r_[0:39, np.nan], [10] * 40, [5] * 31 + [6] * 9]
    np.testing.assert_allclose(weather.to_frame("b")[:40], expected, 1e-5)
    assert weather.to_frame("007")["pumping"].isna().all()
    assert available(weather, "2020-02-08") == "2020-02-08"


def test_netcdf_counted_in_months_with_its_own_field_name(tmp_path):
    fields = {
        "pptn": (by_month(30 + np.arange(14)), {"units": "mm/month"}),
        "stations": (by_month([3] * 14), {}),
    }
    path = write_raster(
        tmp_path / "x.nc", 720.5 + np.arange(14), LAT, LON, fields, {"units": "months since 1960-01-01"}
    )
    weather = phreatic.read_weather(path, SITES, columns={RAIN: "pptn"})
    assert weather.days[[0, -1]].strftime("%F").tolist() == ["2020-01-01", "2021-02-28"]
    np.testing.assert_allclose(monthly(weather)[:14], 30 + np.arange(14))


def test_era5_monthly_means_are_daily_and_sums_need_a_word(netcdf):
    months, metres = ["2019-04", "2019-05"], {"units": "m"}
    means = netcdf(months, tp=([0.002] * 2, metres), pev=([-0.003] * 2, metres))
    weather = phreatic.read_weather(means, SITES)
    assert [*monthly(weather)[:2], *monthly(weather, "pet_mm")[:2]] == pytest.approx([60, 62, 90, 93])
    monsoon = netcdf(months, tp=([0.02] * 2, metres | {"GRIB_stepType": "avgad"}))
    assert monthly(phreatic.read_weather(monsoon, SITES))[0] == pytest.approx(600)
    for mm, attrs in ((45, metres), (3, metres | {"GRIB_stepType": "accum"})):
        sums = netcdf(months, tp=([mm / 1000] * 2, attrs))
        with pytest.raises(InputError, match="a month's sum or its daily mean.*weather.units"):
            phreatic.read_weather(sums, SITES)
        assert monthly(phreatic.read_weather(sums, SITES, units={RAIN: "m"}))[0] == pytest.approx(mm)


def test_era5_total_at_midnight_fell_the_day_before(netcdf):
    fields = {"tp": ([0.004, 0, 0.03], {"units": "m"}), "t2m": ([274.15, 275.15, 276.15], {"units": "K"})}
    path = netcdf(pd.date_range("2019-06-10", periods=3), **fields)
    assert by_day(path) == {"06-09": 4, "06-10": 0, "06-11": 30}
    assert by_day(path, dated_by="start") == {"06-10": 4, "06-11": 0, "06-12": 30}
    assert phreatic.read_weather(path, SITES).to_frame().loc["2019-06-10", "temperature_c"] == pytest.approx(
        1, 1e-4
    )


@pytest.mark.parametrize("accumulated", [True, False])
def test_era5_hours_make_days_whether_or_not_they_add_up(netcdf, accumulated):
    hourly_m = np.random.default_rng(1).exponential(4e-4, (3, 24))
    stored = hourly_m.cumsum(axis=1) if accumulated else hourly_m
    stamps = pd.date_range("2019-06-10 01:00", periods=60, freq="h")
    found = by_day(netcdf(stamps, tp=(stored.ravel()[:60], {"units": "m"})))
    assert list(found) == ["06-10", "06-11"]
    np.testing.assert_allclose(list(found.values()), 1000 * hourly_m.sum(axis=1)[:2], atol=1e-3)


def test_land_model_weather_comes_four_months_late(tmp_path):
    rates = {"Rainf_f_tavg": 2 / 86400, "Tair_f_inst": 293.15, "PotEvap_tavg": 2.45e6 / 86400}
    weather = phreatic.read_weather(
        [write_gldas(tmp_path / "noah.nc", ["2019-06"], LAT, LON, **rates)], SITES, source="land"
    )
    assert weather.to_frame().mean().tolist() == pytest.approx([2, 20, 1], abs=1e-3)
    assert available(weather, "2019-06-01") == "2019-10-28"
