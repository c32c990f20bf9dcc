"""One well's drivers as the physics needs them: a value on every day. Days are counted from 1970."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy.signal import lfilter

from phreatic.hydrology.evaporation import likely_latitude, lowland_temperature_c, oudin_pet_mm
from phreatic.units import YEAR_DAYS
from phreatic.weather.variables import EVAPORATION, RAIN, TEMPERATURE, WEATHER

Effect = Literal["raises", "lowers", "pumping", "basin_pumping"]
"""What a predictor does to heads. Pumping lowers them, and its zero is the natural state."""
PUMPING = ("pumping", "basin_pumping")

WARM_UP_DAYS = 730
STAND_INS = 6
"""Days without a value take those of other years. So many choices of years show how much that matters."""
NO_SNOW_C = 40.0
_PUMPING_DOUBT = np.array([0, 0.15, -0.15, 0.08, -0.08, 0])
"""By stand-in: how much unknown pumping may differ, for each of up to six years from the nearest known."""
_HELD_DAYS, _MEMORY_DAYS, _QUARTER_DAYS_A_YEAR = 7, 60, 1461


@dataclass(frozen=True)
class Drivers:
    first_day: int
    weather: np.ndarray | None
    """(stand-in, 3, day): precipitation, temperature and evaporation. None if the well has no weather."""
    predictors: dict[str, np.ndarray]
    """Each (stand-in, day)."""
    unknown: np.ndarray
    """On each day, the share of the last months for which the least complete driver has no value."""
    recorded: np.ndarray
    """The days on which the well's leading driver, precipitation if it has any, has a value."""

    def after(self, earlier: Self, days: int) -> Self:
        """With the first `days` taken from the `earlier` drivers."""

        def joined(old: np.ndarray, new: np.ndarray) -> np.ndarray:
            return np.concatenate([old[..., :days], new[..., days:]], axis=-1)

        weather = (
            None if self.weather is None or earlier.weather is None else joined(earlier.weather, self.weather)
        )
        predictors = {name: joined(earlier.predictors[name], new) for name, new in self.predictors.items()}
        return replace(self, weather=weather, predictors=predictors)


def complete_drivers(
    first_day: int,
    days: int,
    given: dict[str, np.ndarray],
    latitude: float,
    pumping: Collection[str],
    last_known_day: int,
    stand_ins: int = STAND_INS,
) -> Drivers:
    """Fill the gaps in the daily series `given`, and add `WARM_UP_DAYS` before them.

    Only values up to `last_known_day` stand in for others, so that a hindcast learns nothing of its future.
    """
    first_day -= WARM_UP_DAYS
    length = WARM_UP_DAYS + days
    day, known_days = first_day + np.arange(length), last_known_day - first_day + 1
    series = {name: np.concatenate([np.full(WARM_UP_DAYS, np.nan), values]) for name, values in given.items()}
    series |= {name: _held(values) for name, values in series.items() if name != RAIN}
    if series.keys() & WEATHER:
        series[EVAPORATION] = _evaporation(day, series, latitude, known_days)
    missing = {name: np.isnan(values) for name, values in series.items()}

    def filled(name: str) -> np.ndarray:
        if name in pumping:
            return _from_nearest_years(series[name], known_days, stand_ins)
        return _from_other_years(series[name], known_days, stand_ins)

    weather = None
    if EVAPORATION in series:
        weather = np.empty((stand_ins, 3, length), "float32")
        weather[:, 1] = filled(TEMPERATURE) if TEMPERATURE in series else NO_SNOW_C
        weather[:, 2] = filled(EVAPORATION)
        weather[:, 0] = filled(RAIN) if RAIN in series else np.nanmean(series[EVAPORATION][:known_days])
    lacking = np.any([np.zeros(length, bool), *missing.values()], axis=0)[WARM_UP_DAYS:]
    kept = np.exp(-1 / _MEMORY_DAYS)
    unknown = np.ones(length)
    unknown[WARM_UP_DAYS:] = lfilter([1 - kept], [1, -kept], lacking.astype(float), zi=[kept * lacking[0]])[0]
    predictors = {name: filled(name) for name in series if name not in WEATHER}
    leading = missing.get(RAIN, next(iter(missing.values()), np.ones(length, bool)))
    return Drivers(first_day, weather, predictors, unknown, ~leading)


