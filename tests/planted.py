"""A small basin with a planted link from storage to levels, run through the library in memory."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

from phreatic.api.reconstruct import plan_reconstruction, reconstruct_levels
from phreatic.config.reconstruct import Reconstruct

TIME = pd.date_range("2002-04", "2022-12", freq="MS")
TRAINING, RETRIEVAL = ("2018-01", "2022-12"), ("2003-01", "2017-12")
SETTINGS = {"training": TRAINING, "retrieval": RETRIEVAL, "predictors": ["tws", "season"]}


def wander(rng, shape, persistence):
    steps = rng.normal(0, np.sqrt(1 - persistence**2), shape)
    return lfilter([1], [1, -persistence], steps, axis=0)


def planted_basin(
    seed=0, wells=30, gain_m_per_mm=0.01, decline_mm_per_month=0.0, ice_mm_per_month=0.0, west=10
):
    """Region, drivers and monthly levels. Melting ice shows in storage and not in the wells."""
    rng = np.random.default_rng(seed)
    grid = {"lat": 45.125 + 0.25 * np.arange(10), "lon": west + 0.125 + 0.25 * np.arange(12)}
    inside = xr.DataArray(np.pad(np.ones((6, 8), dtype=bool), 2), grid)
    region = xr.Dataset({"inside": inside, "area_km2": inside * 0 + 540.0, "zone": inside * 0 - 1})

    month = np.arange(len(TIME))
    season = np.sin(2 * np.pi * month / 12)
    aquifer_mm = 40 * wander(rng, len(TIME), 0.85) - decline_mm_per_month * month
    tws = xr.DataArray(aquifer_mm + 50 * season - ice_mm_per_month * month, {"time": TIME}) + 0 * inside
    drivers = xr.Dataset({"tws": tws, "gws": tws + rng.normal(0, 30, (len(TIME), 1, 1))})

    amplitude = rng.lognormal(0, 0.2, wells)
    own_m = 0.12 * wander(rng, (len(TIME), wells), 0.7) + rng.normal(0, 0.08, (len(TIME), wells))
    level_m = amplitude * ((gain_m_per_mm * aquifer_mm + 0.5 * season)[:, None] + own_m)
    sites = {
        "lon": (rng.uniform(west + 0.5, west + 2.5, wells) + 180) % 360 - 180,
        "lat": rng.uniform(45.5, 47, wells),
        "elevation_m": np.full(wells, 100.0),
        "measure": np.full(wells, "depth"),
    }
    coords = {"time": TIME, "well": [f"{n:03d}" for n in range(wells)]}
    coords |= {name: ("well", values) for name, values in sites.items()}
    monthly = xr.Dataset({"level_m": (("time", "well"), level_m - rng.uniform(10, 30, wells))}, coords)
    return region, drivers, monthly


def prepare(region, drivers, monthly, **settings):
    return plan_reconstruction(region, drivers, monthly, Reconstruct(**SETTINGS | settings), seed=0)


def reconstruct(region, drivers, monthly, method="idw", **settings):
    return reconstruct_levels(region, drivers, monthly, interpolation=method, **SETTINGS | settings)
