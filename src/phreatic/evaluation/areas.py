"""Means over the region and its zones, weighted by area."""

import numpy as np
import xarray as xr

from phreatic.arrays import ratio
from phreatic.sources.region import WHOLE, Region


def area_weights_km2(region: Region) -> xr.DataArray:
    """Each pixel's part in the whole region and then in each zone, on (area, lat, lon)."""
    zones_km2 = region["zone_area_km2"].values if region.zone_names else np.empty(0)
    names = [WHOLE, *region.zone_names]
    return xr.DataArray(
        np.stack([region.area_km2.values, *zones_km2]), {"area": names}, ("area", "lat", "lon")
    )


def area_totals(field: np.ndarray, weights_km2: xr.DataArray) -> np.ndarray:
    """From (..., lat, lon) to (..., area). A mask gives the km² that it covers."""
    return np.tensordot(np.nan_to_num(field), weights_km2.values, axes=([-2, -1], [1, 2]))


def area_means(field: np.ndarray, weights_km2: xr.DataArray) -> np.ndarray:
    """The same, over the pixels that have a value."""
    return ratio(area_totals(field, weights_km2), area_totals(np.isfinite(field), weights_km2))
