import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import false_discovery_control, mstats
from statsmodels.api import OLS

from phreatic.evaluation.significance import discoveries
from phreatic.evaluation.slopes import fit_lines, fit_slopes, least_squares_slopes

MONTH = np.arange(250)
SEASON = 5 * np.sin(MONTH * np.pi / 6)[:, None]


def red_noise(rng, persistence, series, months=250):
    shocks = rng.normal(size=(months, series))
    shocks[1:] *= np.sqrt(1 - persistence**2)
    return lfilter([1], [1, -persistence], shocks, axis=0)


def test_slopes_equal_statsmodels_and_scipy_whatever_the_gaps():
    rng = np.random.default_rng(0)
    values = (0.02 * MONTH[:, None] + SEASON + red_noise(rng, 0.5, 4))[:120]
    values[rng.random(values.shape) < [0, 0, 0.1, 0.4]] = np.nan
    slopes = fit_slopes(values, MONTH[:120] + 396)
    design = np.column_stack([MONTH[:120], np.tile(np.eye(12), (10, 1))])
    for index, series in enumerate(values.T):
        assert slopes.trend[index] == pytest.approx(OLS(series, design, missing="drop").fit().params[0])
        years = np.ma.masked_invalid(series.reshape(10, 12))
        assert slopes.sen_slope[index] == pytest.approx(mstats.sen_seasonal_slopes(years)[1] / 12, rel=1e-4)
    np.testing.assert_allclose(least_squares_slopes(values, MONTH[:120]), slopes.trend)


def test_a_season_cut_off_mid_year_is_no_trend_and_outliers_leave_sen_alone():
    values = np.hstack([SEASON[3:34], np.full((31, 1), 7.3), 0.1 * MONTH[3:34, None]])
    values[0, 2] = 500
    slopes = fit_slopes(values, MONTH[3:34])
    np.testing.assert_allclose(slopes.trend[:2], 0, atol=1e-12)
    assert (slopes.p_value[:2] > 0.5).all()
    assert slopes.sen_slope[2] == pytest.approx(0.1, rel=1e-4)


def test_under_two_years_give_no_trend():
    assert np.isnan(fit_slopes(np.arange(23.0)[:, None], MONTH[:23])).all()


@pytest.mark.parametrize(
    ("months", "slow", "fast_share"),
    [(250, 0, 0), (250, 0.9, 0), (250, 0.98, 0), (250, 0.98, 0.7), (108, 0.95, 0.7), (60, 0.9, 0)],
)
def test_persistence_alone_is_rarely_called_a_trend(months, slow, fast_share):
    rng = np.random.default_rng(1)
    noise = red_noise(rng, slow, 1500, months) + fast_share * red_noise(rng, 0.6, 1500, months)
    slopes = fit_slopes(noise + SEASON[:months], MONTH[:months])
    assert np.mean(slopes.p_value < 0.05) <= 0.05


def test_without_a_trend_few_pixels_of_a_correlated_map_are_significant_over_many_seeds():
    shares = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        field = red_noise(rng, 0.98, 1) + 0.5 * red_noise(rng, 0.9, 20)
        shares.append(discoveries(fit_slopes(field, MONTH).p_value).mean())
    assert np.mean(shares) <= 0.05


def test_a_planted_trend_is_found_in_most_pixels():
    values = -0.02 * MONTH[:, None] + SEASON + red_noise(np.random.default_rng(2), 0.7, 300)
    slopes = fit_slopes(values, MONTH)
    assert discoveries(slopes.p_value).mean() > 0.9
    assert np.mean((slopes.trend_lower < -0.02) & (slopes.trend_upper > -0.02)) >= 0.83


def test_a_change_that_happened_is_stated_even_if_wandering_could_have_made_it():
    walks = np.random.default_rng(3).normal(size=(250, 300)).cumsum(axis=0)
    slopes = fit_slopes(walks, MONTH)
    assert np.mean(slopes.trend_lower * slopes.trend_upper > 0) > 0.7 > 0.3 > np.mean(slopes.p_value < 0.05)


def test_the_error_of_a_line_is_statsmodels_through_yearly_means():
    values = red_noise(np.random.default_rng(4), 0.8, 1, 240)
    design = np.column_stack([MONTH[:240:12], np.ones(20)])
    fit, line = OLS(values.reshape(20, 12).mean(axis=1), design).fit(), fit_lines(values, MONTH[:240])
    np.testing.assert_allclose(
        [line.slope - line.margin, line.slope + line.margin], fit.conf_int(0.1)[0][:, None]
    )


def test_a_smooth_reconstruction_is_only_as_sure_as_its_model():
    values = np.tile(-0.02 * MONTH[:, None] + SEASON, 2)
    slopes = fit_slopes(values, MONTH, model_sd=np.array([0.001, 0.02]))
    assert discoveries(slopes.p_value).tolist() == [True, False]


@pytest.mark.parametrize("seed", range(5))
def test_discoveries_equal_scipy(seed):
    p_value = np.random.default_rng(seed).random(200) ** (1 + seed)
    found = discoveries(np.append(p_value, np.nan))
    assert found.tolist() == [*(false_discovery_control(p_value) <= 0.05), False]
