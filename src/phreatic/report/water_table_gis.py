"""The water table for a GIS: GeoTIFFs with a band for each month, and contours."""

import re
from collections.abc import Iterator
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import shapely
import xarray as xr
from contourpy import contour_generator
from matplotlib.ticker import MaxNLocator

from phreatic.report.gis import write_geotiff, write_layer
from phreatic.water_table.head_maps import HeadMaps, RiseMaps

CONTOURS = 20
MIN_VERTICES = 6  # a shorter line rings a single cell


def by_aquifer(maps: xr.Dataset) -> Iterator[tuple[str, xr.Dataset]]:
    """Each aquifer's name, which is empty where the study has one, and its part of any variables."""
    if "aquifer" not in maps.dims:
        yield "", maps
    for name in maps["aquifer"].values if "aquifer" in maps.dims else ():
        yield str(name), maps.sel(aquifer=name, drop=True)


def write_geotiffs(maps: HeadMaps, changes: RiseMaps, folder: str, synthetic: bool) -> None:
    """A file for each variable, with a band for each month or period. Several aquifers get a folder each."""
    periods = [
        f"{first} to {last}"
        for first, last in zip(changes["first"].values, changes["last"].values, strict=True)
    ]
    for dataset, axis, bands in (
        (maps, "time", maps.indexes["time"].strftime("%Y-%m")),
        (changes, "period", periods),
    ):
        for number, (aquifer, own) in enumerate(by_aquifer(dataset), 1):
            place = Path(folder, aquifer and f"{number}_{re.sub(r'[^0-9A-Za-z]+', '_', aquifer)[:60]}")
            place.mkdir(parents=True, exist_ok=True)
            for name, field in own.items():
                if axis in field.dims:
                    field = field.compute().reset_coords(drop=True)
                    layers = {band: field.isel({axis: row}, drop=True) for row, band in enumerate(bands)}
                    write_geotiff(xr.Dataset(layers), str(place / f"{name}.tif"), synthetic)


def contour_levels(values_m: np.ndarray) -> np.ndarray:
    """Round levels at one interval, which suits the bulk of the values and runs on through all of them."""
    values_m = values_m[np.isfinite(values_m)]
    if not values_m.size or np.ptp(values_m) < 0.01:
        return np.empty(0)
    low_m, high_m = np.percentile(values_m, [2, 98])
    span_m = max(high_m - low_m, np.ptp(values_m) / 5)
    step_m = np.diff(MaxNLocator(CONTOURS, steps=[1, 2, 5, 10]).tick_values(0, span_m))[0]
    return (np.arange(np.ceil(values_m.min() / step_m), values_m.max() / step_m) * step_m).round(6)


def write_contours(maps: HeadMaps, path: str, synthetic: bool) -> None:
    """A layer of lines with `aquifer`, `month` and `head_m` or, where only depths are mapped, `depth_m`."""
    name, lon, lat = "head" if "head" in maps else "depth", maps["lon"].values, maps["lat"].values
    rows = []
    for aquifer, own in by_aquifer(maps):
        levels_m = contour_levels(own[name][:: max(own.sizes["time"] // 5, 1)].values)
        for month, field in zip(own.indexes["time"].strftime("%Y-%m"), own[name], strict=True):
            contours = contour_generator(lon, lat, np.ma.masked_invalid(field.values), line_type="Separate")
            for level_m, lines in zip(levels_m, contours.multi_lines(levels_m), strict=True):
                rows += [
                    (aquifer, month, level_m, shapely.linestrings(line))
                    for line in lines
                    if len(line) >= MIN_VERTICES
                ]
    table = pd.DataFrame(rows, columns=["aquifer", "month", f"{name}_m", "geometry"])
    write_layer(geopandas.GeoDataFrame(table, crs=4326), path, "contours", synthetic)
