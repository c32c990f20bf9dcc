"""The truth of a planted aquifer is recovered, inside intervals that are no wider than they need be."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from planted_aquifer import PlantedAquifer

import phreatic
from phreatic.water_table.step1_networks import survey
from phreatic.water_table.step4_scores import hidden_estimates


def on_grid(function, maps, *more):
    return function(*np.meshgrid(maps.lon, maps.lat), *more)


def test_the_surface_is_recovered(planted, model):
    maps = model.maps("2014-12").isel(time=0)
    truth_m = on_grid(planted.head_m, maps, 59)
    mapped = maps["head"].notnull().values
    assert mapped.mean() > 0.97
    assert np.abs(maps["head"] - truth_m).mean() < 0.8
    assert ((maps.head_lower <= truth_m) & (truth_m <= maps.head_upper)).values[mapped].mean() > 0.85
    assert (maps.head_upper - maps.head_lower).median() < 4
    np.testing.assert_allclose(maps.depth, maps.ground - maps["head"], atol=1e-3)
    assert maps.depth_lower.min() >= 0


def test_the_change_is_the_difference_of_the_maps_and_holds_the_truth(planted, model):
    maps, change = model.maps(), model.change_maps().isel(period=0)
    np.testing.assert_allclose(change.change, maps["head"][1] - maps["head"][0], atol=1e-3)
    truth_m = on_grid(planted.head_m, maps, 59) - on_grid(planted.head_m, maps, 0)
    assert np.abs(change.change - truth_m).mean() < 0.25
    assert ((change.change_lower <= truth_m) & (truth_m <= change.change_upper)).mean() > 0.85


def test_the_volume_is_recovered_without_a_step_where_wells_join_or_leave(planted, model):
    maps, storage = model.maps("2010-01"), model.storage()
    area_km2 = np.ones(maps.ground.shape) * 1.11195**2 * np.cos(np.radians(maps.lat.values))[:, None]
    truth_km3 = np.array(
        [(on_grid(planted.head_m, maps, month) * area_km2).sum() * 0.1e-3 for month in range(60)]
    )
    change = storage.change("2010-01", "2014-12").iloc[0]
    assert change.storage_lower_km3 < truth_km3[-1] - truth_km3[0] < change.storage_upper_km3
    assert change.storage_km3 == pytest.approx(truth_km3[-1] - truth_km3[0], rel=0.05)
    assert change.storage_upper_km3 - change.storage_lower_km3 < 0.25 * abs(change.storage_km3)
    error_m = np.diff(storage.series["storage_km3"] - truth_km3) / (area_km2.sum() * 0.1e-3)
    assert np.abs(error_m).max() < 0.08


def test_planned_and_unread_wells_get_an_estimate(planted, model):
    planned = planted.sites(200, seed=1)
    truth_m = planted.heads(planned, 0.3).loc[["2010-01-01", "2014-12-01"]]
    heads = model.heads(planned)
    lower_m, upper_m = heads.interval()
    assert 0.82 < ((lower_m <= truth_m) & (truth_m <= upper_m)).mean(axis=None) < 0.99
    from_terrain = model.heads(planned.drop(columns="elevation_m")).median
    assert (from_terrain - heads.median).abs().median(axis=None) < 0.3
    np.testing.assert_allclose(model.depths(planned).median, planned["elevation_m"] - heads.median, atol=1e-6)
    table = model.site_table()
    assert len(table) == 2 * 85 and (~table["has_readings"]).sum() == 2 * 5
    assert ((table["lower_m"] < table["head_m"]) & (table["head_m"] < table["upper_m"])).all()


def test_a_read_well_keeps_its_own_reading(planted, model):
    read_m = planted.wells(80, unread=5).to_series("W0_3")
    estimate_m = model.heads("W0_3", read_m.index).median["W0_3"]
    assert np.abs(estimate_m.to_numpy() - read_m.to_numpy()).mean() < 0.03


def test_it_beats_both_krigings_at_hidden_wells(model):
    scores = model.scores.query("distance == 'all'").set_index("model")
    assert scores.loc["phreatic", "wells"] == 80
    assert (
        scores.loc["phreatic", "mean_error_m"]
        < 0.3 * scores.loc[["kriged_heads", "kriged_depths"], "mean_error_m"].min()
    )


def test_no_hidden_reading_reaches_its_own_estimate():
    network = survey(PlantedAquifer(months=12).wells(20)).networks[0]
    fold = np.where(np.arange(20) < 18, 0, 1)  # the first fold leaves too few wells, so it is skipped
    before = hidden_estimates([network], fold=fold)
    network.level_m[:, fold == 1] += np.random.default_rng(0).normal(5, 5, (12, 2))
    after = hidden_estimates([network], fold=fold)
    assert len(before) and (before["level_m"] != after["level_m"]).all()
    pd.testing.assert_frame_equal(before.drop(columns="level_m"), after.drop(columns="level_m"))


def test_a_saved_model_answers_alike(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = phreatic.load(tmp_path / "model")
    assert repr(loaded) == repr(model) and "median error" in repr(model)
    xr.testing.assert_allclose(loaded.maps(), model.maps(), atol=1e-4)
    pd.testing.assert_frame_equal(
        loaded.heads().change("2010-01", "2014-12"), model.heads().change("2010-01", "2014-12")
    )
    assert loaded.plot().get_title() == "2014-12"
