"""A new datum is mended wherever it falls, and what the water did is left as it was read."""

import numpy as np
import pandas as pd
import pytest
from rain_fed import DAYS, as_wells, decided, depths_m, rain_mm, rise_m

from phreatic.wells.hindsight.chain import screen_with_hindsight

TRAINING = ("2013-01", "2017-12")


def error_m(depths, true, training=TRAINING):
    """The screened heads of the first well less the true ones, and the decisions."""
    screened = screen_with_hindsight(as_wells(depths), training)
    return (screened.to_series() - as_wells(true).to_series()).dropna(), decided(screened)


@pytest.mark.parametrize("every", [1, 7, 30])
@pytest.mark.parametrize("size_m", [10, -10])
@pytest.mark.parametrize(
    "day", ["2010-06-01", "2013-01-01", "2015-06-01", "2017-09-01", "2018-01-01", "2019-09-01"]
)
def test_a_jump_is_mended_to_the_datum_at_the_end_of_training(every, size_m, day):
    true = depths_m(4, every)
    depths = true.copy()
    depths.loc[day:, "W00"] -= size_m
    error, decisions = error_m(depths, true)
    assert decisions == {("W00", "datum jump")}
    assert len(error) == len(true)
    assert np.ptp(error) < (0.3 if every == 1 else 0.7)
    assert error[TRAINING[1]].mean() == pytest.approx(size_m if day < "2018" else 0, abs=1e-9)


@pytest.mark.parametrize("gap", [slice(0), slice("2014-09", "2015-05")])
@pytest.mark.parametrize("every", [1, 91, 365])
def test_a_jump_in_a_falling_well_keeps_the_fall_also_across_a_gap(gap, every):
    true = depths_m(4, every).add(np.arange(0, len(DAYS), every) / 365, axis=0)
    depths = true.copy()
    depths.loc["2015-01":, "W00"] += 25
    depths.loc[depths["W00"][gap].index if every < 365 else [], "W00"] = np.nan
    error, decisions = error_m(depths, true, None)
    assert decisions == {("W00", "datum jump")}
    assert np.ptp(error) < 1


def test_mending_never_lifts_water_out_of_the_ground():
    true = depths_m(4)
    true["W00"] -= true["W00"].min() - 1
    depths = true.copy()
    depths.loc["2015":, "W00"] -= 10
    error, decisions = error_m(depths, true)
    assert decisions == {("W00", "datum jump")}
    assert error.abs().max() < 0.1


@pytest.mark.parametrize(("last", "reason"), [("2015-04", "passing offset"), ("2016-12", "datum jump")])
def test_an_offset_that_ends_leaves_the_rest_untouched(last, reason):
    true = depths_m(4)
    depths = true.copy()
    depths.loc["2015-01":last, "W00"] += 6
    error, decisions = error_m(depths, true)
    assert decisions == {("W00", reason)}
    assert error.abs().max() < 0.1
    assert error[:"2014"].abs().max() < 1e-9


@pytest.mark.parametrize("recession_days", [1, 30, 200, 1500])
@pytest.mark.parametrize("day", ["2015-04-01", "2019-01-10", "2019-09-01", "2019-12-10"])
@pytest.mark.parametrize("seed", range(3))
def test_a_storm_at_a_lone_well_is_left_as_read(recession_days, day, seed):
    rain = rain_mm(seed)
    rain[day:] *= 1.2
    rain[day] = 107
    depths = (30 - rise_m(rain, recession_days, 0.05)).to_frame("W00")
    assert depths["W00"].diff()[day] < -1.5
    assert not decided(screen_with_hindsight(as_wells(depths)))


@pytest.mark.parametrize("readings_after", [0, 1, 4])
def test_two_deep_readings_move_no_other(readings_after):
    depths = depths_m(4, 91).iloc[: 32 + readings_after]
    depths.iloc[30:32, 0] += [12, 13]
    error, _ = error_m(depths, depths)
    assert len(error) >= len(depths) - 2
    assert not error.any()


def test_a_pump_that_runs_every_summer_is_no_datum():
    depths = depths_m(4)
    depths.loc[DAYS.month.isin([6, 7, 8]), "W00"] += 8
    assert not decided(screen_with_hindsight(as_wells(depths)))


def test_a_recovery_over_several_readings_is_no_datum():
    depths = depths_m(4, 30)
    depths["W00"] -= 12 * (1 - 0.45 ** np.clip(np.arange(len(depths)) - 60, 0, None))
    assert not decided(screen_with_hindsight(as_wells(depths)))


def test_a_stuck_logger_that_catches_up_is_no_datum():
    depths = depths_m(4).add(np.arange(len(DAYS)) / 100, axis=0)
    depths.loc["2015-01":"2015-12", "W00"] = depths.loc["2015-01-01", "W00"]
    assert decided(screen_with_hindsight(as_wells(depths))) == {("W00", "flat line")}


def test_only_wells_of_the_same_aquifer_vouch_for_a_step():
    depths = depths_m(6)
    depths.loc["2015":] += 10
    assert not decided(screen_with_hindsight(as_wells(depths)))
    apart = as_wells(depths, aquifer=["deep", *["shallow"] * 5])
    assert decided(screen_with_hindsight(apart)) == {("W00", "datum jump")}


@pytest.mark.parametrize("seed", range(10))
def test_the_training_period_chooses_each_wells_datum_and_nothing_else(seed):
    rng, depths = np.random.default_rng(seed), depths_m(6, 7, seed)
    for start, well in rng.integers([len(depths), 6], size=(10, 2)):
        depths.iloc[start : start + rng.choice([1, 2, 20, 1000]), well] += rng.choice([-12, 8, 50])
    wells = as_wells(depths)
    one, other = (screen_with_hindsight(wells, period).readings for period in (TRAINING, None))
    assert len(one) < len(wells.readings)
    pd.testing.assert_index_equal(one.index, other.index)
    assert (one["level_m"] - other["level_m"]).groupby(one["well_id"]).std().max() < 1e-9
