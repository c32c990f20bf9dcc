"""A whole synthetic study with a known water table. It tests code and proves no skill."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
import xarray as xr

from phreatic.demo import landscape as land
from phreatic.demo.climate import daily_weather, water_balance
from phreatic.demo.piezometers import place_wells, plant_faults, read_depths
from phreatic.demo.products import as_csr_mascons, as_gldas_noah
from phreatic.files.netcdf import SYNTHETIC_NOTICE, write_netcdf
from phreatic.files.tables import write_table
from phreatic.units import YEAR_DAYS

SPIN_UP_START, START, END = "2000-01-01", "2002-01-01", "2023-12-31"
PUMPING_GROWTH = 10
"""In thousands of m³ a day, each year. The water table falls in step with it."""
MARGIN_DEG = 3
"""The products reach this far beyond the basin, so that smoothing them meets no edge."""


@dataclass(frozen=True)
class Basin:
    outline: shapely.Polygon
    zones: dict[str, shapely.Geometry]
    grace: xr.Dataset
    gldas: xr.Dataset
    wells: pd.DataFrame
    levels: pd.DataFrame
    """Depths to water [m], faults included."""
    faults: pd.DataFrame
    weather: pd.DataFrame
    truth: xr.Dataset


def synthetic_basin(
    seed: int = 0,
    depletion_m_per_year: float = 0.15,
    extent_deg: tuple[float, float] = (2.75, 1.75),
    wells: int = 40,
    years: float = 5,
) -> Basin:
    """One water balance gives the weather, the land model, GRACE and the wells, so all agree.

    `extent_deg` is the basin's width and height: (43, 28) holds about 15,000 pixels.
    The wells are read weekly over the `years` that end in October 2023.
    """
    weather_rng, grace_rng, well_rng = np.random.default_rng(seed).spawn(3)
    landscape = land.Landscape(*extent_deg)
    weather = daily_weather(pd.date_range(SPIN_UP_START, END), land.STATION_X.size, weather_rng)
    daily = water_balance(weather).sel(time=slice(START, END))

    grid, monthly = landscape.grid(MARGIN_DEG), daily.resample(time="MS").mean()
    level_m = land.water_table_m(monthly, grid, depletion_m_per_year)
    groundwater_mm = level_m * land.specific_yield(grid) * 1000
    above_mm = land.between_stations(monthly["soil"] + monthly["snow"] + monthly["canopy"], grid)

    sites = place_wells(landscape, wells, well_rng)
    wednesdays = daily.sel(time=daily["time"].dt.dayofweek == 2)
    depths = read_depths(land.water_table_m(wednesdays, sites, depletion_m_per_year), years, well_rng)
    triggers_m = (depths.max() + 0.1).round(1)
    depths, faults = plant_faults(depths)

    outline = shapely.Polygon(landscape.outline().round(4))
    return Basin(
        outline=outline,
        zones=_zones(outline),
        grace=as_csr_mascons(groundwater_mm + above_mm, grace_rng),
        gldas=as_gldas_noah(monthly, grid),
        wells=sites[["lon", "lat", "elevation"]]
        .to_dataframe()
        .assign(trigger_depth_m=triggers_m)
        .reset_index(),
        levels=depths.T.stack().dropna().rename("level").reset_index(),
        faults=faults,
        weather=weather.isel(station=land.CENTRAL_STATION)
        .to_dataframe()
        .loc[START:]
        .assign(pumping=lambda days: PUMPING_GROWTH * np.arange(len(days)) / YEAR_DAYS)
        .round(1)
        .reset_index(names="date"),
        truth=_truth(level_m, groundwater_mm, land.planted_trend_m_per_year(grid, depletion_m_per_year)),
    )


def _zones(outline: shapely.Polygon) -> dict[str, shapely.Geometry]:
    west, south, east, north = outline.bounds
    edges = np.linspace(west, east, len(land.ZONES) + 1)
    return dict(zip(land.ZONES, outline & shapely.box(edges[:-1], south, edges[1:], north), strict=True))


def _truth(level_m: xr.DataArray, groundwater_mm: xr.DataArray, trend_m_per_year: xr.DataArray) -> xr.Dataset:
    fields = {
        "level": (level_m, "m", "true water table above an arbitrary datum"),
        "gws": (groundwater_mm, "mm", "true groundwater storage above an arbitrary datum"),
        "planted_trend": (
            trend_m_per_year * 1000 / 12,
            "mm/month",
            "trend of the water table due to pumping",
        ),
    }
    return xr.Dataset(
        {
            name: x.astype("float32").assign_attrs(units=units, long_name=text)
            for name, (x, units, text) in fields.items()
        }
    ).transpose("time", "lat", "lon")


def write_basin(basin: Basin, folder: str | Path) -> None:
    """Write each part to `folder` under its own name, as a provider or an agency would hand it out."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, shapes in (("outline", {"Synthetic basin": basin.outline}), ("zones", basin.zones)):
        features = [
            {
                "type": "Feature",
                "properties": {"name": label, "data": "synthetic"},
                "geometry": shape.__geo_interface__,
            }
            for label, shape in shapes.items()
        ]
        (folder / f"{name}.geojson").write_text(
            json.dumps({"type": "FeatureCollection", "features": features})
        )
    for name in ("grace", "gldas"):
        product = getattr(basin, name).assign_attrs(comment=SYNTHETIC_NOTICE)
        product.to_netcdf(folder / f"{name}.nc", engine="h5netcdf")
    for name in ("wells", "levels", "faults", "weather"):
        write_table(getattr(basin, name), folder / f"{name}.csv", synthetic=True)
    write_netcdf(basin.truth, folder / "truth.nc", synthetic=True)
