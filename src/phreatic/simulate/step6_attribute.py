"""What each driver adds to a head, and the recharge that the members imply."""

from typing import NamedTuple

import numpy as np

from phreatic.evaluation.distribution import STANDARD_DEVIATIONS
from phreatic.hydrology.stores import STORES
from phreatic.simulate.drivers import NO_SNOW_C, PUMPING, Drivers
from phreatic.simulate.ensemble import Ensemble, season_waves
from phreatic.simulate.months import Months, first_day_of
from phreatic.simulate.step1_records import Network, Record
from phreatic.simulate.step3_validate import WellFit
from phreatic.units import YEAR_DAYS
from phreatic.weather.variables import RAIN, TEMPERATURE

PRECIPITATION, EVAPORATED, SNOW, SEASON, UNEXPLAINED = (
    "precipitation",
    "evaporation",
    "snow",
    "season",
    "unexplained",
)
RECHARGE_DOUBT = 0.25
"""Relative. A head shows recharge over specific yield, so only its response to dry spells fixes recharge."""
SHARE_COLUMNS = [
    "driver",
    "share",
    "mean_m",
    "mean_lower_m",
    "mean_upper_m",
    "change_m",
    "change_lower_m",
    "change_upper_m",
]
RECHARGE_COLUMNS = ["year", "precipitation_mm", "recharge_mm", "lower_mm", "upper_mm"]


class Part(NamedTuple):
    """One driver's contribution on every day."""

    members_m: np.ndarray
    doubt_m: np.ndarray
    """(day, direction): the doubt about its gains."""


class WellAttribution(NamedTuple):
    monthly_m: dict[str, np.ndarray]
    base_m: float
    shares: list[tuple]
    recharge: list[tuple]


def driver_names(network: Network) -> list[str]:
    variables = network.weather.variables
    weather = [PRECIPITATION] * (RAIN in variables) + [EVAPORATED] * bool(
        variables.keys() - network.weather.predictors
    )
    weather += [SNOW] * (RAIN in variables and TEMPERATURE in variables)
    return list(dict.fromkeys([*weather, *network.weather.predictors, SEASON]))


def attribute(network: Network, well: int, fitted: WellFit) -> WellAttribution:
    """Pumping counts from none. Every other driver counts from its mean over the years that were read."""
    ensemble, record, day = fitted.fit.ensemble, network.records[well], network.day
    drivers = network.drivers(well, ensemble.effects, ensemble.last_day)
    at, read = record.day - day[0], slice(record.day[0] - day[0], record.day[-1] - day[0] + 1)
    years = (day[read] - day[read].mean()) / YEAR_DAYS
    over_period = np.array([np.full(len(years), 1 / len(years)), years * np.ptp(years) / (years @ years)])

    months, parts, shares = Months(day), _parts(ensemble, drivers, day), []
    monthly_m, left_m = {}, record.head_m - ensemble.base_m @ ensemble.weight
    base_m = float(ensemble.base_m @ ensemble.weight)
    for name, (members_m, doubt_m) in parts.items():
        part_m, is_pumping = members_m @ ensemble.weight, ensemble.effects.get(name) in PUMPING
        origin_m = 0.0 if is_pumping else part_m[read].mean()
        monthly_m[name], base_m, left_m = (
            months.mean(part_m - origin_m),
            base_m + origin_m,
            left_m - part_m[at],
        )
        by_member_m = over_period @ members_m[read]
        value_m = by_member_m @ ensemble.weight
        variance_m2 = (by_member_m - value_m[:, None]) ** 2 @ ensemble.weight + (
            fitted.amplitude_doubt * value_m
        ) ** 2
        reach_m = STANDARD_DEVIATIONS * np.sqrt(
            variance_m2 + ((over_period @ doubt_m[read]) ** 2).sum(axis=1)
        )
        mean, change = np.transpose([value_m, value_m - reach_m, value_m + reach_m])
        mean = mean.clip(max=0) if is_pumping else np.full(3, np.nan)
        shares.append((name, _share(record, part_m[at]), *mean, *change))
    left_change_m = over_period[1] @ np.interp(day[read], record.day, left_m)
    shares.append((UNEXPLAINED, _share(record, left_m), *[np.nan] * 3, left_change_m, np.nan, np.nan))
    return WellAttribution(monthly_m, base_m, shares, _recharge(ensemble, drivers, months))


