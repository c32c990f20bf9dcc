import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
from product_files import by_month, cells, write_gldas, write_raster

from phreatic.errors import InputError
from phreatic.weather.rasters import sample_weather

SITES = pd.DataFrame({"well_id": ["007", "b"], "lon": [116.55, 117.25], "lat": [36.35, 36.85]})
LAT, LON = cells(36, 37, 0.1)[::-1], cells(116, 118, 0.1)
# Tenths: 10 a month, plus 100 in the east and 200 in the north.
PATTERN = (by_month(10 * np.arange(1, 13)) + 100 * (LON > 117) + 200 * (LAT > 36.5)[:, None]).astype(np.int16)
AT_WELLS = np.r_[np.arange(1, 13), np.arange(31, 43)]


def write_peng(path, name, tenths):
    return write_raster(path, np.arange(len(tenths)) + 1, LAT, LON, {name: (tenths, {})}, {})


def write_geotiff(path, bands, crs=4326, transform=None):
    transform = transform or rasterio.Affine(0.1, 0, 116, 0, -0.1, 37)
    count, height, width = bands.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, crs, transform, bands.dtype, -1) as file:
        file.write(bands)
    return str(path)


def test_peng_is_in_tenths_and_dated_by_its_name(tmp_path):
    paths = [
        write_peng(tmp_path / "pre_2017.nc", "pre", PATTERN),
        write_peng(tmp_path / "tmp_2015_2017.nc", "tmp", np.tile(-PATTERN, (3, 1, 1))),
        write_peng(tmp_path / "pet_2017.nc", "etp", 2 * PATTERN),
    ]
    weather = sample_weather(paths, SITES, "peng")
    year = weather[weather.start >= "2017"]
    np.testing.assert_allclose(
        year[["precipitation_mm", "temperature_c", "pet_mm"]], np.outer(AT_WELLS, [1, -1, 2]), 1e-6
    )
    assert len(weather) == 72 and weather.precipitation_mm.count() == 24
    assert year.iloc[1, :4].tolist() == ["007", *pd.to_datetime(["2017-02-01", "2017-02-28", "2018-06-29"])]
    at_once = sample_weather(paths, SITES, "file")
    assert at_once.equals(weather.assign(available=weather.date))
    assert at_once.equals(sample_weather(paths, SITES, "peng", lag_days=0))


def test_well_in_a_blank_cell_takes_its_neighbour_and_one_outside_gets_nothing(tmp_path):
    tenths = np.where(LON > 117.2, -32768, PATTERN).astype(np.int16)
    sites = pd.concat([SITES, pd.DataFrame({"well_id": ["far"], "lon": [115.9], "lat": [36.5]})])
    weather = sample_weather([write_peng(tmp_path / "pre_2018.nc", "pre", tenths)], sites, "peng")
    np.testing.assert_allclose(weather.precipitation_mm, np.r_[AT_WELLS, [np.nan] * 12], 1e-6)


def test_geotiffs_by_year_or_by_month(tmp_path):
    yearly = sample_weather([write_geotiff(tmp_path / "Precip_2018.tif", PATTERN / 10)], SITES, "file")
    np.testing.assert_allclose(yearly.precipitation_mm, AT_WELLS)
    paths = [write_geotiff(tmp_path / f"pre2018{n + 1:02}.tif", PATTERN[[n]]) for n in range(12)]
    pd.testing.assert_frame_equal(sample_weather(paths, SITES, "peng", lag_days=0), yearly)


def test_projected_geotiff(tmp_path):
    transform = rasterio.Affine(1000, 0, 400_000, 0, -1000, 4_100_000)
    eastings_km = np.broadcast_to(400.5 + np.arange(200), (12, 100, 200))
    weather = sample_weather(
        [write_geotiff(tmp_path / "pet_2018.tif", eastings_km, 32650, transform)], SITES, "file"
    )
    x, _ = pyproj.Transformer.from_crs(4326, 32650).transform(SITES.lat, SITES.lon)
    np.testing.assert_allclose(weather.pet_mm[::12], np.divide(x, 1000), atol=0.5)


@pytest.mark.parametrize(
    "names, message",
    [
        (["tmp_2018.tif"], "Peng's tenths"),
        (["pre.tif"], "its name must give them"),
        (["jinan_2018.tif"], "does not say what it holds"),
        (["pre_2018.tif", "rain_2018.tif"], "2018-01 again"),
    ],
)
def test_unclear_rasters_are_refused(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        sample_weather([write_geotiff(tmp_path / name, PATTERN) for name in names], SITES, "file")


def test_daily_netcdf_gives_a_row_a_day(tmp_path):
    fields = {"pr": (by_month(range(40)) / 86400, {"units": "kg m-2 s-1"}), "tas": (283.15, {"units": "K"})}
    path = write_raster(
        tmp_path / "d.nc", np.arange(40) + 0.5, LAT, LON, fields, {"units": "days since 2020-1-1"}
    )
    weather = sample_weather([path], SITES, "file")
    np.testing.assert_allclose(
        weather[["precipitation_mm", "temperature_c"]][:40], [[n, 10] for n in range(40)], 1e-5
    )
    assert weather.iloc[39, 1:4].tolist() == [pd.Timestamp("2020-02-09")] * 3


def test_land_model_weather_comes_four_months_late(tmp_path):
    rates = {"Rainf_f_tavg": 2 / 86400, "Tair_f_inst": 293.15, "PotEvap_tavg": 2.45e6 / 86400}
    path = write_gldas(tmp_path / "noah.nc", ["2019-06"], LAT, LON, **rates)
    row = sample_weather([path], SITES, "land").iloc[0]
    assert [row.precipitation_mm, row.temperature_c, row.pet_mm] == pytest.approx([60, 20, 30], abs=1e-3)
    assert row.available == pd.Timestamp("2019-10-28")
