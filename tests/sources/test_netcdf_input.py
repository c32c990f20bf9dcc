"""The reference is netCDF4, the format's own library, which the product does not use."""

from contextlib import closing

import netCDF4
import numpy as np
import pytest
from product_files import cells, write_raster

from phreatic.sources.netcdf_input import NetcdfInput
from phreatic.sources.raster import Box, Raster

CONVENTIONS = {
    "fill value": ("f4", {"_FillValue": np.float32(7)}),
    "two codes": ("f4", {"missing_value": np.float32([3, 4])}),
    "packed": ("i2", {"_FillValue": np.int16(7), "scale_factor": 0.1, "add_offset": 273.15}),
    "valid range": ("i2", {"valid_range": np.int16([0, 5]), "scale_factor": 10.0}),
    "valid minimum": ("f8", {"valid_min": 2.0}),
    "unsigned": ("i2", {"_Unsigned": "true", "_FillValue": np.int16(-1)}),
    "nothing stated": ("f4", {}),
}


@pytest.mark.parametrize("file_format", ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET"])
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_missing_and_packed_values_are_read_as_the_reference_reads_them(tmp_path, file_format, convention):
    kind, attributes = CONVENTIONS[convention]
    with netCDF4.Dataset(tmp_path / "f.nc", "w", format=file_format) as file:
        file.createDimension("x", 14)
        variable = file.createVariable("rain", kind, "x", fill_value=attributes.get("_FillValue"))
        variable[:12] = np.arange(-2, 10)  # the last two are never written
        variable.setncatts({name: x for name, x in attributes.items() if name != "_FillValue"})
        variable.Units = "°C".encode()
    with netCDF4.Dataset(tmp_path / "f.nc") as file:
        expected = file["rain"][:].astype(float).filled(np.nan)
    with closing(NetcdfInput(tmp_path / "f.nc")) as file:
        np.testing.assert_allclose(file.variables["rain"].values((slice(None),)), expected, rtol=1e-6)
        assert file.variables["rain"].attrs["units"] == "°C"
    assert np.isnan(expected).any()


def test_months_since_an_origin_are_calendar_months(tmp_path):
    axis, time = cells(0, 2, 1), {"units": "months since 1960-01-01"}
    path = write_raster(tmp_path / "f.nc", [732, 733.5, 744], axis, axis, {"rain": (1, {})}, time)
    with Raster(path, Box(0, 0, 2, 2)) as raster:
        assert np.datetime_as_string(raster.stamps(), "M").tolist() == ["2021-01", "2021-02", "2022-01"]