def _held(values: np.ndarray) -> np.ndarray:
    """The last value holds for up to a week."""
    if not np.isnan(values[WARM_UP_DAYS:]).any():
        return values
    day = np.arange(len(values))
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, day))
    return np.where(day - latest <= _HELD_DAYS, values[latest], np.nan)


def _evaporation(
    day: np.ndarray, series: dict[str, np.ndarray], latitude: float, known_days: int
) -> np.ndarray:
    given_mm, temperature_c = series.get(EVAPORATION), series.get(TEMPERATURE)
    if temperature_c is None:
        latitude = np.nan_to_num(latitude)
        usual_c = np.full(len(day), lowland_temperature_c(latitude))
        return oudin_pet_mm(day, usual_c, latitude) if given_mm is None else given_mm
    if np.isnan(latitude):
        known = np.flatnonzero(np.isfinite(temperature_c[:known_days]))
        latitude = likely_latitude(day[known], temperature_c[known])
    estimate_mm = oudin_pet_mm(day, temperature_c, latitude)
    if given_mm is None:
        return estimate_mm
    both = np.flatnonzero(np.isfinite(given_mm + estimate_mm)[:known_days])
    ratio = (given_mm[both].sum() + 1) / (estimate_mm[both].sum() + 1)
    return np.where(np.isnan(given_mm), ratio * estimate_mm, given_mm)


def _from_other_years(values: np.ndarray, known_days: int, stand_ins: int) -> np.ndarray:
    """Real weather of the same season: an average day would leave the soil too dry ever to drain."""
    known = np.flatnonzero(np.isfinite(values[:known_days]))
    years = max(int((known[-1] - known[0] + 2) / YEAR_DAYS), 1)
    pool = np.append(values[known[0] : known[-1] + 1], np.full(366, np.nan))
    gaps, filled = np.flatnonzero(np.isnan(values)), np.tile(values, (stand_ins, 1))
    choice, gaps = np.repeat(np.arange(stand_ins), len(gaps)), np.tile(gaps, stand_ins)
    for attempt in range(years):
        shift = (attempt + choice * max(years // STAND_INS, 1)) * _QUARTER_DAYS_A_YEAR
        filled[choice, gaps] = found = pool[
            (4 * (gaps - known[0]) + shift) % (years * _QUARTER_DAYS_A_YEAR) // 4
        ]
        choice, gaps = choice[np.isnan(found)], gaps[np.isnan(found)]
        if not len(gaps):
            return filled
    filled[choice, gaps] = values[known].mean()
    return filled


def _from_nearest_years(values: np.ndarray, known_days: int, stand_ins: int) -> np.ndarray:
    """Pumping has trends, so the nearest year stands in, an earlier one for choice."""
    filled, gaps, years_away = values.copy(), np.flatnonzero(np.isnan(values)), np.zeros(len(values))
    for years in range(1, int(len(values) / YEAR_DAYS) + 1):
        years_away[gaps] = min(years, 6)
        for shift in (-round(years * YEAR_DAYS), round(years * YEAR_DAYS)):
            usable = gaps[
                (gaps + shift >= 0) & (gaps + shift < np.maximum(gaps, min(known_days, len(values))))
            ]
            filled[usable] = values[usable + shift]
            gaps = gaps[np.isnan(filled[gaps])]
        if not len(gaps):
            break
    filled[gaps] = np.nanmean(values[:known_days])
    return filled * (1 + _PUMPING_DOUBT[:stand_ins, None] * years_away)
