"""Planted faults are found, and planted floods and droughts are left alone."""

import numpy as np
import pandas as pd
import pytest

from phreatic.wells.decisions import kept_readings
from phreatic.wells.screen import screen_for_forecasts, screen_for_maps

SITES = pd.DataFrame({"well_id": list("abcdef"), "lon": np.arange(6) / 10, "lat": 0.0, "aquifer": None})
SAMPLING = pytest.mark.parametrize("every", ["D", "7D", "MS", "QS"])


def hydrographs(every, seed=0):
    days = pd.date_range("2010-01-01", "2019-12-31", freq=every, name="date")
    rng, years = np.random.default_rng(seed), (days - days[0]).days.to_numpy()[:, None] / 365.25
    level_m = 100 + np.sin(2 * np.pi * years) - 0.2 * years + rng.normal(0, 0.02, (len(days), 6))
    return pd.DataFrame(level_m, days, pd.Index(SITES["well_id"]))


def as_readings(levels):
    return levels.T.stack().dropna().reset_index(name="level_m").astype({"well_id": "category"})


def both(levels):
    readings = as_readings(levels)
    return screen_for_maps(readings, SITES)[-1], screen_for_forecasts(readings, SITES)[-1]


@SAMPLING
@pytest.mark.parametrize(
    ("where", "sizes_m"), [([20], [25]), ([20, 21], [-900, -40]), ([20, 22], [40, 40]), ([-1], [40])]
)
def test_spikes_and_nothing_else_are_set_aside(every, where, sizes_m):
    levels = hydrographs(every)
    levels.iloc[where, 0] += sizes_m
    for decisions in both(levels)[: 1 if every == "QS" and len(where) > 1 else 2]:
        assert decisions[["well_id", "date", "reason"]].to_numpy().tolist() == [
            ["a", date, "spike"] for date in levels.index[where]
        ]


@SAMPLING
def test_a_drought_and_a_flood_across_the_network_survive(every):
    levels = hydrographs(every)
    levels.loc["2013":"2014"] -= 12
    levels.iloc[-10] += 12
    assert not any(map(len, both(levels)))


@SAMPLING
@pytest.mark.parametrize("recession_days", [10, 100, 400])
def test_a_flood_at_one_well_survives_hindsight(every, recession_days):
    levels = hydrographs(every)
    since = (levels.index - pd.Timestamp("2015-01-01")).days.to_numpy()
    levels["a"] += 4 * np.exp(-np.abs(since) / recession_days) * (since >= 0)
    assert both(levels)[0].empty


@SAMPLING
def test_a_datum_jump_is_mended_for_maps(every):
    true = hydrographs(every)
    levels = true.copy()
    levels.loc[:"2014", "a"] -= 15
    mended, _, decisions = screen_for_maps(as_readings(levels), SITES)
    assert decisions[["well_id", "reason", "action"]].to_numpy().tolist() == [["a", "datum jump", "shifted"]]
    np.testing.assert_allclose(mended["level_m"], as_readings(true)["level_m"], atol=0.3)


@pytest.mark.parametrize(("shift_m", "held_days"), [(8, 30), (250, 90)])
def test_forecasts_take_a_well_back_after_a_lasting_shift(shift_m, held_days):
    levels = hydrographs("D")
    levels.loc["2015":, "a"] += shift_m
    assert both(levels)[1]["reason"].tolist() == ["spike"] * held_days + ["lasting shift"]


def test_a_stuck_logger_is_set_aside_but_a_still_month_is_not():
    levels = hydrographs("D")
    levels.iloc[1000:1200, 0] = levels.iloc[1000, 0]
    levels.iloc[1000:1030, 1] = levels.iloc[1000, 1]
    maps, forecasts = both(levels)
    assert maps["date"].tolist() == list(levels.index[1001:1200])
    assert forecasts["date"].tolist() == list(levels.index[1090:1200])
    assert len(kept_readings(as_readings(levels), [maps, forecasts])) == levels.size - 199


def faulty(seed):
    rng, levels = np.random.default_rng(seed), hydrographs("7D", seed)
    for _ in range(25):
        start, well = rng.integers(len(levels)), rng.integers(6)
        rows = slice(start, start + rng.choice([1, 2, 20, 1000]))
        changes = [levels.iloc[rows, well] + rng.choice([-50, -8, 6, 20]), levels.iloc[start, well], np.nan]
        levels.iloc[rows, well] = changes[rng.choice(3, p=[0.8, 0.1, 0.1])]
    return levels


@pytest.mark.parametrize("seed", range(10))
def test_no_reading_changes_the_fate_of_an_earlier_one(seed):
    readings = as_readings(faulty(seed))
    kept, decisions = screen_for_forecasts(readings, SITES)
    assert len(kept) < len(readings)
    for day in decisions["date"].sample(4, random_state=seed, replace=True):
        known = screen_for_forecasts(readings[readings["date"] <= day], SITES)[0]
        pd.testing.assert_frame_equal(known, kept[kept["date"] <= day])
