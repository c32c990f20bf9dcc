"""The attributes of netCDF files, ours and the providers'."""

from collections.abc import Mapping
from typing import Any


def text_in_utf8(attributes: Mapping[Any, Any]) -> dict[Any, Any]:
    """h5netcdf reads the attributes of most files as ASCII, which would garble a unit such as °C."""
    return {
        name: value.encode(errors="surrogateescape").decode(errors="replace")
        if isinstance(value, str)
        else value
        for name, value in attributes.items()
    }
