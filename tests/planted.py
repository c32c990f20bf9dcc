"""A small basin with a planted link from storage to levels, run through the library in memory."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

from phreatic.api.reconstruct import make_plan
from phreatic.config.reconstruct import Reconstruct
from phreatic.reconstruct.chain import fit_reconstruction
from phreatic.reconstruct.step7_publish import publish
from phreatic.sources.grid import region_grid
from phreatic.sources.outlines import read_shapes

TIME = pd.date_range("2002-04", "2022-12", freq="MS")
TRAINING, RETRIEVAL = ("2018-01", "2022-12"), ("2003-01", "2017-12")
SETTINGS = {
    "training": TRAINING,
    "retrieval": RETRIEVAL,
    "predictors": ["tws", "season"],
    "interpolation": "idw",
}


def wander(rng, shape, persistence):
    steps = rng.normal(0, np.sqrt(1 - persistence**2), shape)
    return lfilter([1], [1, -persistence], steps, axis=0)


def planted_basin(
    seed=0, wells=30, gain_m_per_mm=0.01, decline_mm_per_month=0.0, ice_mm_per_month=0.0, west=10
):
    """Region, drivers and monthly levels. Melting ice shows in storage and not in the wells."""
    rng = np.random.default_rng(seed)
    region = region_grid(read_shapes(bounds=(west + 0.5, 45.5, west + 2.5, 47)), 0.25)

    month = np.arange(len(TIME))
    season = np.sin(2 * np.pi * month / 12)
    aquifer_mm = 40 * wander(rng, len(TIME), 0.85) - decline_mm_per_month * month
    tws = (
        xr.DataArray(aquifer_mm + 50 * season - ice_mm_per_month * month, {"time": TIME}) + 0 * region.inside
    )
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
    return (
        region,
        drivers,
        xr.DataArray(level_m - rng.uniform(10, 30, wells), coords, ("time", "well"), "level_m"),
    )


def since_training(level_m):
    return level_m.sel(time=slice(TRAINING[0], None))


def prepare(region, drivers, level_m, weather=None, **settings):
    return make_plan(region, drivers, level_m, weather, Reconstruct(**SETTINGS | settings), seed=0)


def fit(region, drivers, level_m, **settings):
    return fit_reconstruction(prepare(region, drivers, level_m, **settings))


def reconstruct(region, drivers, level_m, **settings):
    return publish(fit(region, drivers, level_m, **settings), [], pd.DataFrame())


def against_truth(published, level_m, months=slice("2003", "2017")):
    """The rows of `well_levels.csv` in these months, with the planted `truth_m` as an anomaly."""
    truth = (-level_m).to_series().rename("true_depth_m").rename_axis(["time", "well_id"]).reset_index()
    truth = truth[truth["time"].isin(level_m.sel(time=months).time.values)]
    table = published.well_levels.astype({"well_id": str, "month": str})
    table = table.merge(truth.assign(month=truth["time"].dt.strftime("%Y-%m")))
    return table.assign(truth_m=table["anomaly_m"] + table["depth_m"] - table["true_depth_m"])
