"""Trends from the readings alone: of each well, and of the region and its zones."""

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from phreatic.arrays import month_numbers
from phreatic.evaluation.areas import area_weights_km2
from phreatic.evaluation.intervals import LEVEL
from phreatic.evaluation.slopes import MIN_MONTHS, Line, Slopes, fit_lines
from phreatic.evaluation.trends import MM_PER_M, trend_table, with_changes
from phreatic.interpolation.distance import nearest
from phreatic.interpolation.pixels import centres
from phreatic.sources.region import WHOLE, Region
from phreatic.wells.aquifers import aquifer_of

# A well spans a period if it was read within this share of the period from each end.
END_SHARE = 0.2
# A period needs this many such wells, and this share of those read in the network's fullest year.
MIN_WELLS, NETWORK_SHARE = 3, 0.1
WELLS_AT_ONCE = 2000


def well_trends(level_m: xr.DataArray) -> pd.DataFrame:
    """Each well's trend over its whole record of monthly means (time, well); none for under two years."""
    month, values = month_numbers(level_m.time), level_m.values
    first, last = _ends(np.isfinite(values), month)
    line = _lines(values, month)
    per_year = np.where(last - first + 1 >= MIN_MONTHS, 12, np.nan)
    readings = np.isfinite(values).sum(axis=0)
    return pd.DataFrame(
        {
            "well_id": level_m.well.values,
            "trend_m_per_year": per_year * line.slope,
            "lower_m_per_year": per_year * (line.slope - line.margin),
            "upper_m_per_year": per_year * (line.slope + line.margin),
            "first_month": np.where(readings, first.astype("M8[M]").astype(str), ""),
            "last_month": np.where(readings, last.astype("M8[M]").astype(str), ""),
            "readings": readings,
        }
    )


def area_trends(
    level_m: xr.DataArray,
    region: Region | None = None,
    months: ArrayLike | None = None,
    max_distance_km: float | None = None,
) -> pd.DataFrame:
    """The `measured_level` rows of `trends.csv`, from the first of `months` to the last as far as wells span
    them.

    Each well stands for the part of the area that is nearest to it, in its own valley and within
    `max_distance_km`. Without a region, wells weigh alike. The interval holds the doubt about each well's
    line, and about how well these wells stand for the ground between them.

    Where the wells tap several aquifers, each has its own rows, for areas such as `region (shallow)`.
    """
    inside = np.ones(level_m.sizes["well"], bool)
    if region is not None:
        inside = region.reaches(np.column_stack([level_m.lon, level_m.lat]))
    names = level_m["aquifer"].values if "aquifer" in level_m.coords else np.full(len(inside), "")
    aquifer = aquifer_of(names[inside])
    if len(set(aquifer)) <= 1:
        return _aquifer_trends(level_m, region, months, max_distance_km)
    tables = []
    for name in pd.unique(aquifer):
        own = level_m.isel(well=np.flatnonzero(inside)[aquifer == name])
        table = _aquifer_trends(own, region, months, max_distance_km)
        tables.append(table.assign(area=table["area"] + f" ({name})", aquifer=name))
    return pd.concat(tables, ignore_index=True)


def _aquifer_trends(
    level_m: xr.DataArray, region: Region | None, months: ArrayLike | None, max_distance_km: float | None
) -> pd.DataFrame:
    points = np.column_stack([level_m.lon, level_m.lat])
    members = {WHOLE: np.ones(len(points), bool) if region is None else region.reaches(points)}
    members |= {} if region is None else region.in_zones(points)
    month, values = month_numbers(level_m.time), np.where(members[WHOLE], level_m.values, np.nan)
    weights_km2 = None if region is None else area_weights_km2(region)
    period = None if months is None else (month_numbers(months).min(), month_numbers(months).max())
    rows: list[pd.DataFrame] = []
    scatter = np.nan
    for name, wells in members.items():
        within, spanning = _spanned(np.isfinite(values) & wells, month, period, 1 if rows else MIN_WELLS)
        used = np.where(within[:, None], values[:, spanning], np.nan)
        line, share, area_km2 = _lines(used, month), np.ones(spanning.sum()), np.nan
        if region is not None and weights_km2 is not None:
            share = _nearest_km2(region, weights_km2.sel(area=name).values, points[spanning], max_distance_km)
            area_km2 = share.sum()
        slopes, own_scatter = _mean_slope(line, share, scatter)
        scatter = scatter if rows else own_scatter
        known = np.isfinite(used).sum(axis=1, keepdims=True) > 0
        row = trend_table("measured_level", slopes, known, month, pd.Series({name: area_km2}))
        rows.append(row.assign(wells=spanning.sum()))
    return with_changes(pd.concat(rows, ignore_index=True), "m", 1 / MM_PER_M)


