"""The USGS's measurements of depth to water in a region, as plain tables in metres."""

import logging
from collections.abc import Callable, Sequence

import pandas as pd
import shapely
from dataretrieval import waterdata
from dataretrieval.exceptions import DataRetrievalError

from phreatic.errors import InputError
from phreatic.longitudes import around

log = logging.getLogger(__name__)

DEPTH_TO_WATER = "72019"  # a visit's other rows are elevations, each on another datum
METRES_PER_UNIT = {"ft": 0.3048, "m": 1.0}


def download_wells(
    outline: shapely.Geometry, period: Sequence[str] | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The sites in `outline` that have readings, and those readings."""
    time = period and f"{period[0]}-01/{pd.Period(period[1]).end_time:%Y-%m-%d}"
    query = {"parameter_code": DEPTH_TO_WATER, "time": time, "skip_geometry": True}
    readings = _in_box(waterdata.get_field_measurements, outline, **query)
    if not readings.empty:
        readings = readings[readings.parameter_code == DEPTH_TO_WATER]
        sites = _sites(readings.monitoring_location_id.unique().tolist())
        lon = around(sites.lon, outline.centroid.x)
        sites = sites[shapely.intersects_xy(outline, lon, sites.lat)]
        readings = readings[readings.monitoring_location_id.isin(sites.well_id)]
    if readings.empty:
        raise InputError(
            "The USGS has no measurement of depth to water in the region. It covers the United States, "
            "where longitudes are negative. Check the region and downloads.period, or give your own files."
        )
    log.info("Downloaded %d readings of %d wells.", len(readings), len(sites))
    levels = {
        "well_id": readings.monitoring_location_id,
        "date": _dates(readings),
        "level": _depths_m(readings),
    }
    return sites, pd.DataFrame(levels)


def _ask(service: Callable, **query: object) -> pd.DataFrame:
    try:
        return service(convert_type=False, **query)[0]  # the client pages, times out and retries
    except DataRetrievalError as error:
        raise InputError(
            f"The USGS's service failed ({type(error).__name__}). Run again later. A free key from "
            "https://api.waterdata.usgs.gov/signup/, set as API_USGS_PAT, raises its hourly limit."
        ) from None


def _in_box(service: Callable, outline: shapely.Geometry, **query: object) -> pd.DataFrame:
    west, south, east, north = outline.bounds
    sides = [(west, east)] if east <= 180 else [(west, 180), (-180, east - 360)]
    return pd.concat([_ask(service, bbox=[w, south, e, north], **query) for w, e in sides], ignore_index=True)


def _sites(well_ids: list[str]) -> pd.DataFrame:
    found = _ask(waterdata.get_monitoring_locations, monitoring_location_id=well_ids)
    details = found.reindex(columns=["altitude", "national_aquifer_code", "aquifer_type_code"])
    # Heads under a confining bed are not the water table, even within one named aquifer.
    confined = details.aquifer_type_code.isin(["C", "M"]).map({True: " confined", False: ""})
    points = found.geometry.to_numpy()
    return pd.DataFrame(
        {
            "well_id": found.monitoring_location_id,
            "lon": shapely.get_x(points),
            "lat": shapely.get_y(points),
            "elevation": pd.to_numeric(details.altitude, errors="coerce") * METRES_PER_UNIT["ft"],
            "aquifer": details.national_aquifer_code.astype("str").fillna("unnamed") + confined,
        }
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
    pumped = qualifiers.str.contains("pump", case=False)
    if pumped.any():
        log.info("%d readings were disturbed by pumping and are left blank.", pumped.sum())
    return depths.mask(pumped)
