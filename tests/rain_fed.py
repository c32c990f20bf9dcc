"""Made-up wells that rain fills and that drain in between, each with its own depth and liveliness."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from phreatic.wells.observations import Wells

DAYS = pd.date_range("2010-01-01", "2019-12-31", name="date")


def rain_mm(seed=0):
    rng = np.random.default_rng(seed)
    wet = rng.random(len(DAYS)) < 0.3 + 0.2 * np.sin(2 * np.pi * DAYS.day_of_year / 365)
    return pd.Series(wet * rng.exponential(7, len(DAYS)), DAYS)


def rise_m(rain, recession_days=60, specific_yield=0.1):
    stored_mm = lfilter([1], [1, -np.exp(-1 / recession_days)], rain - rain.mean())
    return pd.Series(stored_mm / 1000 / specific_yield, rain.index)


def depths_m(wells=12, every=1, seed=0):
    """By date and well, to the centimetre."""
    rng, rain = np.random.default_rng(seed), rain_mm(seed)
    table = {
        f"W{number:02}": rng.uniform(15, 30) - rise_m(rain, rng.uniform(30, 120), rng.uniform(0.05, 0.15))
        for number in range(wells)
    }
    return (pd.DataFrame(table) + rng.normal(0, 0.005, (len(DAYS), wells))).round(2).iloc[::every]


def sites_of(table, **columns):
    """On a slope, so that the ground differs from well to well."""
    along = np.arange(table.shape[1])
    places = {"lon": 8 + along / 50, "lat": 47 + along % 3 / 50, "elevation": 400.0 + 5 * along}
    return pd.DataFrame({"well_id": table.columns} | places | columns)


def as_wells(depths, **columns):
    """Heads under the ground of `sites_of`."""
    sites = sites_of(depths, **columns)
    return Wells.of(sites["elevation"].to_numpy() - depths, sites)


def decided(wells):
    return set(wells.decisions[["well_id", "reason"]].itertuples(index=False, name=None))
