from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from phreatic import InputError
from phreatic.water_table.step6_storage import Yields
from phreatic.water_table.step8_anomalies import anomalies_as_heads


def test_the_interval_holds_for_every_yield_in_the_range(model):
    low, middle, high, wide = (
        replace(model, yields=Yields(*ends, None)).storage().change("2010", "2014").iloc[0]
        for ends in [(0.05, 0.05), (0.1, 0.1), (0.15, 0.15), (0.05, 0.15)]
    )
    assert wide.storage_km3 == pytest.approx(middle.storage_km3)
    assert middle.storage_km3 == pytest.approx(middle.level_m * middle.area_km2 * 0.1e-3)
    assert (wide.storage_lower_km3, wide.storage_upper_km3) == pytest.approx(
        (high.storage_lower_km3, low.storage_upper_km3)
    )


def test_yields_by_site_weigh_the_cells(planted, model):
    wells = planted.wells(80, unread=5)
    in_cone = np.hypot(model.sites["lon"] - 20.24, model.sites["lat"] - 45.16) < 0.12
    values = model.sites[["well_id"]].assign(Sy=np.where(in_cone, 0.2, 0.02))
    change = (
        replace(model, yields=Yields.of("sy", replace(wells, site_values=values)))
        .storage()
        .change("2010", "2014")
        .iloc[0]
    )
    assert 0.02 < change.yield_low < 0.2
    assert change.storage_km3 < 1.2 * change.level_m * change.area_km2 * change.yield_low * 1e-3 < 0
    with pytest.raises(InputError, match="fractions"):
        Yields.of("Sy", replace(wells, site_values=values.assign(Sy=values["Sy"] * 100)))


def test_the_yield_that_reconciles_grace_is_found(model):
    storage = model.storage()
    series = storage.series
    gws_mm = 40 + 0.07 * 1000 * series["level_m"] + np.random.default_rng(0).normal(0, 10, len(series))
    grace = series[["area", "month"]].assign(gws_mm=gws_mm, gws_km3=gws_mm, tws_filled=False)
    found = storage.reconciling_yields(grace).iloc[0]
    assert found.lower < 0.07 < found.upper and found.upper - found.lower < 0.02
    both = storage.beside_grace(grace)
    np.testing.assert_allclose(both["wells_mm"], 100 * both["level_m"], atol=1e-6)
    assert storage.reconciling_yields(grace.assign(gws_km3=np.nan)).empty


def test_anomalies_become_the_mean_head_of_each_pixel(planted, model):
    lon, lat = (low + (np.arange(40) + 0.5) / 100 for low in planted.bounds[:2])
    truth_m = np.stack([planted.head_m(*np.meshgrid(lon, lat), month) for month in range(60)])
    truth_m = (
        xr.DataArray(truth_m, {"time": planted.time, "lat": lat, "lon": lon}).coarsen(lat=10, lon=10).mean()
    )
    heads = anomalies_as_heads(model, truth_m - truth_m[:24].mean("time"))
    assert np.abs(heads["head"] - truth_m).mean() < 0.6
    assert (heads["head"] + heads["depth"]).std("time").max() < 1e-3
    assert isinstance(heads.indexes["time"], pd.DatetimeIndex)
