import numpy as np
import pytest

from phreatic.reconstruct.residuals import NOISE, PERSISTENCE, WANDER, smooth, whiten

LAGS = np.abs(np.subtract.outer(np.arange(30), np.arange(30)))
COVARIANCE = WANDER * PERSISTENCE**LAGS


@pytest.mark.parametrize("seed", range(5))
def test_filter_matches_the_dense_gaussian_process(seed):
    rng = np.random.default_rng(seed)
    read, columns = rng.random(30) < 0.5, rng.normal(size=(30, 3))
    precision = np.linalg.inv(COVARIANCE[read][:, read] + NOISE * np.eye(read.sum()))

    white = whiten(columns[:, None], read[:, None])[:, 0]
    np.testing.assert_allclose(white.T @ white, columns[read].T @ precision @ columns[read])

    wander = smooth(np.where(read, columns[:, 0], np.nan)[:, None])[:, 0]
    np.testing.assert_allclose(wander, COVARIANCE[:, read] @ precision @ columns[read, 0], atol=1e-12)
