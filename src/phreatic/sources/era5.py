"""Bringing ERA5-Land's monthly means into the cache, through cdsapi."""

import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cdsapi
import numpy as np
import pandas as pd
import requests
import xarray as xr

from phreatic.errors import InputError
from phreatic.sources.cache import NETCDF_LOCK, Wanted, cache_folder, fetch_all
from phreatic.sources.catalogue import LAG_DAYS, PRODUCTS
from phreatic.sources.credentials import REMEDIES, require_credentials
from phreatic.sources.raster import Box
from phreatic.sources.transfer import TryAgain

FIRST_YEAR = 1950

# The plain monthly means of totals were found wrong from 2022-09 to 2024-02. The mean at 00:00 is the
# same daily total, and was not affected.
REQUESTS = {
    "monthly_averaged_reanalysis": {"t2m": "2m_temperature"},
    "monthly_averaged_reanalysis_by_hour_of_day": {
        "tp": "total_precipitation",
        "pev": "potential_evaporation",
    },
}


def months_for_readings(dates: pd.Series) -> tuple[str, str]:
    """From the year before the first reading to the last one's month, as far as that is published."""
    published = (pd.Timestamp.today() - pd.Timedelta(days=LAG_DAYS["era5_land"])).to_period("M") - 1
    return f"{max(dates.min().year - 1, FIRST_YEAR)}-01", str(min(dates.max().to_period("M"), published))


def download_era5(
    box: Box, period: Sequence[str], cache: str | None = None, connections: int = 4, timeout_s: float = 60
) -> list[dict[str, str]]:
    """Files of one year each, as `fetch_all` lists them. Whole degrees let nearby studies share them."""
    require_credentials(["era5_land"])
    area = [
        int(degrees)
        for degrees in (np.ceil(box.north), np.floor(box.west), np.floor(box.south), np.ceil(box.east))
    ]
    calendar = np.arange(np.datetime64(period[0]), np.datetime64(period[1]) + 1).astype(str).tolist()
    wanted = []
    for year in dict.fromkeys(month[:4] for month in calendar):
        months = [month for month in calendar if month.startswith(year)]
        for product_type, variables in REQUESTS.items():
            request = {
                "product_type": [product_type],
                "variable": list(variables.values()),
                "year": [year],
                "month": [month[5:] for month in months],
                "time": ["00:00"],
                "area": area,
                "data_format": "netcdf",
                "download_format": "unarchived",
            }
            name = "_".join(map(str, [*variables, months[0], months[-1], *area]))
            wanted.append(
                Wanted(f"{name}.nc", partial(_retrieve, request, timeout_s), list(variables), months)
            )
    return fetch_all(cache_folder(cache, "era5_land"), wanted, connections)


def _retrieve(request: dict[str, Sequence], timeout_s: float, path: Path) -> None:
    # By default the client tries 500 times, two minutes apart.
    client = cdsapi.Client(quiet=True, progress=False, timeout=timeout_s, retry_max=3, sleep_max=30)
    try:
        client.retrieve(PRODUCTS["era5_land"].short_name, request, str(path))
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", 500)
        if status >= 500 or status == 429:
            raise TryAgain(f"HTTP {status}") from None
        remedy = REMEDIES["cds"] if status in (401, 403) else "Set downloads.period to months that it has."
        raise InputError(f"The Climate Data Store refused {request} with HTTP {status}. {remedy}") from None
    except RuntimeError as error:  # the request was taken, and failed in the queue
        raise TryAgain(str(error)) from None
    if zipfile.is_zipfile(path):  # whatever format was asked for
        with TemporaryDirectory() as folder, NETCDF_LOCK:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(folder)
            members = [xr.load_dataset(member, engine="h5netcdf") for member in Path(folder).rglob("*.nc")]
            xr.merge(members, join="outer", compat="no_conflicts").to_netcdf(path, engine="h5netcdf")
