"""Datasets that declare their variables."""

from inspect import get_annotations
from typing import Self

import xarray as xr


class Fields(xr.Dataset):
    """An ordinary xarray dataset, whose class names and explains what it holds.

    A subclass sets `__slots__ = ()`, as xarray asks, and annotates each variable as `xr.DataArray`, or as
    `xr.DataArray | None` where it may be absent. Test for one of those with `in`.
    """

    __slots__ = ()

    @classmethod
    def of(cls, dataset: xr.Dataset) -> Self:
        """The same data under this type, once every declared variable is found."""
        kinds = [kind for kind in cls.__mro__ if issubclass(kind, Fields)]
        declared = {name: hint for kind in kinds for name, hint in get_annotations(kind).items()}
        if absent := [
            name for name, hint in declared.items() if hint is xr.DataArray and name not in dataset
        ]:
            raise TypeError(f"{cls.__name__} needs the variables {', '.join(absent)}")
        return cls(dataset.data_vars, dataset.coords, dataset.attrs)
