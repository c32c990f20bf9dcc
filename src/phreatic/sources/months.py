"""From a product's files and their time stamps to one series, a step a month."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import xarray as xr

from phreatic.errors import InputError


def solution_months(stamps: np.ndarray) -> np.ndarray:
    """The months that GRACE solutions stand for, given their ascending mid-times.

    A few solutions straddle two months, so two stamps can share a month while its neighbour has none.
    The one nearer to a free neighbour moves there. A clash with no way out is left as it is.
    """
    months = stamps.astype("datetime64[M]")
    for first in np.flatnonzero((months[:-1] == months[1:]) & (np.diff(stamps) > np.timedelta64(5, "D"))):
        month = months[first]
        moves = [
            (stamps[first] - month, first, month - 1),
            (month + 1 - stamps[first + 1], first + 1, month + 1),
        ]
        for _, solution, neighbour in sorted(moves):
            if neighbour not in months:
                months[solution] = neighbour
                break
    return months


def join_in_time(parts: Sequence[xr.Dataset], paths: Sequence[str]) -> xr.Dataset:
    """One product's files as a series in time order, with each step's `file`. Empty steps are dropped."""
    first = parts[0]
    for part, path in zip(parts, paths, strict=True):
        same_grid = all(
            part[axis].size == first[axis].size
            and np.allclose(part[axis].values, first[axis].values, atol=1e-3)
            for axis in ("lat", "lon")
        )
        if not same_grid or set(part) != set(first):
            raise InputError(
                f"{paths[0]} and {path} differ in their {'variables' if same_grid else 'grid'}. "
                "Keep one product, cut in one way, in a folder."
            )
    stamps = np.concatenate([part.time.values for part in parts])
    files = np.repeat(np.array(paths, object), [part.sizes["time"] for part in parts])
    has_data = np.concatenate([np.isfinite(part[next(iter(first))].values).any((1, 2)) for part in parts])
    if not has_data.any():
        raise InputError(f"{paths[0]} has no values near the region. Check that the region lies on land.")
    order = np.flatnonzero(has_data)[stamps[has_data].argsort(kind="stable")]
    dims = ("time", "lat", "lon")
    fields = {name: (dims, np.concatenate([part[name].values for part in parts])[order]) for name in first}
    coords = {"time": stamps[order], "file": ("time", files[order]), "lat": first.lat, "lon": first.lon}
    return xr.Dataset(fields, coords)


def label_months(series: xr.Dataset, months: np.ndarray | None = None) -> xr.Dataset:
    """What `join_in_time` gives, on the first days of `months` (default: each stamp's own), gaps as NaN."""
    if months is None:
        months = series.time.values.astype("datetime64[M]")
    for step in np.flatnonzero(months[:-1] >= months[1:]):
        files = " and ".join(dict.fromkeys(series.file.values[step : step + 2]))
        raise InputError(
            f"{files}: {months[step]} is there twice. Give monthly data, and keep one release of one "
            "product in a folder."
        )
    calendar = np.arange(months[0], months[-1] + 1).astype("datetime64[ns]")
    return series.drop_vars("file").assign_coords(time=months.astype("datetime64[ns]")).reindex(time=calendar)


def dates_in_name(path: str, steps: int) -> np.ndarray:
    """The months or days of a file without dates, named as in pre_2018, tmp_2015_2017 or pre_201807."""
    name = Path(path).stem
    year, month, day = r"(?<!\d)((?:19|20)\d\d)", r"[-_.]?(0[1-9]|1[0-2])", r"[-_.]?(0[1-9]|[12]\d|3[01])"
    days, months = (
        ["-".join(parts) for parts in re.findall(form + r"(?!\d)", name)]
        for form in (year + month + day, year + month)
    )
    years = re.findall(year + r"(?!\d)", name)
    # The name gives the period, and the number of bands tells whether they are its months or its days.
    for period in (days[:1], days, months[:1], months, [] if months else years):
        with suppress(ValueError, IndexError):  # 30 February, or no such part in the name
            first, last = np.datetime64(period[0]), np.datetime64(period[-1])
            for step in ("D",) if period[0] in days else ("M", "D"):
                if len(dates := np.arange(first, last + 1, dtype=f"M8[{step}]")) == steps:
                    return dates
    raise InputError(
        f"{path} has {steps} bands and no dates, so its name must give them: pre_2018 for 12 or 365 bands, "
        "pre_2015_2017 for 36, and pre_201807 or pre_20180731 for one."
    )


def days_in(steps: np.ndarray) -> np.ndarray:
    """The length of each step, where the datetime64's own unit is the step's."""
    return ((steps + 1).astype("datetime64[D]") - steps).astype(np.float32)


def span(months: np.ndarray) -> str:
    return "/".join(np.datetime_as_string(months[[0, -1]], "M"))
