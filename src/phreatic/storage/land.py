"""Making a land model's record fit for the water balance."""

import logging

import numpy as np
import xarray as xr

from phreatic.sources.gldas import LandModel
from phreatic.storage.gapfill import fill_gaps

log = logging.getLogger(__name__)

LONGEST_GAP_MONTHS = 2
# A cell that holds this much snow all year round is a glacier, where the models pile up snow without end.
PERENNIAL_SNOW_MM = 1000


def mend_land(land: LandModel, gapfill: str) -> LandModel:
    """Fill short gaps, flagged in `filled`, and take the glaciers out of `snow`."""
    missing = land.soil.isnull().all(("lat", "lon"))
    if "snow" in land and land.sizes["time"] >= 12:
        glacier = land["snow"][-12:].min("time") > PERENNIAL_SNOW_MM
        if glacier.any():
            log.info("Snow never melts in %d of the land model's cells; it is not subtracted.", glacier.sum())
            land = land.assign(snow=land["snow"].where(~glacier | missing, 0))
    if missing.any():
        land = land.map(lambda field: fill_short_gaps(field, gapfill))
        land.update({name: land[name].clip(min=0) for name in ("rain", "drainage") if name in land})
    unfilled = land.soil.isnull().all(("lat", "lon"))
    if unfilled.any():
        months = ", ".join(np.datetime_as_string(land.time.values[unfilled], "M"))
        log.warning("The land model lacks %s. Gaps this long stay missing in gws.", months)
    return land.assign(filled=missing & ~unfilled)


def fill_short_gaps(field: xr.DataArray, gapfill: str) -> xr.DataArray:
    return field.copy(data=fill_gaps(field.values, gapfill, longest=LONGEST_GAP_MONTHS))
