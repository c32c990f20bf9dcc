"""Maps as GeoTIFFs and wells as a GeoPackage."""

import geopandas
import pandas as pd
import rioxarray  # noqa: F401  (adds the `rio` accessor)
import xarray as xr

from phreatic.evaluation.trends import TrendMaps
from phreatic.files.netcdf import FORMAT_VERSION, SYNTHETIC_NOTICE

TREND_BANDS = ("trend", "trend_lower", "trend_upper", "p_value", "significant")


def _tags(synthetic: bool) -> dict[str, str]:
    return {"format_version": str(FORMAT_VERSION)} | ({"comment": SYNTHETIC_NOTICE} if synthetic else {})


def trend_bands(trends: TrendMaps, quantity: str) -> TrendMaps:
    bands = trends[[f"{quantity}_{band}" for band in TREND_BANDS]]
    return bands.where(trends[f"{quantity}_trend"].notnull())


def write_geotiff(bands: xr.Dataset, path: str, synthetic: bool = False) -> None:
    """One band for each (lat, lon) variable, north up, with its name and unit as the description."""
    raster = bands.to_dataarray("band").astype("float32").sortby("lat", ascending=False)
    raster.attrs = {"long_name": tuple(f"{name} ({band.attrs['units']})" for name, band in bands.items())}
    raster = raster.rename(lon="x", lat="y").rio.write_crs(4326).rio.write_nodata(float("nan"))
    raster.rio.to_raster(path, compress="deflate", tags=_tags(synthetic))


def scored_wells(
    sites: pd.DataFrame, reconstruction: pd.DataFrame | None = None, forecast: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Every site, with the scores of each job that was run."""
    wells = sites.set_index("well_id")
    if reconstruction is not None:
        wells = wells.join(reconstruction.set_index("well_id").drop(columns=["lon", "lat"]))
    if forecast is not None and not forecast.empty:
        by_week = forecast.pivot(index="well_id", columns="horizon", values=["skill", "rmse_m", "coverage"])
        wells = wells.join(by_week.set_axis([f"week_{week}_{score}" for score, week in by_week], axis=1))
    return wells.reset_index()


def write_geopackage(wells: pd.DataFrame, path: str, synthetic: bool = False) -> None:
    points = geopandas.points_from_xy(wells["lon"], wells["lat"], crs=4326)
    write_layer(geopandas.GeoDataFrame(wells, geometry=points), path, "wells", synthetic)


def write_layer(layer: geopandas.GeoDataFrame, path: str, name: str, synthetic: bool) -> None:
    layer = layer.assign(data="synthetic") if synthetic else layer
    layer.to_file(path, layer=name, driver="GPKG", metadata=_tags(synthetic))
