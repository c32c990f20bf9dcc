"""Means over the region and its zones, weighted by area."""

import numpy as np
import xarray as xr

from phreatic.arrays import ratio


def area_masks(region: xr.Dataset) -> dict[str, np.ndarray]:
    """The pixels of the whole region, then of each zone."""
    masks = {"region": region.inside.values}
    for index, name in enumerate(region.zone_name.values if "zone_name" in region.coords else []):
        masks[str(name)] = masks["region"] & (region.zone.values == index)
    return masks


def area_weights_km2(region: xr.Dataset) -> xr.DataArray:
    """Each pixel's part in each area, on (area, lat, lon)."""
    masks = area_masks(region)
    weights = np.stack(list(masks.values())) * region.area_km2.values
    return xr.DataArray(weights, {"area": list(masks)}, ("area", "lat", "lon"))


def area_totals(field: np.ndarray, weights_km2: xr.DataArray) -> np.ndarray:
    """From (..., lat, lon) to (..., area). A mask gives the km² that it covers."""
    return np.tensordot(np.nan_to_num(field), weights_km2.values, axes=([-2, -1], [1, 2]))


def area_means(field: np.ndarray, weights_km2: xr.DataArray) -> np.ndarray:
    """The same, over the pixels that have a value."""
    return ratio(area_totals(field, weights_km2), area_totals(np.isfinite(field), weights_km2))
