"""From the region's polygons to its grid."""

import logging

import geopandas as gpd
import numpy as np
import pyproj
import shapely

from phreatic.errors import InputError
from phreatic.sources.region import Region

log = logging.getLogger(__name__)

HALO_PIXELS = 2
MAX_PIXELS = 60_000
# By default the pixels are the largest of these that the region fills this many of.
RESOLUTIONS, ENOUGH_PIXELS = (0.25, 0.1, 0.05, 0.025, 0.01), 40
# Parts of an outline that lie within about a kilometre of each other are one valley.
VALLEY_GAP_DEG = 0.01
LEAST_SHARE = 1e-9  # of a pixel: any less is rounding along its edge


def region_grid(shapes: gpd.GeoDataFrame, resolution: float | None = None) -> Region:
    """Pixels `resolution` degrees wide, for what `read_shapes` gives. Areas are the polygons' own."""
    outline, *zones = shapes.geometry
    resolution = resolution or _suitable_resolution(outline)
    _refuse_oversize(outline.bounds, resolution)
    west, south, east, north = outline.bounds
    lon, lat = _axis(west, east, resolution), _axis(south, north, resolution)
    lat = lat[np.abs(lat) < 90]
    x, y = np.meshgrid(lon, lat)
    pixels = shapely.box(x - resolution / 2, y - resolution / 2, x + resolution / 2, y + resolution / 2)
    area_km2 = _covered_km2(outline, pixels)
    log.info(
        "The region has %d pixels of %g° and %.0f km2.", (area_km2 > 0).sum(), resolution, area_km2.sum()
    )

    zone_km2 = {}
    for name, polygon in zip(shapes["name"][1:], zones, strict=True):
        if (covered_km2 := _covered_km2(polygon & outline, pixels)).any():
            zone_km2[name] = covered_km2, shapely.to_wkt(polygon.simplify(resolution / 500), 5)
        else:
            log.warning("Zone %s lies outside the region and is left out.", name)
    if zones and not zone_km2:
        raise InputError("No zone overlaps the region. Check region.zones and its coordinate system.")
    covers_km2 = np.stack([np.zeros_like(area_km2), *(km2 for km2, _ in zone_km2.values())])

    dims = ("lat", "lon")
    variables: dict[str, tuple] = {
        "inside": (dims, area_km2 > 0, {"units": "1", "long_name": "some of the pixel lies in the region"}),
        "area_km2": (dims, area_km2, {"units": "km2", "long_name": "area of the pixel within the region"}),
        "zone": (
            dims,
            covers_km2.argmax(axis=0) - 1,
            {"units": "1", "long_name": "index into zone_name, or -1"},
        ),
        "valley": (dims, valleys(outline, x, y), {"units": "1", "long_name": "nearest part of the outline"}),
    }
    coords: dict[str, object] = {
        "lat": ("lat", lat, {"units": "degrees_north", "long_name": "latitude"}),
        "lon": ("lon", lon, {"units": "degrees_east", "long_name": "longitude"}),
    }
    if zone_km2:
        coords["zone_name"] = list(zone_km2)
        about = {"units": "km2", "long_name": "area of the pixel within the zone"}
        variables["zone_area_km2"] = ("zone_name", *dims), covers_km2[1:], about
        variables["zone_wkt"] = "zone_name", [text for _, text in zone_km2.values()], {"long_name": "outline"}
    return Region(variables, coords, {"resolution": resolution})


def _suitable_resolution(outline: shapely.Geometry) -> float:
    allowed = [step for step in RESOLUTIONS if outline.envelope.area <= MAX_PIXELS * step**2] or RESOLUTIONS[
        :1
    ]
    return next((step for step in allowed if outline.area >= ENOUGH_PIXELS * step**2), allowed[-1])


def _covered_km2(polygon: shapely.Geometry, pixels: np.ndarray) -> np.ndarray:
    """The area on the WGS 84 ellipsoid that `polygon` covers in each of the boxes `pixels` (lat, lon)."""
    equal_area = pyproj.Proj("+proj=cea +datum=WGS84 +units=km")
    km_per_degree = equal_area(1, 0)[0]
    covered_km2 = np.zeros(pixels.shape)
    for row, boxes in enumerate(pixels):
        # Cutting out the row first leaves each pixel only a few of a detailed outline's corners.
        strip = polygon & shapely.box(*shapely.total_bounds(boxes))
        if strip.area:
            parts = shapely.transform(
                shapely.intersection(boxes, shapely.multipolygons(_polygons(strip))),
                lambda xy: np.column_stack([xy[:, 0] * km_per_degree, equal_area(0 * xy[:, 0], xy[:, 1])[1]]),
            )
            covered_km2[row] = shapely.area(parts)
    return np.where(covered_km2 > LEAST_SHARE * covered_km2.max(), covered_km2, 0)


def _polygons(shape: shapely.Geometry) -> np.ndarray:
    parts = shapely.get_parts(shapely.get_parts(shape))
    return parts[shapely.area(parts) > 0]


def valleys(outline: shapely.Geometry, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The number of the separate part of the `outline` that is nearest to each point."""
    if len(parts := _polygons(outline)) > 1:
        joined = outline.simplify(VALLEY_GAP_DEG / 5).buffer(VALLEY_GAP_DEG / 2, quad_segs=2)
        parts = _polygons(joined.simplify(VALLEY_GAP_DEG / 5))
    if len(parts) == 1:
        return np.zeros(x.shape, "int32")
    return shapely.STRtree(parts).nearest(shapely.points(x, y).ravel()).reshape(x.shape).astype("int32")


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
