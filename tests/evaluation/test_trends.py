import numpy as np
import pandas as pd
import pytest
import xarray as xr

from phreatic.evaluation.areas import area_weights_km2
from phreatic.evaluation.trends import storage_trends
from phreatic.evaluation.volumes import storage_series
from phreatic.sources.region import Region

TIME = pd.date_range("2003-01", periods=121, freq="MS")
MONTH = xr.DataArray(np.arange(121.0), {"time": TIME})


@pytest.fixture
def region():
    """Six by six pixels; the three northern rows are a zone, and half the size of the others."""
    grid = xr.DataArray(np.ones((6, 6)), {"lat": np.arange(6) / 2, "lon": np.arange(6) / 2})
    north = (grid * grid.lat) >= 1.5
    variables = {"inside": grid > 0, "area_km2": xr.where(north, 4000.0, 8000), "zone": north.astype(int) - 1}
    variables["zone_area_km2"] = (4000.0 * north).expand_dims("zone_name")
    return Region(variables, {"zone_name": ["north"]})


@pytest.fixture
def storage(region):
    tws = MONTH * xr.where(region.zone == 0, -4, -1)
    return xr.Dataset({"tws": tws, "gws": tws / 2, "filled": tws > 1, "tws_filled": tws > 1})


def test_trends_and_volumes_are_weighted_by_area(region, storage):
    maps, table = storage_trends(storage, area_weights_km2(region))
    np.testing.assert_allclose(maps.gws_trend, storage.gws[1])
    assert maps.gws_significant.all()
    rows = table.set_index(["area", "quantity"])
    assert rows.trend_mm_per_month["region", "tws"] == pytest.approx(-2)
    assert rows.change_km3["region", "tws"] == pytest.approx(-0.24e-3 * 216_000)
    assert rows.change_km3["north", "gws"] == pytest.approx(-0.24e-3 * 72_000)
    last = (
        storage_series(storage, area_weights_km2(region))
        .set_index(["area", "month"])
        .loc["region", "2013-01"]
    )
    assert (last.tws_mm, last.tws_km3) == pytest.approx((-240, -0.24e-3 * 216_000))


def test_filled_months_are_flagged_and_are_no_evidence(region, storage):
    storage["filled"][:20] = storage["tws_filled"][10:20] = True
    weights_km2 = area_weights_km2(region)
    changed = storage.assign(
        tws=storage.tws.where(~storage.tws_filled, 999), gws=storage.gws.where(~storage.filled, 999)
    )
    maps, table = storage_trends(changed, weights_km2)
    xr.testing.assert_identical(maps, storage_trends(storage, weights_km2)[0])
    pd.testing.assert_frame_equal(table, storage_trends(storage, weights_km2)[1])
    assert table.months_used.tolist() == [111, 111, 101, 101]
    assert table.first_month.tolist() == ["2003-01"] * 2 + ["2004-09"] * 2
    assert storage_series(storage, weights_km2).groupby("area").filled.sum().tolist() == [20, 20]


def test_a_zone_without_data_gets_blanks(region, storage):
    storage[["tws", "gws"]] = storage[["tws", "gws"]].where(region.zone != 0)
    maps, table = storage_trends(storage, area_weights_km2(region))
    assert table.set_index("area").trend_mm_per_month.isna().to_dict() == {"region": False, "north": True}
    assert maps.tws_significant.sum() == 18


@pytest.mark.parametrize(("mascons", "expected_mm"), [(None, 20), (1, 20), (2, 20 / 2**0.5)])
def test_uncertainty_averages_out_over_mascons_and_not_over_pixels(region, storage, mascons, expected_mm):
    ones = xr.ones_like(storage.tws)
    storage = storage.assign(tws=50 * ones, tws_uncertainty=20 * ones, gws_uncertainty=25 * ones)
    if mascons:
        storage["mascon"] = ("lat", "lon"), np.tile(np.arange(6) % mascons, (6, 1))
    row = storage_series(storage, area_weights_km2(region)).iloc[0]
    assert (row.tws_mm, row.tws_uncertainty_mm) == pytest.approx((50, expected_mm))
    assert row.gws_uncertainty_mm == pytest.approx(np.hypot(expected_mm, 15))
    assert row.independent_estimates == 1


@pytest.mark.parametrize("scale", [1, 0.1])
def test_an_area_too_small_for_grace_keeps_its_depths_and_has_no_volume(region, storage, scale):
    weights_km2 = scale * area_weights_km2(region)
    table, series = storage_trends(storage, weights_km2)[1], storage_series(storage, weights_km2)
    assert table[["trend_mm_per_month", "area_km2"]].notna().all(axis=None)
    assert table["change_km3"].isna().all() == series["gws_km3"].isna().all() == (scale < 1)
