import netCDF4
import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from cf_check import cf_complaints

from phreatic.errors import InputError
from phreatic.files.netcdf import FORMAT_VERSION, read_netcdf, write_netcdf


@pytest.fixture
def result():
    values = np.random.default_rng(0).random((2, 3, 4, 5), "float32")
    values[0, 0, 0, 0] = np.nan
    return xr.Dataset(
        {
            "trend": (("model", "time", "lat", "lon"), values, {"units": "mm/month", "long_name": "trend"}),
            "inside": (("lat", "lon"), values[1, 1] > 0.5, {"units": "1"}),
            "zone": (("lat", "lon"), np.arange(20).reshape(4, 5) - 1, {"units": "1"}),
            "level_m": (("well", "time"), np.eye(3), {"units": "m"}),
        },
        {
            "model": ["pooled", "lstm"],
            "well": pd.array(["007", "井戸", "=1+1"], "str"),
            "time": pd.date_range("2002", periods=3, freq="MS"),
            "lat": -16.875 + 0.25 * np.arange(4),
            "lon": 179.625 + 0.25 * np.arange(5),
        },
    )


@pytest.fixture
def path(result, tmp_path):
    write_netcdf(result, tmp_path / "result.nc")
    return tmp_path / "result.nc"


def test_reads_back_what_was_written(result, path):
    back = read_netcdf(path)
    xr.testing.assert_equal(back, result)
    assert back["inside"].dtype == bool
    assert back["trend"].attrs == result["trend"].attrs


def test_writing_leaves_the_dataset_alone(result, tmp_path):
    before = result.copy(deep=True)
    write_netcdf(result, tmp_path / "result.nc", synthetic=True)
    xr.testing.assert_identical(result, before)
    assert "SYNTHETIC" in read_netcdf(tmp_path / "result.nc").attrs["comment"]


def test_passes_the_cf_checker_where_a_plain_file_fails(result, path, tmp_path):
    assert cf_complaints(path) == []
    result.drop_dims(["well", "model"]).to_netcdf(tmp_path / "plain.nc")
    assert cf_complaints(tmp_path / "plain.nc")


def test_gdal_finds_each_value_at_its_place_across_the_date_line(result, path):
    with rasterio.open(f"netcdf:{path}:zone") as raster:
        assert raster.crs.to_epsg() == 4326
        assert next(raster.sample([(180.4, -16.6)]))[0] == result["zone"].sel(lon=180.375, lat=-16.625)


def test_attributes_keep_any_script_and_are_characters_as_older_tools_need(result, tmp_path):
    result.attrs |= {"title": "黄河", "note": ""}
    result["trend"].attrs["units"] = "°C"
    write_netcdf(result, tmp_path / "result.nc")
    back = read_netcdf(tmp_path / "result.nc")
    assert (back.title, back.note, back["trend"].units) == ("黄河", "", "°C")
    with netCDF4.Dataset(tmp_path / "result.nc") as file:
        assert (file.data_model, file.title) == ("NETCDF4_CLASSIC", "黄河")


@pytest.mark.parametrize("compress", [True, False])
def test_wide_and_unsigned_integers_and_large_fields_survive(tmp_path, compress):
    result = xr.Dataset(
        {
            "code": ("well", np.array([0, 255], "uint8")),
            "count": ("well", [1, 2**40]),
            "head": (("time", "well"), np.zeros((50_000, 2))),
            "none": (("nothing", "well"), np.zeros((0, 2))),
        }
    )
    write_netcdf(result, tmp_path / "result.nc", compress=compress)
    xr.testing.assert_equal(read_netcdf(tmp_path / "result.nc"), result)
    assert ((tmp_path / "result.nc").stat().st_size < 100_000) == compress


def test_a_later_format_is_refused(path):
    with netCDF4.Dataset(path, "a") as file:
        file.format_version = FORMAT_VERSION + 1
    with pytest.raises(InputError, match="result.nc has format version 2.*Upgrade"):
        read_netcdf(path)
