import numpy as np
import pytest

from phreatic.simulate.noise import Kalman, Noise

NOISE = Noise(0.01, np.array([0.1, 0.2, 0.3, 1.0]))


def test_the_filter_agrees_with_dense_algebra():
    rng = np.random.default_rng(0)
    day, read, values = rng.integers(1, 30, 60).cumsum(), rng.random(60) < 0.6, rng.normal(size=(60, 2))
    kalman = Kalman(NOISE, day, np.where(read, 0, np.inf), level_m2=5)
    covariance = NOISE.covariance_m2(day[:, None] - day) + 5
    root = np.linalg.cholesky(covariance[np.ix_(read, read)] + 0.01 * np.eye(read.sum()))
    weights = covariance[:, read] @ np.linalg.inv(root @ root.T)
    np.testing.assert_allclose(kalman.whiten(values)[read], np.linalg.solve(root, values[read]), atol=1e-9)
    np.testing.assert_allclose(kalman.smooth(values), weights @ values[read], atol=1e-9)
    np.testing.assert_allclose(
        kalman.variance_m2(), np.diag(covariance - weights @ covariance[read]), atol=1e-9
    )
    assert kalman.states_m(values[:, 0])[-1].sum() == pytest.approx(weights[-1] @ values[read, 0])


@pytest.mark.parametrize("every_days", [1, 30])
def test_the_fit_recovers_the_variogram(every_days):
    rng, day, lags = np.random.default_rng(0), np.arange(0, 7000, every_days), np.array([30, 180, 1000])
    paths = (NOISE.paths_m(rng.normal(size=(4, 7000))).sum(axis=0)[day] for _ in range(20))
    fits = [Noise.fit(day, path + rng.normal(0, 0.1, len(day)), 0) for path in paths]
    truth, *found = (one.reading_m2 + one.wander_m2.sum() - one.covariance_m2(lags) for one in [NOISE, *fits])
    np.testing.assert_allclose(np.median(found, axis=0), truth, rtol=0.15)
