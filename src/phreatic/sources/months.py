"""From a product's time stamps to one step a month."""

import re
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


def months_in_name(path: str, steps: int) -> np.ndarray:
    """The months of a file without dates, named as in pre_2018, tmp_2015_2017 or, for one, pre_201807."""
    name = Path(path).stem
    years = [int(year) for year in re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", name)]
    month = re.search(r"(?<!\d)((?:19|20)\d\d)[-_.]?(0[1-9]|1[0-2])(?!\d)", name)
    if steps == 1 and month:
        return np.array(["-".join(month.groups())], "datetime64[M]")
    if years and steps == 12 * (years[-1] - years[0] + 1):
        return np.datetime64(f"{years[0]}-01") + np.arange(steps)
    raise InputError(
        f"{path} has {steps} bands and no dates, so its name must give them: pre_2018 for 12 bands, "
        "pre_2015_2017 for 36, or pre_201807 for one."
    )


def days_in(steps: np.ndarray) -> np.ndarray:
    """The length of each step, where the datetime64's own unit is the step's."""
    return ((steps + 1).astype("datetime64[D]") - steps).astype(np.float32)


def span(months: np.ndarray) -> str:
    return "/".join(np.datetime_as_string(months[[0, -1]], "M"))
