"""A small synthetic network of wells with planted drivers, and the library's forecaster fitted to it."""

from datetime import date

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from phreatic.api.forecast import Forecaster
from phreatic.config.forecast import Forecast
from phreatic.forecast.step1_prepare import prepare_record
from phreatic.weather.record import Weather
from phreatic.wells.observations import Wells
from phreatic.wells.resample import weekly_means

TEST = date(2019, 1, 7), date(2019, 12, 29)
TINY_NETWORK = {"hidden": 8, "epochs": 2, "samples_per_epoch": 256}


def make_network(wells=6, years=5, seed=0, rain_m_per_mm=0.01, pumping_m=0.0):
    """Daily heads that drain in a month, and rise three days after rain or fall a week after pumping."""
    rng = np.random.default_rng(seed)
    days = pd.date_range(end=TEST[1], periods=364 * years)
    weather = pd.DataFrame({"date": days})
    weather["precipitation_mm"] = rng.exponential(8, len(days)) * (rng.random(len(days)) < 0.3)
    weather["temperature_c"] = (
        16 - 6 * np.cos(2 * np.pi * days.day_of_year / 365) + rng.normal(size=len(days))
    )
    weather["pumping"] = rng.random(len(days) // 7).repeat(7) * 500
    push = rain_m_per_mm * weather["precipitation_mm"].shift(3) - pumping_m / 500 * weather["pumping"].shift(
        7
    )
    noise = rng.normal(0, 0.005, (len(days), wells))
    heads = 100 + lfilter([1], [1, -0.97], push.fillna(0).to_numpy()[:, None] + noise, axis=0) * rng.uniform(
        0.5, 2, wells
    )
    sites = pd.DataFrame(
        {
            "well_id": [f"{n:03d}" for n in range(wells)],
            "lon": 7 + rng.random(wells),
            "lat": 47 + rng.random(wells),
        }
    )
    table = pd.DataFrame(heads, days.rename("date"), pd.Index(sites["well_id"]))
    return table.stack().rename("level_m").reset_index(), sites, weather


def as_wells(readings, sites):
    return Wells.of(readings, sites)


def make_record(readings, sites, weather, **settings):
    chosen = Forecast(**{"test": TEST, "horizon": 3} | settings).record_settings
    weather = None if weather is None else Weather.of(weather)
    return prepare_record(weekly_means(readings, sites), weather, **chosen, seed=0)


def fit(readings, sites, weather, **settings):
    quick = {"test": TEST, "horizon": 3, "models": ["ridge"], "network": TINY_NETWORK}
    return Forecaster(**quick | settings).fit(as_wells(readings, sites), weather)


def scores_of(fitted, model="blend"):
    return fitted.scores[fitted.scores["model"] == model].set_index(["test", "horizon"]).sort_index()