def _ends(read: np.ndarray, month: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return month[read.argmax(axis=0)], month[::-1][read[::-1].argmax(axis=0)]


def _lines(values: np.ndarray, month: np.ndarray) -> Line:
    parts = np.array_split(values, values.shape[1] // WELLS_AT_ONCE + 1, axis=1)
    return Line(*map(np.concatenate, zip(*(fit_lines(part, month) for part in parts), strict=True)))


def _spanned(
    read: np.ndarray, month: np.ndarray, period: tuple[int, int] | None, least: int
) -> tuple[np.ndarray, np.ndarray]:
    """The months of the longest part of `period` that enough wells span, and those wells."""
    read = read & ((period[0] <= month) & (month <= period[1]))[:, None] if period else read
    wells = np.flatnonzero(read.sum(axis=0) >= 3)
    spanning = np.zeros(read.shape[1], bool)
    if not len(wells):
        return np.zeros(len(month), bool), spanning
    years = np.flatnonzero(np.diff(month // 12, prepend=-(10**6)))
    fullest = np.logical_or.reduceat(read[:, wells], years).sum(axis=1).max()
    enough = max(min(least, len(wells)), NETWORK_SHARE * fullest)
    so_far = np.pad(read[:, wells].cumsum(axis=0, dtype="int16"), ((1, 0), (0, 0)))
    start, stop = np.flatnonzero(read[:, wells].any(axis=1))[[0, -1]] + [0, 1]
    step = 12 * (1 + (stop - start) // 400)
    for length in range(stop - start, MIN_MONTHS - 1, -step):
        end, best = round(END_SHARE * length), None
        for first in range(start, stop - length + 1, step):
            last = first + length
            spans = (so_far[first + end] > so_far[first]) & (so_far[last] > so_far[last - end])
            spans &= so_far[last] - so_far[first] >= 3
            if spans.sum() >= max(enough, spanning.sum()):
                spanning[wells], best = spans, (month[first] <= month) & (month <= month[last - 1])
        if best is not None:
            return best, spanning
    return np.zeros(len(month), bool), spanning


def _nearest_km2(
    region: Region, area_km2: np.ndarray, points: np.ndarray, max_distance_km: float | None
) -> np.ndarray:
    """The area that each well stands for. The wells of one pixel share theirs equally."""
    (row, column), share_km2 = region.pixels_of(points), np.zeros(len(points))
    valley = region.valley.values[row, column]
    for number in np.unique(valley):
        mask, wells = (region.valley == number) & (area_km2 > 0), np.flatnonzero(valley == number)
        held = np.column_stack([region.lon.values[column[wells]], region.lat.values[row[wells]]])
        held, pixel, count = np.unique(held, axis=0, return_inverse=True, return_counts=True)
        distance_km, index = nearest(centres(mask), held, 1)
        near_km2 = area_km2[mask.values] * (distance_km[:, 0] <= (max_distance_km or np.inf))
        share_km2[wells] = (np.bincount(index[:, 0], near_km2, len(held)) / count)[pixel]
    return share_km2


def _mean_slope(line: Line, share: np.ndarray, regional_scatter: float) -> tuple[Slopes, float]:
    """The wells' weighted mean [mm/month], and their scatter.

    A few wells also draw on the region's scatter.
    """
    blank, known = np.full(1, np.nan), np.isfinite(line.slope) & (share > 0)
    if not known.any():
        return Slopes(*[blank] * 5), np.nan
    slope, error, share = line.slope[known], line.error[known], share[known] / share[known].sum()
    mean, wells = share @ slope, 1 / (share @ share)
    borrowed = MIN_WELLS * np.isfinite(regional_scatter)
    squares = wells * share @ (slope - mean) ** 2 + borrowed * np.nan_to_num(regional_scatter) ** 2
    freedom = wells - 1 + borrowed
    scatter = np.sqrt(squares / freedom) if freedom > 0 else 0.0
    # Wells share their weather, so about half of the doubt about each line does not average out.
    variance = scatter**2 / wells + (share @ error) ** 2 * (1 / 4 + 3 / 4 / wells)
    margin = np.sqrt(variance) * stdtrit(max(freedom, 2), (1 + LEVEL) / 2)
    trend, lower, upper = MM_PER_M * np.array([[mean], [mean - margin], [mean + margin]])
    return Slopes(trend, blank, lower, upper, blank), float(scatter)
