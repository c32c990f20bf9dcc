import numpy as np
import pandas as pd

from phreatic.evaluation.climatology import climatology
from phreatic.reconstruct.models.baselines import regression, straight_line


def test_climatology_is_the_calendar_mean():
    level_m = np.random.default_rng(0).normal(size=(50, 3))
    expected = pd.DataFrame(level_m).groupby(np.arange(50) % 12).transform("mean")
    np.testing.assert_allclose(climatology(level_m), expected)


def test_months_never_read_are_interpolated_round_the_year():
    level_m = np.full((24, 1), np.nan)
    level_m[[2, 8], 0] = 0, 6
    np.testing.assert_allclose(climatology(level_m)[:12, 0], [2, 1, 0, 1, 2, 3, 4, 5, 6, 5, 4, 3])


def test_regression_recovers_a_planted_slope():
    storage_mm = np.random.default_rng(0).normal(0, 50, (72, 2))
    level_m = storage_mm * [0.01, -0.02] + np.cos(np.arange(72) * np.pi / 6)[:, None]
    seen_m = np.where(np.arange(72)[:, None] >= 24, level_m, np.nan)
    np.testing.assert_allclose(regression(seen_m, storage_mm), level_m, atol=1e-9)


def test_a_straight_line_runs_on_through_unread_years():
    level_m = (0.02 * np.arange(72) + np.cos(np.arange(72) * np.pi / 6))[:, None]
    np.testing.assert_allclose(
        straight_line(np.where(np.arange(72)[:, None] >= 36, level_m, np.nan)), level_m
    )


def test_two_readings_at_one_storage_give_no_wild_slope():
    storage_mm = np.random.default_rng(0).normal(0, 50, (72, 2))
    storage_mm[71] = storage_mm[59] + 0.1
    level_m = np.random.default_rng(1).normal(0, 0.3, (72, 2))
    level_m[:59, 0] = np.nan
    assert np.abs(regression(level_m, storage_mm)).max() < 2
