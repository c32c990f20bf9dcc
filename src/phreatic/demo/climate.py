"""Made-up daily weather at a few stations, and the water balance that it drives."""

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.units import YEAR_DAYS

SOIL_CAPACITY_MM = 300
MELT_MM_PER_DEGREE_DAY = 3
CANOPY_CAPACITY_MM = 0.5
AQUIFER_DAYS = (45, 240)
"""Recession constants of a quick and a slow aquifer. Every place is a mix of the two."""


def daily_weather(days: pd.DatetimeIndex, stations: int, rng: np.random.Generator) -> xr.Dataset:
    """A monsoon climate with wet and dry years. Stations share their storms, but not the amounts."""
    summer = -np.cos(2 * np.pi * (days.day_of_year.to_numpy()[:, None] - 20) / YEAR_DAYS)
    year = days.year.to_numpy() - days.year[0]
    wetness = rng.lognormal(0, 0.12, (year[-1] + 1, 1)) * rng.lognormal(0, 0.08, (year[-1] + 1, stations))
    storms = (rng.random(summer.shape) < 0.33 + 0.17 * summer) * rng.exponential(7 + 2 * summer)
    temperature = 11 + 13 * summer + rng.normal(0, 2.5, summer.shape) + rng.normal(0, 1, stations)
    columns = {
        "precipitation_mm": storms * wetness[year] * rng.gamma(8, 1 / 8, (days.size, stations)),
        "temperature_c": temperature,
        "pet_mm": 0.13 * np.clip(temperature + 3, 0, None),
    }
    return xr.Dataset({name: (("time", "station"), x) for name, x in columns.items()}, {"time": days})


def water_balance(weather: xr.Dataset) -> xr.Dataset:
    """Daily stores [mm] and fluxes [mm/day] of a snow pack, over a soil bucket, over linear aquifers."""
    precipitation, temperature, pet = (
        weather[name].values for name in ("precipitation_mm", "temperature_c", "pet_mm")
    )
    snowfall = np.where(temperature < 0, precipitation, 0)
    warmth = MELT_MM_PER_DEGREE_DAY * np.clip(temperature, 0, None)
    retained = np.exp(-1 / np.array(AQUIFER_DAYS))[:, None]
    snow, soil = np.zeros_like(pet[0]), np.full_like(pet[0], SOIL_CAPACITY_MM / 2)
    aquifers = np.zeros_like(retained * snow)
    states = []
    for day in range(len(pet)):
        melt = np.minimum(snow, warmth[day])
        snow = snow + snowfall[day] - melt
        infiltration = precipitation[day] - snowfall[day] + melt
        fullness = np.minimum(soil / SOIL_CAPACITY_MM, 1)
        evaporation, drainage = pet[day] * fullness, infiltration * fullness**3
        soil = soil + infiltration - evaporation - drainage
        aquifers = aquifers * retained + drainage
        states.append([snow, soil, evaporation, drainage, *aquifers])
    names = ("snow", "soil", "evaporation", "drainage", "quick", "slow")
    balance = {name: (("time", "station"), x) for name, x in zip(names, np.stack(states, 1), strict=True)}
    return weather.assign(balance).assign(canopy=weather["precipitation_mm"].clip(max=CANOPY_CAPACITY_MM))
