"""Gridded results as CF netCDF."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xarray as xr

from phreatic.errors import InputError
from phreatic.files.attributes import text_in_utf8

FORMAT_VERSION = 1
SYNTHETIC_NOTICE = "SYNTHETIC demo data: not a real basin"

_AXES = {
    "time": {"standard_name": "time", "long_name": "time", "axis": "T"},
    "lat": {"standard_name": "latitude", "long_name": "latitude", "units": "degrees_north"},
    "lon": {"standard_name": "longitude", "long_name": "longitude", "units": "degrees_east"},
}
_COMPRESS_FROM_BYTES = 2**16
_CHUNK_BYTES = 2**22
# HDF5's "object modification time" message, up to the four bytes that hold the time.
_TIME_MESSAGE = bytes.fromhex("1200 0800 00000000 01000000")


def _wgs84() -> dict[str, Any]:
    from pyproj import CRS  # only maps need it

    # CF 1.8 and older versions of GDAL expect the first version of the well-known text.
    return {"long_name": "WGS 84"} | CRS.from_epsg(4326).to_cf("WKT1_GDAL")


def _encoding(name: str, variable: xr.Variable) -> dict[str, Any]:
    """CF 1.8 has neither unsigned nor 64-bit integers, and allows an axis no fill value."""
    encoding: dict[str, Any] = {"_FillValue": None} if name in variable.dims else {}
    if variable.dtype.kind == "M":
        encoding |= {"units": "days since 1970-01-01", "calendar": "standard", "dtype": "float64"}
    elif variable.dtype.kind == "u" or variable.dtype == np.int64:
        fits = np.array_equal(variable.values, variable.values.astype("int32"))
        encoding["dtype"] = "int32" if fits else "float64"
    return encoding


def _compression(variable: xr.Variable) -> dict[str, Any]:
    if variable.ndim < 2 or variable.dtype.kind == "U" or variable.nbytes < _COMPRESS_FROM_BYTES:
        return {}
    # Left to itself, h5py makes chunks so small that they are slow to write and to read.
    rows = int(np.clip(_CHUNK_BYTES * len(variable) // variable.nbytes, 1, len(variable)))
    return {"zlib": True, "complevel": 1, "shuffle": True, "chunksizes": (rows, *variable.shape[1:])}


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


def write_netcdf(
    dataset: xr.Dataset, path: str | Path, synthetic: bool = False, compress: bool = True
) -> None:
    """Write `dataset`, whose variables carry their own `units` and `long_name`."""
    dataset = _plain_text(dataset).drop_encoding()
    for name, variable in dataset.variables.items():
        variable.attrs = (
            {"long_name": str(name).replace("_", " ")} | variable.attrs | _AXES.get(str(name), {})
        )
        variable.encoding = _encoding(str(name), variable) | (_compression(variable) if compress else {})
        if {"lat", "lon"} <= set(variable.dims):
            variable.attrs["grid_mapping"] = "crs"
    if {"lat", "lon"} <= set(dataset.dims):
        dataset["crs"] = ((), np.int32(0), _wgs84())
    software = f"phreatic {version('phreatic')}"
    dataset.attrs = {"title": Path(path).stem} | dataset.attrs
    dataset.attrs |= {"Conventions": "CF-1.8", "source": software, "history": f"Written by {software}"}
    dataset.attrs["format_version"] = np.int32(FORMAT_VERSION)
    if synthetic:
        dataset.attrs["comment"] = SYNTHETIC_NOTICE
    # The classic model stores text attributes as characters, the one form that every netCDF tool reads.
    dataset.to_netcdf(path, engine="h5netcdf", format="NETCDF4_CLASSIC")
    _clear_times_of_writing(path)


def _clear_times_of_writing(path: str | Path) -> None:
    """h5netcdf dates each text variable, and cannot be told not to. Equal data should give equal files,
    so that the steps which read them need not run again."""
    with h5py.File(path) as file:
        headers = [h5py.h5o.get_info(x.id).addr for x in file.values() if x.dtype.kind == "S"]
    with Path(path).open("r+b") as file:
        for header in headers:
            file.seek(header)
            if (found := file.read(256).find(_TIME_MESSAGE)) >= 0:
                file.seek(header + found + len(_TIME_MESSAGE))
                file.write(bytes(4))


def open_netcdf(path: str | Path) -> xr.Dataset:
    """Open what `write_netcdf` wrote; a variable is read from disk when it is first used."""
    dataset = xr.open_dataset(path, engine="h5netcdf", drop_variables="crs")
    if (found := dataset.attrs.get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
        dataset.close()
        raise InputError(
            f"{path} has format version {found}, but this phreatic reads versions up to {FORMAT_VERSION}. "
            "Upgrade phreatic, or delete the file so that it is made again."
        )
    dataset.attrs = text_in_utf8(dataset.attrs)
    for variable in dataset.variables.values():
        variable.attrs = text_in_utf8(variable.attrs)
        # The writer adds these anew. Left on, they would follow a variable that is copied under another name.
        for added in ("grid_mapping", "standard_name", "axis"):
            variable.attrs.pop(added, None)
    return dataset


def read_netcdf(path: str | Path) -> xr.Dataset:
    with open_netcdf(path) as dataset:
        return _plain_text(dataset.load())
