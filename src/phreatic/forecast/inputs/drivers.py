"""The weather, and predictors such as pumping, as they were known on each Sunday.

Days that are missing, or not yet published on the Sunday, count as the mean of the weeks before them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from phreatic.forecast.inputs.feature import Feature, Kind
from phreatic.weather.daily import DailyValues
from phreatic.weather.record import Weather
from phreatic.weather.variables import EVAPORATION, RAIN, TEMPERATURE

WEATHER = {RAIN: "precipitation", TEMPERATURE: "temperature", EVAPORATION: "evaporation"}
HEAD_DRIVERS = ("change", "level", "neighbours", "season", "well", "site")
SPIN_UP_DAYS = 364
# Months differ in length by this much.
MONTH_SLACK_DAYS = 3
LAST_DAYS = {"Sunday": (0, 1), "Saturday": (1, 2), "Friday": (2, 3), "Monday to Thursday": (3, 7)}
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


Described = Iterator[tuple[Feature, np.ndarray]]


def _water_features(driver: str, series: Daily, memories: tuple[int, ...], slow: bool) -> Described:
    for detail, days in LAST_DAYS.items():
        yield Feature(driver, detail, Kind.RECENT_WATER), series.mean(*days)
    yield Feature(driver, "this week", Kind.RECENT_WATER, in_sequence=True), series.mean(0, 7)
    yield Feature(driver, "week before", Kind.EARLIER_WATER), series.mean(7, 14)
    for memory in memories:
        yield Feature(driver, f"{memory}-day memory", Kind.EARLIER_WATER, slow), series.memory(memory)


def _warmth_features(driver: str, series: Daily) -> Described:
    yield Feature(driver, "weekend", Kind.WARMTH), series.mean(0, 2)
    yield Feature(driver, "this week", Kind.WARMTH, in_sequence=True), series.mean(0, 7)
    yield Feature(driver, "30-day memory", Kind.WARMTH, slow=True), series.memory(30)


def _balance_features(series: dict[str, Daily]) -> Described:
    rain = series[RAIN]
    warmth = series[TEMPERATURE].values if TEMPERATURE in series else np.full_like(rain.values, MILD_C)
    pet = series[EVAPORATION].values if EVAPORATION in series else PET_MM_PER_DEGREE_DAY * warmth.clip(0)
    known = np.minimum.reduce([series[column].known for column in WEATHER if column in series])
    recharge, melt, snow, soil = (
        Daily(v, known, rain.sundays) for v in water_balance(rain.values, warmth, pet)
    )
    yield from _water_features("recharge", recharge, MEMORY_DAYS, slow=True)
    yield Feature("recharge", "soil water", Kind.EARLIER_WATER, slow=True), soil.memory(0.5)
    if TEMPERATURE in series:
        for detail, values in {
            "weekend's melt": melt.mean(0, 2),
            "week's melt": melt.mean(0, 7),
            "30-day memory": melt.memory(30),
            "pack": np.sqrt(snow.memory(7)),
        }.items():
            yield Feature("snow", detail, Kind.EARLIER_WATER, slow=True), values


def _standardised(series: Daily) -> Daily:
    """Against the station's own past, since pumping and river stage have no common scale or datum."""
    past = pd.DataFrame(series.values).expanding()
    spread = past.std().to_numpy()
    values = (series.values - past.mean().to_numpy()) / np.where(spread > 0, spread, np.inf)
    return Daily(values, series.known, series.sundays)


def _overdue_days(given: DailyValues, known: np.ndarray, sundays: np.ndarray) -> np.ndarray:
    """How many days older the last value was on each Sunday than its step and its delay explain."""
    day = np.arange(len(given.values))[:, None]
    latest = np.maximum.accumulate(np.where(given.step_days > 0, day, -1))
    latest = np.take_along_axis(latest, known.clip(0), axis=0)
    step, wait = (np.take_along_axis(x, latest.clip(0), axis=0) for x in (given.step_days, given.wait_days))
    overdue = sundays[:, None] - latest - wait - np.where(step > 1, step + MONTH_SLACK_DAYS, 0)
    return np.where((latest < 0) | (known < 0), 0, overdue.clip(0))


def _variable_features(variable: str, series: dict[str, Daily]) -> Described:
    if variable == RAIN:
        yield from _water_features(WEATHER[RAIN], series[RAIN], MEMORY_DAYS, slow=True)
        yield from _balance_features(series)
    elif variable in WEATHER:
        yield from _warmth_features(WEATHER[variable], series[variable])
    else:
        ours = {*WEATHER.values(), "recharge", "snow", *HEAD_DRIVERS}
        driver = f"given {variable}" if variable in ours else variable
        yield from _water_features(driver, _standardised(series[variable]), MEMORY_DAYS[:3], slow=False)


def driver_features(
    weather: Weather, weeks: pd.DatetimeIndex
) -> tuple[dict[Feature, np.ndarray], dict[str, np.ndarray]]:
    """The features, and the days by which each variable was overdue. All are shaped (week, station)."""
    last_sunday = weeks[-1] + pd.Timedelta(days=6)
    weather = weather.between(weeks[0] - pd.Timedelta(days=SPIN_UP_DAYS), last_sunday).known_on(last_sunday)
    sundays = SPIN_UP_DAYS + 6 + 7 * np.arange(len(weeks))
    series, overdue = {}, {}
    for variable, given in weather.variables.items():
        known = given.last_known(sundays)
        series[variable] = Daily(given.values, known, sundays, MILD_C * (variable == TEMPERATURE))
        overdue[variable] = _overdue_days(given, known, sundays)
    features = {
        replace(feature, variable=variable): values.astype("float32")
        for variable in series
        for feature, values in _variable_features(variable, series)
    }
    return features, overdue
