"""Bringing ERA5-Land's monthly means into the cache, through cdsapi."""

import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cdsapi
import numpy as np
import pandas as pd
import requests
import xarray as xr

from phreatic.errors import InputError
from phreatic.sources.cache import Wanted, cache_folder, fetch_all
from phreatic.sources.catalogue import LAG_DAYS, PRODUCTS
from phreatic.sources.credentials import REMEDIES, require_credentials
from phreatic.sources.raster import Box
from phreatic.sources.retries import PASSING_STATUSES, TryAgain

FIRST_YEAR = 1950
# The store queues each request, often for minutes, and rejects a user's requests once a few are waiting.
YEARS_IN_A_REQUEST = 20
REQUESTS_AT_ONCE = 2
POLLING = {"retry_max": 5, "sleep_max": 30}  # by default the client tries 500 times, two minutes apart

# The plain monthly means of totals were found wrong from 2022-09 to 2024-02. The mean at 00:00 is the
# same daily total, and was not affected.
REQUESTS = {
    "monthly_averaged_reanalysis": {"t2m": "2m_temperature"},
    "monthly_averaged_reanalysis_by_hour_of_day": {
        "tp": "total_precipitation",
        "pev": "potential_evaporation",
    },
}


class QueueFull(TryAgain):
    attempts = 16  # about an hour and a half


def months_for_readings(dates: pd.Series) -> tuple[str, str]:
    """From the year before the first reading to the last one's month, as far as that is published."""
    published = (pd.Timestamp.today() - pd.Timedelta(days=LAG_DAYS["era5_land"])).to_period("M") - 1
    return f"{max(dates.min().year - 1, FIRST_YEAR)}-01", str(min(dates.max().to_period("M"), published))


def download_era5(
    box: Box, period: Sequence[str], cache: str | None = None, connections: int = 4, timeout_s: float = 60
) -> list[dict[str, str]]:
    """The files, as `fetch_all` lists them. The area is in whole degrees, so nearby studies share them."""
    require_credentials(["era5_land"])
    folder = cache_folder(cache, "era5_land")
    area = [
        int(degrees)
        for degrees in (np.ceil(box.north), np.floor(box.west), np.floor(box.south), np.ceil(box.east))
    ]
    wanted = []
    for product_type, variables in REQUESTS.items():
        name = "_".join(map(str, [*variables, "{}", "{}", *area])) + ".nc"
        cached = [file.name.split("_")[-6:-4] for file in folder.glob(name.format("????-??", "????-??"))]
        for months in _spans(period, cached):
            request: dict[str, Sequence] = {
                "product_type": [product_type],
                "variable": list(variables.values()),
                "year": sorted({month[:4] for month in months}),
                "month": sorted({month[5:] for month in months}),
                "time": ["00:00"],
                "area": area,
                "data_format": "netcdf",
                "download_format": "unarchived",
            }
            retrieve = partial(_retrieve, request, timeout_s)
            file = name.format(months[0], months[-1])
            wanted.append(Wanted(file, retrieve, REMEDIES["cds"], list(variables), months))
    return fetch_all(folder, wanted, min(connections, REQUESTS_AT_ONCE))


def _spans(period: Sequence[str], cached: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """The months of each file: those of a `cached` one (first, last) that fits, or else as many as can be.

    A request is every listed month of every listed year, so a part of a year needs a request of its own.
    """
    first, end = (pd.Period(month, "M") for month in period)
    spans = sorted((pd.Period(start, "M"), pd.Period(stop, "M")) for start, stop in cached)
    reusable = {start: stop for start, stop in spans if stop == end or (stop < end and stop.month == 12)}
    while first <= end:
        limit = min([end, *(start - 1 for start in reusable if start > first and start.month == 1)])
        years = min(((limit - first).n + 1) // 12, YEARS_IN_A_REQUEST) if first.month == 1 else 0
        last = reusable.get(first, first + 12 * years - 1 if years else min(limit, first + 12 - first.month))
        yield pd.period_range(first, last).astype(str).tolist()
        first = last + 1


def _retrieve(request: dict[str, Sequence], timeout_s: float, path: Path) -> None:
    client = cdsapi.Client(quiet=True, progress=False, verify=True, timeout=timeout_s, **POLLING)
    if ":" in client.key:
        raise InputError(f"The key has the form UID:KEY of the former Climate Data Store. {REMEDIES['cds']}")
    try:
        client.retrieve(PRODUCTS["era5_land"].short_name, request, str(path))
    except requests.HTTPError as error:
        # For a request that it refuses, the client puts the store's reason after the first line.
        reason = "; ".join(str(error).splitlines()[1:])
        if reason and getattr(error.response, "status_code", None) not in PASSING_STATUSES:
            raise _refusal(reason, request) from None
        raise
    except (RuntimeError, AssertionError) as error:  # the request failed in the queue, or its file came short
        refusal = _refusal(reason := " ".join(str(error).split()), request)
        raise refusal if isinstance(refusal, QueueFull) else TryAgain(reason) from None
    if zipfile.is_zipfile(path):  # whatever format was asked for
        with TemporaryDirectory() as folder:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(folder)
            members = [xr.load_dataset(member) for member in Path(folder).rglob("*.nc")]
            xr.merge(members, join="outer", compat="no_conflicts").to_netcdf(path, engine="h5netcdf")


def _refusal(reason: str, request: dict[str, Sequence]) -> Exception:
    said = reason.lower()
    if any(words in said for words in ("temporarily limited", "too many requests", "rate limit")):
        return QueueFull(f"the Climate Data Store says: {reason}")
    if any(words in said for words in ("licen", "authenticat", "unauthori", "permission")):
        remedy = REMEDIES["cds"]
    elif "too large" in said:
        remedy = "Fetch fewer years at a time with downloads.period; those already fetched are kept."
    elif any(words in said for words in ("no data", "not available", "valid combination")):
        remedy = "Set downloads.period to months that it has."
    else:
        remedy = "Run again later, or fetch the files on its website and use source: file."
    years = f"{request['year'][0]} to {request['year'][-1]}"
    return InputError(f'The Climate Data Store refused ERA5-Land for {years}. It says: "{reason}". {remedy}')
