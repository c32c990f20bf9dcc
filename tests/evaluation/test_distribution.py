import numpy as np
import pandas as pd
import pytest
from scipy import stats

from phreatic.errors import InputError
from phreatic.evaluation.distribution import Distribution, Draws

TIME, WELLS = pd.date_range("2010-01", periods=48, freq="MS"), pd.Index(["A", "B", "C", "D"], name="well_id")
YEARS = (TIME - TIME[0]).days.to_numpy()[:, None] / 365.25


@pytest.fixture(scope="module")
def falling():
    """Levels fall 0.5 m a year. A shared error of 0.3 m lasts throughout, and each level has 0.4 m more."""
    mean_m = 10 - 0.5 * YEARS + np.sin(2 * np.pi * TIME.month.to_numpy()[:, None] / 12) + np.arange(4)

    def draw(number):
        rng = np.random.default_rng(number)
        return rng.normal(0, 0.3) + rng.normal(0, 0.4, mean_m.shape)

    return Distribution.normal(TIME, WELLS, mean_m, np.full(mean_m.shape, 0.5), errors_m=Draws(2000, draw))


@pytest.mark.parametrize("probability", [0.001, 0.05, 0.3, 0.5, 0.95, 0.99])
def test_quantiles_and_probabilities_are_scipys(falling, probability):
    expected_m = stats.norm.ppf(probability, falling.median, 0.5)
    np.testing.assert_allclose(falling.quantile(probability), expected_m)
    np.testing.assert_allclose(falling.probability_below(expected_m), probability)


def test_samples_keep_their_skew():
    samples_m = np.random.default_rng(0).lognormal(0, 0.5, (20_000, 1, 1))
    skewed = Distribution.from_samples(TIME[:1], WELLS[:1], samples_m)
    for level_m in (0.6, 1.2, 2):
        expected = stats.lognorm.cdf(level_m, 0.5)
        assert skewed.probability_below(level_m).iloc[0, 0] == pytest.approx(expected, abs=0.015)


def test_a_mean_keeps_the_shared_error_and_a_change_loses_it(falling):
    lower_m, upper_m = falling.mean().interval()
    np.testing.assert_allclose((upper_m - lower_m) / 2 / 1.645, np.hypot(0.3, 0.4 / 2), rtol=0.06)
    change = falling.change("2010", "2013")
    np.testing.assert_allclose(change["change_m"], -1.5, atol=0.01)
    np.testing.assert_allclose(change["upper_m"] - change["change_m"], 1.645 * 0.4 / np.sqrt(6), rtol=0.06)


def test_a_trend_ignores_the_season(falling):
    trend = falling.sel("B", first="2010-04").trend().loc["B"]
    assert trend["trend_m_per_year"] == pytest.approx(-0.5)
    assert -0.65 < trend["lower_m_per_year"] < -0.5 < trend["upper_m_per_year"] < -0.35


def test_weights_and_thresholds_go_by_name(falling):
    mean = falling.mean(pd.Series({"D": 3, "A": 1}, name="valley"))
    np.testing.assert_allclose(mean.median["valley"], falling.median["A"] + 2.25)
    chance = falling.probability_below(pd.Series({"C": 100, "A": -100})).iloc[0]
    np.testing.assert_allclose(chance, [0, np.nan, 1, np.nan])


def test_thresholds_may_go_by_date_and_years_may_be_numbers(falling):
    np.testing.assert_allclose(falling.probability_below(falling.median["B"])["B"], 0.5)
    assert falling.probability_below({"A": 100})["A"].eq(1).all()
    pd.testing.assert_frame_equal(falling.trend(2011, 2013), falling.trend("2011-01", "2013-12"))


def test_it_is_saved_whole(falling, tmp_path):
    falling.save(tmp_path / "levels")
    again = Distribution.load(tmp_path / "levels")
    pd.testing.assert_frame_equal(again.to_frame(), falling.to_frame())
    pd.testing.assert_frame_equal(again.trend(), falling.trend(), rtol=1e-5)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda levels: levels.interval(90), "between 0 and 1"),
        (lambda levels: levels.sel("E"), "no place 'E'"),
        (lambda levels: levels.probability_below(pd.Series({"a": 1})), "no place 'a'"),
        (lambda levels: levels.change("spring", "2012"), "spring is no date"),
        (lambda levels: levels.change("2009", "2012"), "no level for 2009"),
        (lambda levels: Distribution(TIME, WELLS, levels.quantiles_m).trend(), "go together"),
    ],
)
def test_a_question_without_an_answer_says_why(falling, ask, words):
    with pytest.raises(InputError, match=words):
        ask(falling)


def test_large_errors_kept_in_half_precision_give_finite_bounds():
    time, errors_m = pd.to_datetime(["2000-01-01", "2001-01-01"]), np.zeros((2, 2, 1), "float16")
    errors_m[:, 1, 0] = 300, -300
    levels = Distribution.normal(time, pd.Index(["A"]), np.zeros((2, 1)), np.ones((2, 1)), errors_m=errors_m)
    assert levels.change(2000, 2001)["upper_m"].item() == pytest.approx(300 * 1.644854)
