"""The USGS's measurements of depth to water in a region, as plain tables in metres."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import shapely
from dataretrieval import waterdata
from dataretrieval.exceptions import DataRetrievalError

from phreatic.errors import InputError
from phreatic.longitudes import around
from phreatic.sources.cache import cache_folder

log = logging.getLogger(__name__)

DEPTH_TO_WATER = "72019"  # a visit's other rows are elevations, each on another datum
METRES_PER_UNIT = {"ft": 0.3048, "m": 1.0}
# Qualifiers of a value that is no resting water level: the well was pumped, or the value is only a bound.
NOT_A_LEVEL = "pump|above|below|greater.?than|less.?than|dry|obstruct"
SITE_DETAILS = ["altitude", "national_aquifer_code", "aquifer_type_code"]
# Without a key the service allows about 50 requests an hour, each of up to 50,000 rows. So it is asked by
# area, never by well, and a run that meets the limit goes on later from the answers that it has.
SITES_IN_A_STRIP = 10_000
ANSWERS_KEPT_S = 24 * 3600


def download_wells(
    outline: shapely.Geometry, period: Sequence[str] | None, cache: str | None = None, refresh: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The sites in `outline` that have readings, and those readings. `refresh` ignores earlier answers."""
    answer = partial(_answer, cache_folder(cache, "usgs"), refresh)
    dates = period and f"{period[0]}-01/{pd.Period(period[1]).end_time:%Y-%m-%d}"
    west, south, east, north = outline.bounds
    sites, readings = [], []
    for side in [(west, east)] if east <= 180 else [(west, 180), (-180, east - 360)]:
        found = answer(_ask_sites, bbox=[side[0], south, side[1], north])
        found = found[shapely.intersects_xy(outline, around(found.lon, outline.centroid.x), found.lat)]
        for strip in _strips(found):
            corners = strip[["lon", "lat"]]
            bbox = np.r_[corners.min() - 0.001, corners.max() + 0.001].clip(-180, 180).round(4).tolist()
            rows = answer(_ask_readings, bbox=bbox, time=dates)
            readings.append(rows[rows.well_id.isin(strip.well_id)])
            sites.append(strip[strip.well_id.isin(rows.well_id)])
    if not any(map(len, readings)):
        raise InputError(
            "The USGS has no measurement of depth to water in the region. It covers the United States, "
            "where longitudes are negative. Check the region and downloads.period, or give your own files."
        )
    log.info("Downloaded %d readings of %d wells.", sum(map(len, readings)), sum(map(len, sites)))
    return pd.concat(sites).sort_values("well_id", ignore_index=True), pd.concat(readings, ignore_index=True)


def _strips(sites: pd.DataFrame) -> Iterator[pd.DataFrame]:
    sites = sites.sort_values(["lon", "well_id"])
    for first in range(0, len(sites), SITES_IN_A_STRIP):
        yield sites.iloc[first : first + SITES_IN_A_STRIP]


def _answer(folder: Path, refresh: bool, ask: Callable[..., pd.DataFrame], **query: object) -> pd.DataFrame:
    path = folder / f"{hashlib.sha256(repr((ask.__name__, query)).encode()).hexdigest()[:16]}.parquet"
    if not refresh and path.exists() and time.time() - path.stat().st_mtime < ANSWERS_KEPT_S:
        return pd.read_parquet(path)
    try:
        table = ask(**query)  # the client pages, times out and retries
    except DataRetrievalError as error:
        if getattr(error, "status_code", None) == 429:
            raise InputError(
                "The USGS's hourly limit on requests is reached. Run again in an hour, and the download goes "
                "on where it stopped. A free key from https://api.waterdata.usgs.gov/signup/, set as "
                "API_USGS_PAT, raises the limit."
            ) from None
        raise InputError(
            f"The USGS's service failed ({error.__cause__ or error}). Run again later; its answers are kept."
        ) from None
    with TemporaryDirectory(dir=folder) as unfinished:
        table.to_parquet(Path(unfinished, path.name))
        Path(unfinished, path.name).replace(path)
    return table


def _ask_sites(bbox: list[float]) -> pd.DataFrame:
    columns = ["monitoring_location_id", *SITE_DETAILS]
    found, _ = waterdata.get_monitoring_locations(bbox=bbox, properties=columns, convert_type=False)
    details = found.reindex(columns=columns)
    # Heads under a confining bed are not the water table, even within one named aquifer.
    confined = np.where(details.aquifer_type_code.isin(["C", "M"]), " confined", "")
    points = found.geometry.to_numpy()
    return pd.DataFrame(
        {
            "well_id": details.monitoring_location_id.astype("str"),
            "lon": shapely.get_x(points),
            "lat": shapely.get_y(points),
            "elevation": pd.to_numeric(details.altitude, errors="coerce") * METRES_PER_UNIT["ft"],
            "aquifer": details.national_aquifer_code.astype("str").fillna("unnamed") + confined,
        }
    )


def _ask_readings(bbox: list[float], time: str | None) -> pd.DataFrame:
    found, _ = waterdata.get_field_measurements(
        parameter_code=DEPTH_TO_WATER, bbox=bbox, time=time, skip_geometry=True, convert_type=False
    )
    if found.empty:
        return pd.DataFrame({"well_id": [], "date": []}, dtype="str").assign(level=np.nan)
    found = found[found.parameter_code == DEPTH_TO_WATER]
    return pd.DataFrame(
        {"well_id": found.monitoring_location_id, "date": _dates(found), "level": _depths_m(found)}
    )


def _dates(readings: pd.DataFrame) -> pd.Series:
    """As precise as they are known: `time` shows a full date even where only the year was recorded."""
    parts = readings.reindex(columns=["year", "month", "day"]).apply(pd.to_numeric).astype("Int64")
    year, month, day = (parts[part].astype("str").str.zfill(2) for part in parts)
    known = year + ("-" + month + ("-" + day).fillna("")).fillna("")
    return known.fillna(readings.time.astype("str").str[:10])


def _depths_m(readings: pd.DataFrame) -> pd.Series:
    depths = pd.to_numeric(readings.value, errors="coerce") * readings.unit_of_measure.map(METRES_PER_UNIT)
    qualifiers = readings.reindex(columns=["qualifier"]).qualifier.map(str)
    unusable = qualifiers.str.contains(NOT_A_LEVEL, case=False)
    if unusable.any():
        log.info(
            "%d readings are left blank, as the well was pumped or the value is a bound.", unusable.sum()
        )
    return depths.mask(unusable)
