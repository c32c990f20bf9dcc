import logging

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from phreatic.evaluation.splits import spatial_folds
from phreatic.reconstruct.paper.map_scores import cross_validate, hidden_well_estimates
from phreatic.reconstruct.paper.maps import interpolate_fit, log_coverage
from phreatic.reconstruct.step3_folds import Fits

METHODS = ["kriging", "idw"]


@pytest.fixture
def wells():
    rng = np.random.default_rng(0)
    points = rng.uniform([100, 30], [102, 32], (60, 2))
    tilt = rng.normal(size=(24, 1)) * (points[:, 0] - 101)
    return rng, rng.uniform(0, 500, 60) + tilt + rng.normal(0, 0.05, tilt.shape), points


def make_fit(level_m, points, seen):
    return Fits(
        {
            "level_m": (("time", "well"), level_m),
            "seen": (("time", "well"), seen),
            "pixels": (("lat", "lon"), [[True, True, False], [True, True, True]]),
        },
        coords={
            "time": pd.date_range("2020-01", periods=24, freq="MS"),
            "lat": [30.5, 31.5],
            "lon": [100.5, 101, 101.5],
            "well_lon": ("well", points[:, 0]),
            "well_lat": ("well", points[:, 1]),
        },
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_fit_maps_its_own_pixels_from_its_own_readings(wells, method):
    _, level_m, points = wells
    seen = np.ones(level_m.shape, dtype=bool)
    seen[:6] = seen[:, :10] = seen[6, 14:] = False
    maps = interpolate_fit(method, make_fit(level_m, points, seen), with_variance=True)
    changed = make_fit(np.where(seen, level_m, 1000), points, seen)
    xr.testing.assert_identical(maps, interpolate_fit(method, changed, with_variance=True))
    assert maps.wells.values.tolist() == [0] * 7 + [50] * 17
    assert (maps.level_anomaly.notnull() == (changed.pixels & (maps.wells > 0))).all()
    assert ("kriging_variance" in maps) == (method == "kriging")
    east_m = (level_m[7:] - level_m[7:].mean(axis=0))[:, np.abs(points[:, 0] - 101.5) < 0.2].mean(axis=1)
    np.testing.assert_allclose(maps.level_anomaly.sel(lat=31.5, lon=101.5)[7:], east_m, atol=0.3)


def test_merged_wells_and_blank_months_are_reported(wells, caplog):
    _, level_m, points = wells
    points[1], level_m[0, 1:] = points[0], np.nan
    with caplog.at_level(logging.INFO):
        log_coverage(level_m, points)
    assert "1 wells share a spot" in caplog.text
    assert "1 of 24 months have too few wells" in caplog.text


def test_hidden_wells_have_no_effect_on_their_estimates(wells):
    rng, level_m, points = wells
    level_m[rng.random(level_m.shape) < 0.2] = np.nan
    points[30:] = points[:30]
    fold = spatial_folds(points, folds=5, blocks=50, seed=0)
    np.testing.assert_array_equal(fold[30:], fold[:30])
    before = hidden_well_estimates(METHODS, level_m, points, fold)
    after = hidden_well_estimates(
        METHODS, level_m + (fold == 2) * rng.normal(size=level_m.shape), points, fold
    )
    for name in before:
        np.testing.assert_array_equal(before[name][:, fold == 2], after[name][:, fold == 2])
        assert not np.allclose(before[name][:, fold == 1], after[name][:, fold == 1])


def test_cross_validation_tells_a_pattern_from_shuffled_wells(wells):
    rng, level_m, points = wells
    scores = cross_validate(METHODS, level_m, points, seed=0).set_index("interpolation")
    assert (scores.skill[METHODS] > 0.8).all()
    assert scores.rmse_m["kriging"] < 0.1
    assert scores.readings.tolist() == [24 * 60] * 3
    shuffled = cross_validate(METHODS, level_m, rng.permutation(points), seed=0)
    assert (shuffled.skill < 0.05).all()


@pytest.mark.parametrize("spots", [1, 2, 3])
def test_too_few_wells_to_hide_any_give_blank_scores(wells, spots):
    _, level_m, points = wells
    scores = cross_validate(METHODS, level_m[:, :spots], points[:spots], seed=0)
    assert (scores.readings == 0).all()
    assert scores.rmse_m.isna().all()
