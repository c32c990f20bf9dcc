"""The study's grid: the pixels of the region's box, plus a halo."""

import logging

import geopandas as gpd
import numpy as np
import shapely
import xarray as xr

from phreatic.errors import InputError
from phreatic.sources.regrid import KM_PER_DEGREE

log = logging.getLogger(__name__)

HALO_PIXELS = 2
MAX_PIXELS = 60_000


def region_grid(shapes: gpd.GeoDataFrame, resolution: float) -> xr.Dataset:
    """`inside`, `area_km2` and `zone` of pixels `resolution` degrees wide, for what `read_shapes` gives."""
    outline, *zones = shapes.geometry
    _refuse_oversize(outline.bounds, resolution)
    west, south, east, north = outline.bounds
    lon, lat = _axis(west, east, resolution), _axis(south, north, resolution)
    lat = lat[np.abs(lat) < 90]
    x, y = np.meshgrid(lon, lat)
    area_km2 = (KM_PER_DEGREE * resolution) ** 2 * np.cos(np.radians(y))

    inside = shapely.intersects_xy(outline, x, y)
    if not inside.any():
        log.warning("The region holds no pixel's centre, so the pixel around it stands for it.")
        point = outline.representative_point()
        inside.flat[np.hypot(x - point.x, y - point.y).argmin()] = True
        area_km2[inside] *= outline.area / resolution**2  # volumes are for the region's own area

    zone = np.full(inside.shape, -1, np.int32)
    names: list[str] = []
    for name, polygon in zip(shapes["name"][1:], zones, strict=True):
        members = inside & (zone < 0) & shapely.intersects_xy(polygon, x, y)
        if members.any():
            zone[members] = len(names)
            names.append(name)
        else:
            log.warning("Zone %s has no pixel of its own in the region and is left out.", name)
    if zones and not names:
        raise InputError("No zone holds a pixel of the region. Check region.zones and its coordinate system.")

    log.info("The region has %d pixels and %.0f km2.", inside.sum(), area_km2[inside].sum())
    dims = ("lat", "lon")
    return xr.Dataset(
        {
            "inside": (dims, inside, {"units": "1", "long_name": "pixel centre lies in the region"}),
            "area_km2": (dims, area_km2, {"units": "km2", "long_name": "pixel area"}),
            "zone": (dims, zone, {"units": "1", "long_name": "index into zone_name, or -1"}),
        },
        {
            "lat": ("lat", lat, {"units": "degrees_north", "long_name": "latitude"}),
            "lon": ("lon", lon, {"units": "degrees_east", "long_name": "longitude"}),
            **({"zone_name": names} if names else {}),
        },
        {"resolution": resolution},
    )


def _axis(low: float, high: float, resolution: float) -> np.ndarray:
    first, last = np.round([low / resolution, high / resolution], 6)
    edges = np.arange(np.floor(first) - HALO_PIXELS, np.ceil(last) + HALO_PIXELS)
    return np.round((edges + 0.5) * resolution, 8)


def _refuse_oversize(bounds: tuple[float, float, float, float], resolution: float) -> None:
    # Coarser pixels save nothing, since the products are read at 0.25° before they are averaged.
    step = min(resolution, 0.25)
    width, height = bounds[2] - bounds[0], bounds[3] - bounds[1]
    pixels = width * height / step**2
    if pixels > MAX_PIXELS or width > 180:
        raise InputError(
            f"The region's box is {width:.1f}° by {height:.1f}°, or {pixels:,.0f} pixels of {step}°. "
            f"The limit is {MAX_PIXELS:,} pixels and 180° of longitude. Split the region"
            f"{' or raise region.resolution' if step < 0.25 else ''}; bounds are [west, south, east, north]."
        )
