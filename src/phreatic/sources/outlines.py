"""A region's outline and zones as valid polygons in degrees, in one piece across 180°."""

import logging
from collections.abc import Mapping, Sequence

import geopandas as gpd
import numpy as np
import pyogrio.errors
import pyproj.exceptions
import shapely

from phreatic.errors import InputError
from phreatic.longitudes import around, contiguous
from phreatic.tables.layout import listed, plain

log = logging.getLogger(__name__)

WGS84 = "EPSG:4326"


def read_shapes(
    outline: str | None = None,
    bounds: tuple[float, float, float, float] | None = None,
    zones: str | None = None,
    zone_column: str | None = None,
    crs: str | None = None,
    where: Mapping[str, Sequence[str]] | None = None,
) -> gpd.GeoDataFrame:
    """The region in the first row, then its zones, with columns `name` and `kind`."""
    if bounds:
        west, south, east, north = bounds
        east += 360 * (east < west)
        parts = np.array([shapely.box(west, south, east, north)])
        centre = (west + east) / 2 - 360 * (west >= 180)
    else:
        parts = _chosen(_read_in_degrees(str(outline), crs), where or {}, str(outline)).geometry.to_numpy()
        lon = contiguous(shapely.get_coordinates(parts)[:, 0])
        centre = (lon.min() + lon.max()) / 2
    names, shapes = ["region"], [_one_polygon(parts, centre, str(outline))]
    if zones:
        features = _read_in_degrees(zones, crs)
        for name, zone in features.groupby(_zone_names(features, zone_column, zones), sort=False):
            names.append("region (zone)" if name == "region" else name)
            shapes.append(_one_polygon(zone.geometry.to_numpy(), centre, f"{zones}, zone {name}"))
    kinds = ["region"] + ["zone"] * (len(names) - 1)
    return gpd.GeoDataFrame({"name": names, "kind": kinds}, geometry=shapes, crs=WGS84)


def _read_in_degrees(path: str, crs: str | None) -> gpd.GeoDataFrame:
    try:
        features = gpd.read_file(path)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise InputError(f"{path} cannot be read as a GIS file: {error}") from error
    if not isinstance(features, gpd.GeoDataFrame) or not (features.count_coordinates() > 0).any():
        raise InputError(f"{path} holds no shapes. Give a file of polygons, or set region.bounds.")
    features = features[features.count_coordinates() > 0]
    try:
        features = features.set_crs(crs or features.crs or WGS84, allow_override=True)
    except pyproj.exceptions.CRSError as error:
        raise InputError(f"region.crs: {crs} is no known system. Write it as EPSG:32633.") from error
    if features.crs.is_projected:
        # An edge that is straight in a projection is curved in degrees.
        features.geometry = features.segmentize(np.ptp(features.total_bounds.reshape(2, 2), 0).max() / 50 + 1)
    features = features.to_crs(WGS84)
    if not (np.abs(features.total_bounds) <= [360, 90, 360, 90]).all():
        raise InputError(
            f"{path}: the coordinates {features.total_bounds.round(1).tolist()} are not longitudes and "
            "latitudes. Name their system in region.crs, or check that x and y are not swapped."
        )
    return features


def _chosen(features: gpd.GeoDataFrame, where: Mapping[str, Sequence[str]], path: str) -> gpd.GeoDataFrame:
    """The features that have one of the values given for each column, in any letter case."""
    columns = {plain(name): name for name in features.columns.drop(features.geometry.name)}
    for column, values in where.items():
        if plain(column) not in columns:
            raise InputError(
                f"region.where: {path} has no column {column}. It has {listed(columns.values(), 20)}."
            )
        found = features[columns[plain(column)]].astype("str").fillna("").str.removesuffix(".0").str.strip()
        for value in values:
            if value.casefold() not in set(found.str.casefold()):
                raise InputError(
                    f"region.where: no polygon in {path} has {value} as its {column}. "
                    f"Choose among {listed(found.unique(), 20)}."
                )
        features = features[found.str.casefold().isin([value.casefold() for value in values])]
    return features


def _one_polygon(parts: np.ndarray, centre: float, place: str) -> shapely.Geometry:
    parts = shapely.transform(parts, lambda xy: np.column_stack([around(xy[:, 0], centre), xy[:, 1]]))
    if not shapely.is_valid(parts).all():
        log.info("%s is not a valid polygon and was repaired.", place)
    parts = shapely.get_parts(shapely.make_valid(parts, method="structure", keep_collapsed=False))
    polygons = parts[shapely.area(parts) > 0]
    # A divide is often digitised as a closed line.
    polygon = shapely.union_all(polygons) if polygons.size else shapely.build_area(shapely.union_all(parts))
    if polygon.is_empty:
        raise InputError(f"{place} encloses no area. Give polygons, not points or open lines.")
    return polygon


def _zone_names(features: gpd.GeoDataFrame, column: str | None, path: str) -> np.ndarray:
    table = features.drop(columns=features.geometry.name).rename(columns=str.lower)
    if column and column.lower() not in table:
        raise InputError(f"{path} has no column {column}. Set region.zone_column to one of {list(table)}.")
    candidates = [column.lower()] if column else ["name", "zone", *table.select_dtypes("str")]
    numbered = np.array([f"zone {number + 1}" for number in range(len(table))])
    for name in candidates:
        if name in table:
            return np.where(table[name].isna(), numbered, table[name].astype("str").str.strip())
    return numbered
