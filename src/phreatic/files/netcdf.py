"""Gridded results as CF netCDF."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from phreatic.errors import InputError

FORMAT_VERSION = 1
SYNTHETIC_NOTICE = "SYNTHETIC demo data: not a real basin"

_AXES = {
    "time": {"standard_name": "time", "long_name": "time", "axis": "T"},
    "lat": {"standard_name": "latitude", "long_name": "latitude", "units": "degrees_north"},
    "lon": {"standard_name": "longitude", "long_name": "longitude", "units": "degrees_east"},
}
# GDAL takes the datum from `crs_wkt`; the other attributes say the same in CF's own words.
_WGS84 = {
    "long_name": "WGS 84",
    "grid_mapping_name": "latitude_longitude",
    "semi_major_axis": 6378137.0,
    "inverse_flattening": 298.257223563,
    "crs_wkt": 'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],'
    'PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4326"]]',
}


def _encoding(name: str, variable: xr.Variable) -> dict[str, Any]:
    """CF 1.8 has no 64-bit integers, and allows an axis neither a fill value nor the string type."""
    encoding: dict[str, Any] = {"_FillValue": None} if name in variable.dims else {}
    if variable.dtype.kind == "M":
        encoding |= {"units": "days since 1970-01-01", "calendar": "standard", "dtype": "float64"}
    elif variable.dtype.kind == "U":
        encoding["dtype"] = "S1"
    elif variable.dtype == np.int64 and np.array_equal(variable.values, variable.values.astype("int32")):
        encoding["dtype"] = "int32"
    if variable.ndim > 1:
        encoding |= {"zlib": True, "complevel": 1}
    return encoding


def _plain_text(dataset: xr.Dataset) -> xr.Dataset:
    """Text as NumPy strings, whatever it came as. netCDF has no missing text, so that becomes ""."""
    text = {
        name: x.to_base_variable().copy(data=np.where(x.isnull(), "", x.values).astype(str))
        for name, x in dataset.variables.items()
        if x.dtype.kind == "O"
    }
    return dataset.assign_coords({name: text.pop(name) for name in dataset.coords if name in text}).assign(
        text
    )


def write_netcdf(dataset: xr.Dataset, path: str | Path, synthetic: bool = False) -> None:
    """Write `dataset`, whose variables carry their own `units` and `long_name`."""
    dataset = _plain_text(dataset).drop_encoding()
    for name, variable in dataset.variables.items():
        variable.attrs = (
            {"long_name": str(name).replace("_", " ")} | variable.attrs | _AXES.get(str(name), {})
        )
        variable.encoding = _encoding(str(name), variable)
        if {"lat", "lon"} <= set(variable.dims):
            variable.attrs["grid_mapping"] = "crs"
    if {"lat", "lon"} <= set(dataset.dims):
        dataset["crs"] = ((), np.int32(0), _WGS84)
    software = f"phreatic {version('phreatic')}"
    dataset.attrs = {"title": Path(path).stem} | dataset.attrs
    dataset.attrs |= {"Conventions": "CF-1.8", "source": software, "history": f"Written by {software}"}
    dataset.attrs["format_version"] = np.int32(FORMAT_VERSION)
    if synthetic:
        dataset.attrs["comment"] = SYNTHETIC_NOTICE
    dataset.to_netcdf(path, engine="netcdf4")


def open_netcdf(path: str | Path) -> xr.Dataset:
    """Open what `write_netcdf` wrote; a variable is read from disk when it is first used."""
    dataset = xr.open_dataset(path, engine="netcdf4", drop_variables="crs")
    if (found := dataset.attrs.get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
        dataset.close()
        raise InputError(
            f"{path} has format version {found}, but this phreatic reads versions up to {FORMAT_VERSION}. "
            "Upgrade phreatic, or delete the file so that it is made again."
        )
    for variable in dataset.variables.values():
        # The writer adds these anew. Left on, they would follow a variable that is copied under another name.
        for added in ("grid_mapping", "standard_name", "axis"):
            variable.attrs.pop(added, None)
    return dataset


def read_netcdf(path: str | Path) -> xr.Dataset:
    with open_netcdf(path) as dataset:
        return _plain_text(dataset.load())
