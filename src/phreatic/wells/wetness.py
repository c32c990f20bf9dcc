"""Whether the levels rise as the land gets wetter, by storage or by rain. If they fall, they are upside down.

Only changes between readings a few months apart are compared. Trends say nothing, since a pumped valley can
fall for decades while the storage around it grows.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import month_numbers
from phreatic.wells.measure import upside_down
from phreatic.wells.observations import Wells
from phreatic.wells.resample import monthly_means

if TYPE_CHECKING:
    from phreatic.weather.record import Weather

_MOST_WELLS, _MIN_CHANGES, _LONGEST_GAP_MONTHS = 100, 8, 8
# Correlations at the median well: of all changes, and of those that are unusual for their season.
_CLEARLY_OPPOSITE, _OPPOSITE, _UNLIKE = -0.5, -0.25, -0.1
_STANDARD_ERRORS = 2


def doubted(sites: pd.DataFrame) -> pd.DataFrame:
    """Enough of the sites to judge by, or none if their measure is confirmed."""
    sites = sites[~sites["measure_confirmed"].astype(bool)]
    return sites.iloc[:: len(sites) // _MOST_WELLS + 1]


def require_rising_with_rain(wells: Wells, weather: "Weather") -> None:
    from phreatic.weather.variables import RAIN

    sites = doubted(wells.sites)
    if sites.empty or RAIN not in weather.variables:
        return
    level_m = monthly_means(wells.readings[wells.readings["well_id"].isin(sites["well_id"])], sites).level_m
    station = weather.well_station[sites["well_id"]].to_numpy()
    rain_mm = pd.DataFrame(weather.variables[RAIN].values[:, station], weather.days)
    # Its running surplus is what a store without an outlet would hold.
    stored_mm = (rain_mm - rain_mm.mean()).cumsum().resample("MS").mean().reindex(level_m.indexes["time"])
    require_rising_with("rain", level_m, stored_mm.to_numpy())


def require_rising_with(source: str, level_m: xr.DataArray, stored_mm: np.ndarray) -> None:
    """Stop if monthly levels (time, well) move against the water stored at the same times and wells."""
    month = month_numbers(level_m.time)
    found = [_correlations(month, *series) for series in zip(level_m.values.T, stored_mm.T, strict=True)]
    if not (usable := [one for one in found if one is not None]):
        return
    overall, out_of_season, changes = np.median(usable, axis=0)
    chance = -_STANDARD_ERRORS / np.sqrt(changes)
    # A deep or irrigated well may lag the seasons by half a year, but it still gains in a wet year.
    with_seasons = overall < min(_CLEARLY_OPPOSITE, chance) and out_of_season < _UNLIKE
    if with_seasons or (overall < 0 and out_of_season < min(_OPPOSITE, 1.5 * chance)):
        why = f"the levels fall with more {source} (correlation {min(overall, out_of_season):.2f})"
        raise upside_down(why)


def _correlations(month: np.ndarray, level_m: np.ndarray, stored_mm: np.ndarray) -> tuple[float, ...] | None:
    """Of the changes of both, with and without their seasons, and how many there are."""
    known = np.isfinite(level_m + stored_mm)
    month, angle = month[known], 2 * np.pi / 12 * np.outer(month[known], [1, 2])
    near = np.diff(month) <= _LONGEST_GAP_MONTHS
    if near.sum() < _MIN_CHANGES:
        return None
    changes = np.diff(np.column_stack([level_m[known], stored_mm[known]]), axis=0)[near]
    trend = np.vander((month - month.mean()) / 120, 3)[:, :2]
    trend_and_seasons = np.diff(np.column_stack([trend, np.sin(angle), np.cos(angle)]), axis=0)[near]
    correlations = []
    for terms in (trend_and_seasons[:, :2], trend_and_seasons):
        level, stored = (changes - terms @ np.linalg.lstsq(terms, changes)[0]).T
        correlations.append(level @ stored / (np.linalg.norm(level) * np.linalg.norm(stored) + 1e-9))
    return *correlations, near.sum()
