"""Nothing after an origin's Sunday reaches its forecast, and nothing scored is fitted on."""

import numpy as np
import pandas as pd
import pytest
from well_network import TEST, fit, make_network, scores_of

MODELS = ("ridge", "shrunk_ridge", "trees", "stgpm", "gru", "lstm")
SETTINGS = {"imputation": "stl", "unseen_wells": 1, "horizon": 2}
FORECAST = ["well_id", "origin", "date", "head_m", "lower_m", "upper_m"]


@pytest.fixture(scope="module")
def network():
    readings, sites, weather = make_network(wells=5, years=4)
    gaps = readings["date"].dt.month.eq(6) & readings["well_id"].eq("001")
    late_start = readings["date"].lt("2019-04-01") & readings["well_id"].eq("004")
    return readings[~gaps & ~late_start], sites, weather


@pytest.fixture(scope="module")
def untouched(network):
    return fit(*network, models=MODELS, **SETTINGS)


@pytest.mark.parametrize(
    "monday", [pd.Timestamp(TEST[0]), pd.Timestamp("2019-06-17")], ids=["first", "in a gap"]
)
def test_changing_everything_from_a_monday_leaves_earlier_forecasts(network, untouched, monday):
    readings, sites, weather = (table.copy() for table in network)
    rng = np.random.default_rng(1)
    later = readings["date"] >= monday
    readings.loc[later, "level_m"] += rng.normal(1000, 5, later.sum())
    weather.loc[weather["date"] >= monday, ["precipitation_mm", "temperature_c", "pumping"]] += 5
    changed = fit(
        readings[~later | (rng.random(len(readings)) < 0.3)], sites, weather, models=MODELS, **SETTINGS
    )

    for model in untouched.hindcasts:
        before, after = (fitted.hindcasts[model].to_frame() for fitted in (untouched, changed))
        earlier = [table.loc[table["origin"] < monday, FORECAST] for table in (before, after)]
        assert len(earlier[0]) and earlier[0].notna().all(axis=None)
        pd.testing.assert_frame_equal(*earlier, atol=1e-6, rtol=0, obj=model)
        assert after["head_m"].max() > before["head_m"].max() + 500
    np.testing.assert_array_equal(changed.ensemble.blend.weights, untouched.ensemble.blend.weights)


def test_an_unseen_well_changes_no_other_wells_hindcast(network):
    readings, sites, weather = network
    before = fit(*network, **SETTINGS)
    unseen = before.wells.query("status == 'unseen'")["well_id"].item()
    noise = np.random.default_rng(0).normal(size=len(readings)) * readings["well_id"].eq(unseen)
    after = fit(readings.assign(level_m=readings["level_m"] + noise), sites, weather, **SETTINGS)

    pd.testing.assert_frame_equal(*(run.hindcast.query(f"well_id != '{unseen}'") for run in (before, after)))
    assert scores_of(before).loc["unseen_wells", "wells"].eq(1).all()
    assert scores_of(before).loc[("unseen_wells", 1), "skill"] > 0.5
