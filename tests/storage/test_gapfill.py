import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from phreatic.storage.gap_scores import score_gap_filling
from phreatic.storage.gapfill import fill_gaps

MONTH = np.arange(120)
CYCLE = 50 * np.sin(np.pi * MONTH / 6 + 1) - 0.8 * MONTH
LONG_GAP = slice(60, 71)


def without(series, gap):
    series = series.copy()
    series[gap] = np.nan
    return series


def test_cubic_spline_is_scipys():
    series = without(np.random.default_rng(0).normal(size=120), LONG_GAP)
    seen = np.isfinite(series)
    np.testing.assert_allclose(
        fill_gaps(series, "cubic_spline"), CubicSpline(MONTH[seen], series[seen])(MONTH)
    )


def test_seasonal_spline_recovers_trend_seasons_and_the_land_models_weather():
    np.testing.assert_allclose(fill_gaps(without(CYCLE, LONG_GAP), "seasonal_spline"), CYCLE, atol=0.01)
    land = np.random.default_rng(0).normal(0, 30, 120)
    truth = CYCLE + 0.7 * land
    np.testing.assert_allclose(fill_gaps(without(truth, LONG_GAP), "seasonal_spline", land), truth, atol=0.01)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.booleans(), min_size=2, max_size=60), st.sampled_from(["seasonal_spline", "cubic_spline"]))
def test_observed_months_stay_and_nothing_is_extrapolated(seen, method):
    seen = np.array(seen)
    series = np.column_stack(
        [without(CYCLE[: seen.size], ~seen), CYCLE[: seen.size], np.full(seen.size, np.nan)]
    )
    filled = fill_gaps(series, method)
    np.testing.assert_array_equal(filled[np.isfinite(series)], series[np.isfinite(series)])
    between = np.maximum.accumulate(seen) & np.maximum.accumulate(seen[::-1])[::-1]
    np.testing.assert_array_equal(np.isfinite(filled[:, 0]), between)
    assert np.isnan(filled[:, 2]).all()


def test_gaps_past_the_limit_stay():
    filled = fill_gaps(without(CYCLE, [5, 6, 20, 21, 22]), "seasonal_spline", longest=2)
    assert np.flatnonzero(np.isnan(filled)).tolist() == [20, 21, 22]


def test_scores_cannot_see_the_hidden_months():
    noise = xr.DataArray(np.random.default_rng(0).normal(0, 10, (120, 5, 5)), dims=["time", "lat", "lon"])
    storage = xr.Dataset(
        {"tws": noise, "gws": noise, "tws_filled": noise > 999}, attrs={"gapfill": "cubic_spline"}
    )
    scores = score_gap_filling(storage)
    assert len(scores) == 9 and set(scores.method[scores.selected]) == {"cubic_spline"}
    assert scores.rmse_mm.min() > 10  # nothing can beat white noise's own spread
    assert scores.rmse_mm[0] == pytest.approx(11.5, abs=1.5)
