"""Small files in the providers' layouts, written without the readers' code."""

import netCDF4
import numpy as np
import pandas as pd

from phreatic.sources.grid import region_grid
from phreatic.sources.outlines import read_shapes

NOAH_SOIL = ["SoilMoi0_10cm_inst", "SoilMoi10_40cm_inst", "SoilMoi40_100cm_inst", "SoilMoi100_200cm_inst"]


def grid_of(*bounds, resolution=0.25):
    return region_grid(read_shapes(bounds=bounds), resolution)


def cells(low, high, step):
    return np.arange(low + step / 2, high, step)


def months(first, last):
    return pd.date_range(first, last, freq="MS")


def days_since(origin, stamps):
    return (pd.to_datetime(stamps, format="ISO8601") - pd.Timestamp(origin)) / pd.Timedelta(days=1)


def write_raster(path, time, lat, lon, fields, time_attrs, names=("time", "lat", "lon"), **options):
    """`fields` maps a name to (values, attributes). Values of two dimensions are constant in time."""
    with netCDF4.Dataset(path, "w", **options) as file:
        for name, axis in zip(names, (time, lat, lon), strict=True):
            file.createDimension(name, len(axis))
            file.createVariable(name, "f8" if name == names[0] else "f4", name)[:] = np.asarray(axis)
        file[names[0]].setncatts(time_attrs)
        for name, (values, attrs) in fields.items():
            attrs, values = dict(attrs), np.asarray(values)
            fill = attrs.pop("_FillValue", None)
            kind = "i2" if values.dtype == np.int16 else "f4"
            variable = file.createVariable(name, kind, names[values.ndim == 2 :], fill_value=fill, zlib=True)
            variable[:] = np.broadcast_to(
                values if fill is None else np.nan_to_num(values, nan=fill), variable.shape
            )
            variable.setncatts(attrs)
    return str(path)


def by_month(values):
    """One value a month, the same in every cell."""
    return np.reshape(values, (-1, 1, 1)).astype(float)


def write_grace(path, stamps, lat, lon, tws_cm, layout="jpl", **constants):
    key = "Units" if layout == "csr" else "units"
    fields = {"lwe_thickness": (tws_cm / 100, {key: "m"}) if layout == "tellus" else (tws_cm, {key: "cm"})}
    fields |= {
        name: (values, {key: "cm"} if name == "uncertainty" else {}) for name, values in constants.items()
    }
    time_attrs = {key: "days since 2002-01-01T00:00:00Z"}
    kind = "NETCDF3_CLASSIC" if layout == "gsfc" else "NETCDF4"
    return write_raster(path, days_since("2002-01-01", stamps), lat, lon, fields, time_attrs, format=kind)


def write_gldas(path, stamps, lat, lon, soil_mm=None, **variables):
    """Noah's four layers share `soil_mm`."""
    if soil_mm is not None:
        variables = dict.fromkeys(NOAH_SOIL, np.divide(soil_mm, 4)) | {"SWE_inst": 0 * soil_mm} | variables
    fields = {
        name: (values, {"units": "kg m-2", "_FillValue": -9999.0}) for name, values in variables.items()
    }
    time_attrs = {"units": "days since 2000-01-01 00:00:00"}
    return write_raster(path, days_since("2000-01-01", stamps), lat, lon, fields, time_attrs)
