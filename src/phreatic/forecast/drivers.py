"""The weather, and predictors such as pumping, as they were known on each Sunday.

A feature is named "driver: detail". Days that are missing, or not yet published on the Sunday,
count as the mean of the weeks before them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

WEATHER = {"precipitation_mm": "precipitation", "temperature_c": "temperature", "pet_mm": "evaporation"}
OUR_DRIVERS = {
    *WEATHER.values(),
    "recharge",
    "snow",
    "change",
    "level",
    "neighbours",
    "season",
    "well",
    "site",
}
SPIN_UP_DAYS = 364
LAST_DAYS = {"Sunday": (0, 1), "Saturday": (1, 2), "Friday": (2, 3), "Monday to Thursday": (3, 7)}
WEEKS = {"this week": (0, 7), "week before": (7, 14)}
MEMORY_DAYS = (10, 30, 90, 270)
MELT_MM_PER_DEGREE_DAY = 3.0
PET_MM_PER_DEGREE_DAY = 0.17
SOIL_CAPACITY_MM = 100.0
# Without a temperature, all falls as rain and evaporates at a temperate rate.
MILD_C = 12.0
# A well feels the snow of slopes above it too: the bands' temperatures, relative to the well's.
BANDS_C = np.array([0.0, -3.0, -6.0])[:, None]


@dataclass
class Daily:
    """One variable, shaped (day, station), and the last day known on each Sunday, shaped (week, station)."""

    values: np.ndarray
    known: np.ndarray
    sundays: np.ndarray
    default: float = 0
    """Stands for the days before the first value."""

    def __post_init__(self) -> None:
        usual = np.nan_to_num(_smooth(self.values, 45), nan=self.default)
        self.values = np.where(np.isnan(self.values), usual, self.values)
        self.usual = self._when_known(usual)

    def _when_known(self, daily: np.ndarray) -> np.ndarray:
        return np.where(self.known < 0, 0, np.take_along_axis(daily, self.known.clip(0), axis=0))

    def mean(self, first: int, stop: int) -> np.ndarray:
        """Mean over the days that lie `first` to `stop` - 1 days before Sunday."""
        days = self.sundays - np.arange(first, stop)[:, None]
        return np.where(days[..., None] <= self.known, self.values[days], self.usual).mean(axis=0)

    def memory(self, days: float) -> np.ndarray:
        kept = np.exp((self.known - self.sundays[:, None]) / days)
        return kept * self._when_known(_smooth(self.values, days)) + (1 - kept) * self.usual


def _smooth(values: np.ndarray, days: float) -> np.ndarray:
    return pd.DataFrame(values).ewm(alpha=1 - np.exp(-1 / days)).mean().to_numpy()


def _daily(weather: pd.DataFrame, column: str, station: np.ndarray, weeks: pd.DatetimeIndex) -> Daily:
    """Spread each row over the days that it covers."""
    day_zero = weeks[0] - pd.Timedelta(days=SPIN_UP_DAYS)
    sundays = (weeks - day_zero).days.to_numpy() + 6
    given = weather[column].notna().to_numpy()
    start, end, available = (
        (weather[c] - day_zero).dt.days.to_numpy() for c in ("start", "date", "available")
    )
    rows = np.flatnonzero(given & (end >= 0) & (available <= sundays[-1]) & (end <= sundays[-1]))
    length = (end - start + 1)[rows]
    rate = weather[column].to_numpy()[rows] / (length if column in ("precipitation_mm", "pet_mm") else 1)
    day = np.repeat(end[rows] + 1 - length.cumsum(), length) + np.arange(length.sum())
    rows, rate, day = np.repeat(rows, length)[day >= 0], np.repeat(rate, length)[day >= 0], day[day >= 0]

    values = np.full((sundays[-1] + 1, station.max(initial=0) + 1), np.nan)
    published, delayed = np.full(values.shape, np.inf), np.full_like(values, np.nan)
    values[day, station[rows]] = rate
    published[day, station[rows]] = np.maximum(available, end)[rows]
    delayed[day, station[rows]] = (np.maximum(available, end) > start)[rows]
    # After a monthly or late row, a missing day may yet come. It waits for the next row, so that
    # the last Sunday sees what it would in a hindcast.
    waits = (pd.DataFrame(delayed).ffill() == 1).to_numpy()
    following = np.minimum.accumulate(published[::-1])[::-1]
    published = np.where(np.isnan(values), np.where(waits, following, 0), published)
    # A day is known once it and every day before it are published.
    published = np.maximum.accumulate(np.maximum(published, np.arange(len(values))[:, None]))
    known = np.stack([np.searchsorted(days, sundays, side="right") - 1 for days in published.T], axis=1)
    return Daily(values, known, sundays, MILD_C if column == "temperature_c" else 0)


def water_balance(rain: np.ndarray, temperature: np.ndarray, pet: np.ndarray) -> tuple[np.ndarray, ...]:
    """Daily recharge, snowmelt, snowpack and soil water [mm] from degree-day snow over a soil bucket."""
    recharge, melt, snow, soil = np.zeros((4, *rain.shape))
    pack, water = np.zeros((len(BANDS_C), rain.shape[1])), np.full(rain.shape[1], SOIL_CAPACITY_MM / 2)
    for day in range(len(rain)):
        warmth = temperature[day] + BANDS_C
        snowfall = rain[day] * (warmth < 0.5)
        thaw = np.minimum(pack, MELT_MM_PER_DEGREE_DAY * np.maximum(warmth, 0))
        pack += snowfall - thaw
        melt[day], snow[day] = thaw.mean(axis=0), pack.mean(axis=0)
        inflow = rain[day] - snowfall.mean(axis=0) + melt[day]
        wetness = water / SOIL_CAPACITY_MM
        water = np.maximum(water + inflow * (1 - wetness**2) - pet[day] * wetness, 0)
        soil[day] = np.minimum(water, SOIL_CAPACITY_MM)
        recharge[day] = inflow * wetness**2 + water - soil[day]
        water = soil[day]
    return recharge, melt, snow, soil


def _describe(name: str, series: Daily, windows: dict, memories: tuple) -> Iterator[tuple[str, np.ndarray]]:
    yield from ((f"{name}: {label}", series.mean(*days)) for label, days in windows.items())
    yield from ((f"{name}: {days}-day memory", series.memory(days)) for days in memories)


def _balance_features(series: dict[str, Daily]) -> Iterator[tuple[str, np.ndarray]]:
    rain = series["precipitation_mm"]
    warmth = (
        series["temperature_c"].values if "temperature_c" in series else np.full_like(rain.values, MILD_C)
    )
    pet = series["pet_mm"].values if "pet_mm" in series else PET_MM_PER_DEGREE_DAY * warmth.clip(0)
    known = np.minimum.reduce([series[column].known for column in WEATHER if column in series])
    recharge, melt, snow, soil = (
        Daily(v, known, rain.sundays) for v in water_balance(rain.values, warmth, pet)
    )
    yield from _describe("recharge", recharge, LAST_DAYS | WEEKS, MEMORY_DAYS)
    yield "recharge: soil water", soil.memory(0.5)
    if "temperature_c" in series:
        yield from _describe("snow", melt, {"weekend's melt": (0, 2), "week's melt": (0, 7)}, (30,))
        yield "snow: pack", np.sqrt(snow.memory(7))


def _standardised(series: Daily) -> Daily:
    """Against the station's own past, since pumping and river stage have no common scale or datum."""
    past = pd.DataFrame(series.values).expanding()
    spread = past.std().to_numpy()
    values = (series.values - past.mean().to_numpy()) / np.where(spread > 0, spread, np.inf)
    return Daily(values, series.known, series.sundays)


def driver_columns(weather: pd.DataFrame) -> pd.Index:
    return weather.columns.drop(["well_id", "start", "date", "available"], errors="ignore")


def driver_features(
    weather: pd.DataFrame, station: np.ndarray, weeks: pd.DatetimeIndex
) -> dict[str, np.ndarray]:
    """Features shaped (week, station). `station` numbers the station of each row of `weather`."""
    series = {column: _daily(weather, column, station, weeks) for column in driver_columns(weather)}
    features: dict[str, np.ndarray] = {}
    for column, daily in series.items():
        if column == "precipitation_mm":
            features.update(_describe("precipitation", daily, LAST_DAYS | WEEKS, MEMORY_DAYS))
            features.update(_balance_features(series))
        elif column in WEATHER:
            features.update(
                _describe(WEATHER[column], daily, {"weekend": (0, 2), "this week": (0, 7)}, (30,))
            )
        else:
            name = f"given {column}" if column in OUR_DRIVERS else column
            features.update(_describe(name, _standardised(daily), LAST_DAYS | WEEKS, MEMORY_DAYS[:3]))
    return features
