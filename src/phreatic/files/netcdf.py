"""Gridded results as CF netCDF."""

from importlib.metadata import version
from pathlib import Path

import xarray as xr

FORMAT_VERSION = 1
SYNTHETIC_NOTICE = "SYNTHETIC demo data: not a real basin"


def write_netcdf(dataset: xr.Dataset, path: str | Path, synthetic: bool = False) -> None:
    """Write `dataset`, whose variables carry their own `units` and `long_name`."""
    attrs = {
        "Conventions": "CF-1.8",
        "source": f"phreatic {version('phreatic')}",
        "format_version": FORMAT_VERSION,
    }
    if synthetic:
        attrs["comment"] = SYNTHETIC_NOTICE
    dataset.drop_encoding().assign_attrs(attrs).to_netcdf(path)


def read_netcdf(path: str | Path) -> xr.Dataset:
    return xr.load_dataset(path, engine="netcdf4")
