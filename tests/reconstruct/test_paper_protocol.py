import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from statsmodels.api import OLS

from phreatic.evaluation.significance import clark_west, diebold_mariano, mean_error
from phreatic.reconstruct.paper import protocol as paper

HIDDEN = np.arange(60) >= 48


@pytest.fixture
def field():
    coords = {"time": pd.date_range("2018-01", periods=60, freq="MS"), "lat": range(4), "lon": range(5)}
    return xr.DataArray(np.random.default_rng(0).normal(size=(60, 4, 5)), coords)


def noisy(field, size, seed=1):
    return field + size * np.random.default_rng(seed).normal(size=field.shape)


def scored(field, **models):
    estimates = {"climatology": paper.climatology_maps(field.where(~HIDDEN[:, None, None])), **models}
    return paper.score_pixels(estimates, field, HIDDEN).expand_dims(interpolation=["idw"])


def test_scores_equal_scikit_learn_with_the_datum_taken_from_earlier_months(field):
    estimate = noisy(field, 0.5) + 100 + 0.3 * HIDDEN[:, None, None]
    pixel = scored(field, pooled=estimate).sel(interpolation="idw", model="pooled", lat=2, lon=3)
    observed, values = field.values[:, 2, 3], estimate.values[:, 2, 3]
    values = values - np.mean(values[:48] - observed[:48])
    for name, oracle in (("r2", r2_score), ("rmse", root_mean_squared_error), ("mae", mean_absolute_error)):
        assert pixel[name] == pytest.approx(oracle(observed[48:], values[48:]))


def test_climatology_knows_only_the_months_it_was_given(field):
    earlier = field.where(~HIDDEN[:, None, None] & (field.time.dt.month != 2).values[:, None, None])
    means = paper.climatology_maps(earlier)
    np.testing.assert_allclose(means[48], field[:48:12].mean("time"))
    np.testing.assert_allclose(means[49], (means[48] + means[50]) / 2)


def test_the_table_shows_what_leaving_out_bad_pixels_hides(field):
    estimate = noisy(field, np.array([0.01, 0.01, 0.01, 5])[:, None])
    estimate[:, 0, :4] = np.nan
    masks = {"region": np.ones((4, 5), dtype=bool), "empty": np.zeros((4, 5), dtype=bool)}
    table = paper.score_table(scored(field, pooled=estimate), masks).set_index(["area", "model"])
    row = table.loc["region", "pooled"]
    assert (row.pixels, row.pixels_unscored, row.months) == (20, 4, 12)
    assert (row.share_r2_below_0, row.share_r2_above_0_7) == (5 / 16, 11 / 16)
    assert row.r2_valid > 0.99
    assert row.r2_all < 0
    assert table.r2_all["region", "climatology"] < 0
    assert table.loc["empty"].r2_all.isna().all()


def test_comparisons_find_the_better_model_and_say_which_are_nested(field):
    models = {
        "transformer": noisy(field, 1),
        "transformer_kfea": noisy(field, 0.05, 2),
        "lstm": noisy(field, 4, 3),
    }
    table = paper.comparison_table(scored(field, **models)).set_index(["model", "reference", "test"])
    assert table.share_significant["transformer_kfea", "transformer", "clark_west"] > 0.7
    assert table.share_significant["lstm", "transformer", "diebold_mariano"] == 0
    assert set(table[table.nested].index.droplevel("test")) == {("transformer_kfea", "transformer")}


def test_one_model_with_quarterly_wells_is_tested_against_climatology(field):
    quarterly = field.where(field.time.dt.month % 3 == 1)
    table = paper.comparison_table(scored(quarterly, pooled=field))
    assert table[["model", "reference", "pixels"]].values.tolist() == [["pooled", "climatology", 20]] * 2


def test_the_standard_error_is_newey_and_wests_with_their_small_sample_bias_removed():
    values = lfilter([1], [1, -0.6], np.random.default_rng(2).normal(size=(100, 1)), axis=0)
    oracle = OLS(values, np.ones(100)).fit(cov_type="HAC", cov_kwds={"maxlags": 12}).bse
    assert mean_error(values)[0] == pytest.approx(oracle / np.sqrt(1 - 0.13 + 0.13**2 / 3), rel=1e-4)
    white = np.random.default_rng(3).normal(size=(12, 20_000))
    assert np.mean(mean_error(white)[0] ** 2) == pytest.approx(1 / 12, rel=0.02)


@pytest.mark.parametrize(("months", "persistence"), [(12, 0), (12, 0.5), (50, 0.8)])
def test_equally_good_models_differ_about_one_time_in_twenty(months, persistence):
    shocks = np.random.default_rng(4).normal(size=(2, months + 30, 4000))
    first, second = lfilter([1], [1, -persistence], shocks, axis=1)[:, 30:]
    zero = np.zeros_like(first)
    assert 0.03 < np.mean(diebold_mariano(first, second, zero) < 0.05) < 0.08
    assert 0.03 < np.mean(clark_west(first, zero, second) < 0.05) < 0.08


def test_hidden_months_without_a_map_give_blank_scores(field):
    pixels = scored(field.where(~HIDDEN[:, None, None]), pooled=field)
    assert pixels.r2.isnull().all()
    assert paper.comparison_table(pixels).pixels.tolist() == [0, 0]
    assert paper.score_table(pixels, {"region": np.ones((4, 5), dtype=bool)}).pixels.tolist() == [0, 0]
