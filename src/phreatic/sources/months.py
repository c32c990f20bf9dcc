"""From a product's time stamps to one step a month."""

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


def days_in(stamps: np.ndarray) -> np.ndarray:
    """Length of each stamp's month."""
    months = stamps.astype("datetime64[M]")
    return ((months + 1).astype("datetime64[D]") - months).astype(np.float32)


def span(months: np.ndarray) -> str:
    return "/".join(np.datetime_as_string(months[[0, -1]], "M"))
