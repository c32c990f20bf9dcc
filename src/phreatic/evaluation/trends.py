"""Trend maps and tables of storage and of levels."""

import logging

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import month_numbers
from phreatic.evaluation.areas import area_means, area_totals
from phreatic.evaluation.significance import discoveries
from phreatic.evaluation.slopes import MIN_MONTHS, Slopes, fit_slopes
from phreatic.evaluation.volumes import km3_per_mm
from phreatic.files.fields import Fields
from phreatic.storage.variables import Storage

QUANTITIES = {"tws": "total water storage", "gws": "groundwater storage", "level": "groundwater level"}
VARIABLES = {
    "trend": ("least-squares trend", "mm/month"),
    "sen_slope": ("seasonal Sen's slope", "mm/month"),
    "trend_lower": ("lower end of the 90% interval of the trend", "mm/month"),
    "trend_upper": ("upper end of the 90% interval of the trend", "mm/month"),
    "p_value": ("p-value, against natural wandering, of the trend", "1"),
    "significant": ("significance, at a false discovery rate of 5%, of the trend", "1"),
}
MM_PER_M = 1000

log = logging.getLogger(__name__)


class TrendMaps(Fields):
    """For each of some `QUANTITIES`, each of the `VARIABLES` on (lat, lon), named as in `gws_trend_lower`."""

    __slots__ = ()


def storage_trends(storage: Storage, weights_km2: xr.DataArray) -> tuple[TrendMaps, pd.DataFrame]:
    """Maps, and a row per area and quantity, each over the months in which the quantity was observed."""
    maps, tables, month = TrendMaps(), [], month_numbers(storage.time)
    # A gap in the land model leaves `tws` observed.
    for name, filled in (("tws", storage.tws_filled), ("gws", storage.filled)):
        slopes = fit_slopes(storage[name].where(~filled).values.reshape(len(month), -1), month)
        if np.isnan(slopes.trend).all():
            log.warning("%s has under %d observed months: too few for a trend", QUANTITIES[name], MIN_MONTHS)
        maps.update(trend_maps(name, slopes, filled.isel(time=0)))
        present = storage[name].notnull().any("time").values
        series_mm = area_means(storage[name].values, weights_km2)
        # A month counts for an area when most of it was observed.
        series_mm[area_means(np.where(present, filled, np.nan), weights_km2) > 0.5] = np.nan
        area_km2 = pd.Series(area_totals(present, weights_km2), weights_km2.area.values)
        table = trend_table(name, fit_slopes(series_mm, month), np.isfinite(series_mm), month, area_km2)
        tables.append(with_changes(table, "km3", km3_per_mm(area_km2.to_numpy())))
    return maps, pd.concat(tables, ignore_index=True)


def trend_maps(quantity: str, slopes: Slopes, grid: xr.DataArray) -> TrendMaps:
    """From the slopes [mm/month] of every pixel of a `grid` (lat, lon)."""
    maps = slopes._asdict() | {"significant": discoveries(slopes.p_value)}
    return TrendMaps({f"{quantity}_{name}": as_map(maps[name], grid, quantity, name) for name in maps})


def as_map(values: np.ndarray, grid: xr.DataArray, quantity: str, variable: str) -> xr.DataArray:
    description, units = VARIABLES[variable]
    about = {"long_name": f"{description} of {QUANTITIES[quantity]}", "units": units}
    coords = {"lat": grid.lat.variable, "lon": grid.lon.variable}
    return xr.DataArray(values.reshape(grid.shape), coords, ("lat", "lon"), attrs=about)


def trend_table(
    quantity: str, slopes: Slopes, known: np.ndarray, month: np.ndarray, area_km2: pd.Series
) -> pd.DataFrame:
    """Rows of `trends.csv`, from each area's slopes [mm/month] over its `known` (month, area) months."""
    first, last = known.argmax(axis=0), len(known) - 1 - known[::-1].argmax(axis=0)
    labels = pd.Index(month.astype("M8[M]").astype(str))
    return pd.DataFrame(
        {
            "area": area_km2.index,
            "quantity": quantity,
            "first_month": labels[first].where(known.any(axis=0)),
            "last_month": labels[last].where(known.any(axis=0)),
            "months_used": known.sum(axis=0),
            "area_km2": area_km2.to_numpy(),
            "trend_mm_per_month": slopes.trend,
            "lower_mm_per_month": slopes.trend_lower,
            "upper_mm_per_month": slopes.trend_upper,
            "sen_slope_mm_per_month": slopes.sen_slope,
            "p_value": slopes.p_value,
        }
    )


def with_changes(table: pd.DataFrame, unit: str, per_mm: np.ndarray | float) -> pd.DataFrame:
    """Add the change that each trend and its bounds come to over their period."""
    first, last = (pd.to_datetime(table[end]) for end in ("first_month", "last_month"))
    size = per_mm * (12 * (last.dt.year - first.dt.year) + last.dt.month - first.dt.month)
    columns = {"change": "trend", "change_lower": "lower", "change_upper": "upper"}
    return table.assign(
        **{f"{new}_{unit}": table[f"{old}_mm_per_month"] * size for new, old in columns.items()}
    )


def disagreement(table: pd.DataFrame) -> str:
    """A sentence if the region's levels and GRACE's groundwater clearly moved opposite ways; else nothing."""
    rows = table[table["area"] == table["area"].iloc[0]].set_index("quantity")
    clear = rows[rows["lower_mm_per_month"] * rows["upper_mm_per_month"] > 0]
    wells = next((name for name in ("measured_level", "level") if name in clear.index), None)
    for storage in ("gws", "tws"):
        if wells and storage in clear.index:
            level, grace = clear.loc[wells], clear.loc[storage]
            if level["trend_mm_per_month"] * grace["trend_mm_per_month"] > 0:
                return ""
            fell = level["trend_mm_per_month"] < 0
            return (
                f"The wells and GRACE disagree: levels {'fell' if fell else 'rose'} from "
                f"{level['first_month']} to "
                f"{level['last_month']}, while GRACE's {QUANTITIES[storage]} {'rose' if fell else 'fell'} "
                "from "
                f"{grace['first_month']} to {grace['last_month']}. "
                "GRACE also sees ice, reservoirs, deep aquifers, "
                "earthquakes and the land around, so trust the wells for the aquifer that they tap."
            )
    return ""