def _parts(ensemble: Ensemble, drivers: Drivers, day: np.ndarray) -> dict[str, Part]:
    at, parts, certain = day - drivers.first_day, {}, np.zeros((len(day), 0))
    if ensemble.land and drivers.weather is not None:
        # The weather's parts interact. They are added in turn: rain, the swings of evaporation, and snow.
        without_snow = drivers.weather.copy()
        without_snow[:, 1] = NO_SNOW_C
        steady = without_snow.copy()
        steady[:, 2] = steady[:, 2].mean()
        stages = {PRECIPITATION: steady} if RAIN in ensemble.effects else {}
        stages[EVAPORATED] = drivers.weather
        if {RAIN, TEMPERATURE} <= ensemble.effects.keys():
            stages |= {EVAPORATED: without_snow, SNOW: drivers.weather}
        before_m: np.ndarray | float = 0.0
        for name, weather in stages.items():
            heads_m = ensemble.land.heads_m(weather, at).mean(axis=0, dtype=float)
            parts[name], before_m = Part(heads_m - before_m, certain), heads_m
    parts[SEASON] = Part(season_waves(day) @ ensemble.season_m, certain)
    for name, response in ensemble.responses.items():
        responses = response.forms.respond(drivers.predictors[name], at).mean(axis=0)
        namesake_m = parts[name].members_m if name in parts else 0  # a user's own `snow` or `evaporation`
        parts[name] = Part(responses @ response.gain_m + namesake_m, responses @ response.doubt_m)
    return parts


def _share(record: Record, part_m: np.ndarray) -> float:
    """The part's covariance with the readings, over their variance. A well's shares add up to 1."""
    covariance_m2 = np.cov(record.head_m, part_m, aweights=record.days_each())
    return covariance_m2[0, 1] / covariance_m2[0, 0]


def _recharge(ensemble: Ensemble, drivers: Drivers, months: Months) -> list[tuple]:
    """For each whole year with precipitation: what reaches the aquifer, less what roots take from it."""
    if not ensemble.land or drivers.weather is None or RAIN not in ensemble.effects:
        return []
    bounds = np.append(months.number, months.number[-1] + 1)
    ends = first_day_of(bounds[bounds % 12 == 0]) - 1 - drivers.first_day
    ends = ends[ends < len(drivers.recorded)]
    if len(ends) < 2:
        return []
    totals_mm = ensemble.land.stores(drivers.weather[:1], ends)[0].astype(float)
    members_mm = np.diff(
        totals_mm[:, STORES.index("recharged_mm")] - totals_mm[:, STORES.index("taken_up_mm")], axis=0
    )
    recharge_mm = members_mm @ ensemble.weight
    gross_mm = np.diff(totals_mm[:, STORES.index("recharged_mm")], axis=0) @ ensemble.weight
    sd_mm = np.sqrt(
        (members_mm - recharge_mm[:, None]) ** 2 @ ensemble.weight + (RECHARGE_DOUBT * gross_mm) ** 2
    )
    rain_mm = np.diff(drivers.weather[0, 0].cumsum(dtype=float)[ends])
    whole = np.diff(drivers.recorded.cumsum()[ends]) > 0.95 * 365
    year = 1970 + bounds[bounds % 12 == 0][: len(rain_mm)] // 12
    # No less than nothing drains from the soil.
    lower_mm = np.maximum(recharge_mm - STANDARD_DEVIATIONS * sd_mm, recharge_mm - gross_mm)
    rows = zip(year, rain_mm, recharge_mm, lower_mm, recharge_mm + STANDARD_DEVIATIONS * sd_mm, strict=True)
    return [row for row, is_whole in zip(rows, whole, strict=True) if is_whole]
