import numpy as np
import pytest

from phreatic.interpolation.anomalies import well_anomalies
from phreatic.interpolation.methods import interpolate

MONTHS = np.arange(60)[:, None] - 29.5


@pytest.fixture
def network():
    rng = np.random.default_rng(0)
    return rng, rng.uniform([100, 30], [108, 36], (200, 2)), rng.uniform(100, 900, 200)


@pytest.mark.parametrize("method", ["kriging", "idw"])
def test_wells_that_join_late_in_a_steady_decline_leave_no_step(network, method):
    rng, points, datum_m = network
    level_m = datum_m - 0.05 * MONTHS + rng.normal(0, 0.05, (60, 200))
    level_m[:30, ::2] = np.nan
    anomaly_m, fitted_m = well_anomalies(level_m, points)
    np.testing.assert_allclose(fitted_m, datum_m, atol=0.04)
    series_m = interpolate(method, anomaly_m, points, points + 0.1)[0].mean(axis=1)
    np.testing.assert_allclose(np.diff(series_m), -0.05, atol=0.025)  # own means would step 0.37 m


def test_a_late_well_takes_the_decline_of_its_own_neighbourhood(network):
    _, points, datum_m = network
    level_m = datum_m - 0.025 * (points[:, 0] - 100) * MONTHS
    level_m[:30, ::2] = np.nan
    error_m = (well_anomalies(level_m, points)[1] - datum_m)[::2]
    assert np.std(error_m) < 0.3  # one signal for the whole region would leave 0.87 m


def test_a_relay_of_short_records_keeps_the_whole_decline(network):
    rng, points, datum_m = network
    start = rng.integers(-11, 60, 200)
    read = (np.arange(60)[:, None] >= start) & (np.arange(60)[:, None] < start + 12)
    anomaly_m, _ = well_anomalies(np.where(read, datum_m - 0.05 * MONTHS, np.nan), points)
    np.testing.assert_allclose(anomaly_m[read], (-0.05 * MONTHS * read)[read], atol=1e-6)


def test_wells_read_in_the_same_months_keep_their_own_means(network):
    rng, points, datum_m = network
    level_m = datum_m + rng.normal(size=(60, 200))
    level_m[1::3] = level_m[2::3] = level_m[:, 0] = np.nan
    anomaly_m, fitted_m = well_anomalies(level_m, points)
    np.testing.assert_allclose(fitted_m, level_m[::3].mean(axis=0))
    np.testing.assert_allclose(anomaly_m + fitted_m, level_m)


@pytest.mark.parametrize("seed", range(20))
def test_datums_stay_within_reach_of_the_readings_under_any_gaps(seed):
    rng = np.random.default_rng(seed)
    wells = rng.integers(1, 40)
    start, length = rng.integers(0, 58, wells), rng.integers(1, rng.integers(2, 60), wells)
    read = (np.arange(60)[:, None] >= start) & (np.arange(60)[:, None] < start + length)
    level_m = np.where(read, rng.normal(size=read.shape), np.nan)
    assert np.abs(well_anomalies(level_m, rng.random((wells, 2)))[1]).max() < 8
