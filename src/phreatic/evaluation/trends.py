"""Trend maps and tables of storage and of reconstructed levels."""

import logging
from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import month_numbers
from phreatic.evaluation.areas import area_means, area_totals
from phreatic.evaluation.significance import discoveries
from phreatic.evaluation.slopes import MIN_MONTHS, fit_slopes, least_squares_slopes
from phreatic.evaluation.volumes import FOOTPRINT_KM2, KM_PER_MM

QUANTITIES = {"tws": "total water storage", "gws": "groundwater storage", "level": "groundwater level"}
VARIABLES = {
    "trend": ("least-squares trend", "mm/month"),
    "sen_slope": ("seasonal Sen's slope", "mm/month"),
    "trend_lower": ("lower end of the 90% interval of the trend", "mm/month"),
    "trend_upper": ("upper end of the 90% interval of the trend", "mm/month"),
    "p_value": ("p-value, allowing for persistence, of the trend", "1"),
    "significant": ("significance, at a false discovery rate of 5%, of the trend", "1"),
}
MM_PER_M = 1000

log = logging.getLogger(__name__)


def storage_trends(storage: xr.Dataset, weights_km2: xr.DataArray) -> tuple[xr.Dataset, pd.DataFrame]:
    """Maps, and a row per area and quantity, each over the quantity's whole record."""
    maps, tables = xr.Dataset(), []
    # A gap in the land model leaves `tws` observed.
    for name, filled in (("tws", storage.tws_filled), ("gws", storage.filled)):
        maps.update(_trend_maps(name, storage[name].where(~filled)))
        tables.append(_trend_table(name, storage[name], filled, weights_km2))
    table = pd.concat(tables, ignore_index=True)
    km3 = table.area_km2 * KM_PER_MM * table.pop("span_months")
    return maps, table.assign(
        change_km3=table.trend_mm_per_month * km3,
        change_lower_km3=table.lower_mm_per_month * km3,
        change_upper_km3=table.upper_mm_per_month * km3,
    )


def level_trends(
    levels: xr.Dataset, filled: xr.DataArray, weights_km2: xr.DataArray
) -> tuple[xr.Dataset, pd.DataFrame]:
    """The same for a reconstruction, whose months are no evidence where its inputs were `filled`."""
    level_mm, model_sd = levels.level_anomaly * MM_PER_M, levels.trend_model_sd.values.ravel()
    filled = filled.reindex(time=levels.time, fill_value=False)
    table = _trend_table("level", level_mm, filled, weights_km2, _area_model_sd(levels, weights_km2))
    return _trend_maps("level", level_mm.where(~filled), model_sd), table.drop(columns="span_months")


def _area_model_sd(levels: xr.Dataset, weights_km2: xr.DataArray) -> np.ndarray:
    """The error that all pixels share stays whole. The rest cancels over the region, less so in a zone."""
    whole, shared = (
        area_means(levels[f"trend_{part}_sd"].values, weights_km2) for part in ("model", "shared")
    )
    area_km2 = area_totals(levels.trend_model_sd.notnull().values, weights_km2)
    left = (1 - area_km2 / area_km2[0]) / np.maximum(area_km2 / FOOTPRINT_KM2, 1)
    return np.sqrt(shared**2 + left * (whole**2 - shared**2))


def model_trend(level_m: xr.DataArray, filled: xr.DataArray) -> xr.DataArray:
    """One model's least-squares trend alone."""
    level_m = level_m.where(~filled.reindex(time=level_m.time, fill_value=False))
    slopes = least_squares_slopes(level_m.values.reshape(len(level_m), -1), month_numbers(level_m.time))
    return _as_map(slopes * MM_PER_M, level_m, "level", "trend")


def model_trends(
    levels_m: Iterable[xr.DataArray], choices: dict[str, list[str]], filled: xr.DataArray
) -> xr.DataArray:
    """Maps with a dimension for each of `choices`, from the levels of every combination in their order."""
    runs = pd.MultiIndex.from_product(list(choices.values()), names=list(choices))
    trends = xr.concat([model_trend(level_m, filled) for level_m in levels_m], "run")
    trends = trends.assign_coords(xr.Coordinates.from_pandas_multiindex(runs, "run"))
    return trends.unstack().sel(choices).transpose(*choices, ...)


def _trend_maps(quantity: str, field_mm: xr.DataArray, model_sd: np.ndarray | float = 0) -> xr.Dataset:
    slopes = fit_slopes(field_mm.values.reshape(len(field_mm), -1), month_numbers(field_mm.time), model_sd)
    if np.isnan(slopes.trend).all():
        log.warning("%s has under %d observed months: too few for a trend", QUANTITIES[quantity], MIN_MONTHS)
    maps = slopes._asdict() | {"significant": discoveries(slopes.p_value)}
    return xr.Dataset({f"{quantity}_{name}": _as_map(maps[name], field_mm, quantity, name) for name in maps})


def _trend_table(
    quantity: str,
    field_mm: xr.DataArray,
    filled: xr.DataArray,
    weights_km2: xr.DataArray,
    model_sd: np.ndarray | float = 0,
) -> pd.DataFrame:
    present = field_mm.notnull().any("time").values
    series_mm = area_means(field_mm.values, weights_km2)
    # A month counts for an area when most of it was observed.
    series_mm[area_means(np.where(present, filled, np.nan), weights_km2) > 0.5] = np.nan
    month, known = month_numbers(field_mm.time), np.isfinite(series_mm)
    slopes = fit_slopes(series_mm, month, model_sd)
    first, last = known.argmax(axis=0), len(known) - 1 - known[::-1].argmax(axis=0)
    labels = field_mm.indexes["time"].strftime("%Y-%m")
    return pd.DataFrame(
        {
            "area": weights_km2.area.values,
            "quantity": quantity,
            "first_month": labels[first].where(known.any(axis=0)),
            "last_month": labels[last].where(known.any(axis=0)),
            "months_used": known.sum(axis=0),
            "area_km2": area_totals(present, weights_km2),
            "trend_mm_per_month": slopes.trend,
            "lower_mm_per_month": slopes.trend_lower,
            "upper_mm_per_month": slopes.trend_upper,
            "sen_slope_mm_per_month": slopes.sen_slope,
            "p_value": slopes.p_value,
            "span_months": month[last] - month[first],
        }
    )


def _as_map(values: np.ndarray, field: xr.DataArray, quantity: str, variable: str) -> xr.DataArray:
    description, units = VARIABLES[variable]
    return xr.DataArray(
        values.reshape(field.shape[1:]),
        {"lat": field.lat, "lon": field.lon},
        ("lat", "lon"),
        attrs={"long_name": f"{description} of {QUANTITIES[quantity]}", "units": units},
    )
