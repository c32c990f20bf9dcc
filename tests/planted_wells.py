"""Made-up wells with known drivers. Their physics differs from the simulator's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve, lfilter
from scipy.stats import gamma


@dataclass
class Planted:
    weather: pd.DataFrame
    heads: pd.DataFrame
    """True daily heads, with a column for each well."""
    readings: pd.DataFrame
    drawdown: pd.DataFrame
    recharge: pd.DataFrame
    sites: pd.DataFrame


def wander(rng, count, days, sd):
    kept = np.exp(-1 / days)
    return sd * lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=count + 3000))[3000:]


def make_weather(years, seed=0, pumping=None):
    """`pumping` is None, `growing` from nothing, `summer` only, or `steady` within about a third."""
    rng, days = np.random.default_rng(seed), pd.date_range(f"{2020 - years}-01-01", "2019-12-31")
    count, summer = len(days), np.cos(2 * np.pi * (days.day_of_year.to_numpy() - 200) / 365.25)
    wet = rng.random(count) < 0.4 + wander(rng, count, 40, 0.12)
    weather = pd.DataFrame({"precipitation_mm": wet * rng.gamma(0.8, 7.5, count)}, days)
    weather["temperature_c"] = 9 + 9 * summer + wander(rng, count, 5, 3)
    yearly = 1 + 0.3 * rng.normal(size=years).clip(-2, 2)[days.year - days.year[0]]
    patterns = {
        "growing": np.clip(np.linspace(-0.6, 1.5, count), 0, None) * yearly,
        "summer": 2 * summer.clip(0) * yearly,
        "steady": yearly * (1 + 0.15 * summer),
    }
    return weather.assign(pumping=1000 * patterns[pumping]) if pumping else weather


def recharge_of(weather, capacity_mm):
    """Snow, then a bucket that overflows and lets a tenth pass."""
    snow, soil, recharge = 0.0, capacity_mm, []
    for rain, warmth in zip(
        weather["precipitation_mm"].tolist(), weather["temperature_c"].tolist(), strict=True
    ):
        melt = min(snow, 2.5 * max(warmth, 0))
        snow, water = (snow + rain, 0) if warmth < 0 else (snow - melt, rain + melt)
        soil += 0.9 * water - 0.17 * max(warmth, 0) * min(1, 2 * soil / capacity_mm)
        recharge.append(0.1 * water + max(soil - capacity_mm, 0))
        soil = min(soil, capacity_mm)
    return np.array(recharge)


def felt(series, shape, days, before):
    """Through a gamma response whose gain is 1."""
    response = np.diff(gamma.cdf(np.arange(len(series) + 1), shape, scale=days / shape))
    return before + fftconvolve(series - before, response)[: len(series)]


def plant_wells(
    count=4, years=16, seed=0, pumping=None, every_days=7, weather=None, depth_m=4.0, noise_m=0.05
):
    """The same `seed` gives the same wells under any `weather`. Readings start in the fourth year."""
    weather = make_weather(years, seed, pumping) if weather is None else weather
    rng, days = np.random.default_rng(seed + 1), weather.index
    shared_m, parts = wander(rng, len(days), 90, noise_m), []
    for _ in range(count):
        recharge, memory = recharge_of(weather, rng.uniform(50, 200)), np.exp(rng.uniform(3.4, 6))
        natural_m = (felt(recharge, rng.uniform(1, 1.8), memory, 1.0) - 1) * np.sqrt(memory) / 12
        pumped = weather["pumping"].to_numpy() / 1000 if "pumping" in weather else np.zeros(len(days))
        drawdown_m = rng.uniform(1, 3) * felt(pumped, 0.9, np.exp(rng.uniform(3, 6)), pumped[:365].mean())
        parts.append(
            (
                100 + natural_m - drawdown_m + shared_m + wander(rng, len(days), 60, noise_m / 2),
                drawdown_m,
                recharge,
            )
        )
    ids = [f"W{number}" for number in range(1, count + 1)]
    heads, drawdown, recharge = (
        pd.DataFrame(np.transpose(part), days, ids) for part in zip(*parts, strict=True)
    )
    readings = (heads + rng.normal(0, 0.01, heads.shape)).iloc[1096::every_days].round(3)
    sites = pd.DataFrame(
        {
            "lon": rng.uniform(8, 8.3, count),
            "lat": rng.uniform(48, 48.2, count).round(4),
            "elevation_m": 100 + depth_m,
        },
        ids,
    )
    return Planted(weather, heads, readings, drawdown, recharge, sites)
