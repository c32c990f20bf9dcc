"""A provider's netCDF file, opened so that only the variables in use cost any time.

`xarray.open_dataset` reads the description of every variable. For the 36 of a GLDAS granule, that takes as
long as reading the data.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

import h5netcdf
import numpy as np
from h5netcdf.legacyapi import default_fillvals

from phreatic.errors import InputError
from phreatic.files.attributes import text_in_utf8

CLASSIC_SIGNATURES = (b"CDF\x01", b"CDF\x02")


def _attributes(stated: Any) -> dict[str, Any]:
    """With names in lower case, since CSR writes `Units`."""
    return {
        name.lower(): value.decode(errors="replace") if isinstance(value, bytes) else value
        for name, value in text_in_utf8(stated).items()
    }


class InputVariable:
    def __init__(self, path: str | Path, stored: Any) -> None:
        """`stored` is a variable of h5netcdf or of xarray."""
        self._path, self._stored = path, stored

    @cached_property
    def dims(self) -> tuple[str, ...]:
        names = self._stored.dimensions if isinstance(self._stored, h5netcdf.Variable) else self._stored.dims
        return tuple(map(str, names))

    @cached_property
    def attrs(self) -> dict[str, Any]:
        return _attributes(self._stored.attrs)

    @cached_property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.dims, self._stored.shape, strict=True))

    @property
    def ndim(self) -> int:
        return len(self.dims)

    @property
    def size(self) -> int:
        return int(np.prod(list(self.sizes.values())))

    @property
    def dtype(self) -> np.dtype:
        return self._stored.dtype

    def coordinates(self) -> np.ndarray:
        """An axis's values. None counts as missing: Tellus's last longitude exceeds its own valid_max."""
        return self._unpacked(self._whole.astype(float))

    @cached_property
    def _whole(self) -> np.ndarray:
        return np.atleast_1d(self._read(...))

    def values(self, index: tuple[slice, ...]) -> np.ndarray:
        """A window as float32, unpacked, and NaN wherever the CF conventions call a value missing."""
        stored, attrs = self._read(index), self.attrs
        never_written = default_fillvals.get(stored.dtype.str[1:]) if stored.itemsize > 1 else []
        codes = np.append(attrs.get("_fillvalue", never_written), attrs.get("missing_value", []))
        missing = np.isin(stored, codes.astype(float).astype(stored.dtype))
        if str(attrs.get("_unsigned")).lower() == "true" and stored.dtype.kind == "i":
            stored = stored.astype(f"u{stored.itemsize}")
        else:
            low, high = attrs.get("valid_range", [attrs.get("valid_min"), attrs.get("valid_max")])
            for limit, is_beyond in ((low, np.less), (high, np.greater)):
                # A limit of another type than the packed integers is in the unpacked unit.
                if isinstance(limit, np.number) and (stored.dtype.kind == "f" or limit.dtype.kind != "f"):
                    missing |= is_beyond(stored, limit)
        return self._unpacked(np.where(missing, np.nan, stored)).astype(np.float32, copy=False)

    def _unpacked(self, values: np.ndarray) -> np.ndarray:
        scale, offset = float(self.attrs.get("scale_factor", 1)), float(self.attrs.get("add_offset", 0))
        return values if (scale, offset) == (1, 0) else values * scale + offset

    def _read(self, index: Any) -> np.ndarray:
        try:
            return np.asarray(self._stored[index])
        except OSError as error:
            raise InputError(f"{self._path} is damaged ({error}). Download it again.") from error


def _open_classic(path: str | Path) -> Any:
    import xarray as xr  # slow to import, and a job that only records its inputs does without

    return xr.open_dataset(path, engine="scipy", decode_cf=False, create_default_indexes=False)


class NetcdfInput:
    """netCDF-4 is read by h5netcdf, and the classic format, which GSFC uses, by xarray."""

    def __init__(self, path: str | Path) -> None:
        try:
            with Path(path).open("rb") as file:
                is_classic = file.read(4) in CLASSIC_SIGNATURES
            self._file = _open_classic(path) if is_classic else h5netcdf.File(path, phony_dims="access")
        except (OSError, ValueError, IndexError) as error:
            raise InputError(
                f"{path} does not open as netCDF. It may be cut short, or be a login page saved under the "
                "data's name. Download it again. If other tools open it, convert it with `nccopy -k nc4`."
            ) from error
        self.variables = {
            str(name): InputVariable(path, variable) for name, variable in self._file.variables.items()
        }

    @property
    def attrs(self) -> dict[str, Any]:
        return _attributes(self._file.attrs)

    def close(self) -> None:
        self._file.close()
