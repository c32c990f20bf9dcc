"""Networks and climates unlike the usual: sparse, growing, dry or dead."""

import numpy as np
import xarray as xr
from planted import TIME, planted_basin, reconstruct


def retrieval_scores(results):
    return results["scores"].query("selected and test == 'retrieval_at_wells'").iloc[0]


def test_one_flood_in_a_dry_basin_throws_no_level_off():
    region, drivers, monthly = planted_basin()
    drainage_mm = np.random.default_rng(0).exponential(0.01, len(TIME)) + 30 * (TIME == "2011-02")
    drivers["drainage"] = 0 * drivers["tws"] + xr.DataArray(drainage_mm, dims="time")
    results = reconstruct(region, drivers, monthly, names=["tws", "drainage"])
    assert retrieval_scores(results)["skill"] > 0.65


def test_a_stuck_well_does_not_flatten_the_pixels_around_it():
    region, drivers, monthly = planted_basin()
    without = reconstruct(region, drivers, monthly.isel(well=slice(3, None)))["levels"]
    monthly["level_m"][:, :3] = -5
    stuck = reconstruct(region, drivers, monthly)["levels"]
    kept = stuck["level_anomaly"].std("time") / without["level_anomaly"].std("time")
    assert kept.quantile(0.1) > 0.3
