"""The compiled filters and the iterative solver, against one dense Gaussian process written out in full."""

import numpy as np
import pytest
from scipy.linalg import cho_factor, cho_solve

from phreatic.spacetime import readings, terms
from phreatic.spacetime.model import MEASUREMENT_SHARE, SpaceTimeModel
from phreatic.spacetime.places import DriverSeries, Places

MONTH = np.arange(400, 472)


def network(seed, wells=14, month=MONTH, read_share=0.5):
    """Levels that fall faster in the east, follow one driver, and are read now and then."""
    rng = np.random.default_rng(seed)
    points, driver = rng.uniform(0, 1, (wells, 2)), rng.normal(size=len(month))
    wander = rng.normal(0, 0.04, (len(month), wells)).cumsum(axis=0)
    level_m = 0.3 * driver[:, None] - 0.02 * np.outer(month - month[0], points[:, 0]) + wander
    level_m += (
        np.sin(month * np.pi / 6)[:, None] + rng.normal(0, 0.1, level_m.shape) + rng.uniform(0, 900, wells)
    )
    drivers = DriverSeries(
        int(month[0]), np.tile(driver[:, None], (wells, 1, 1)).astype("float32"), ["rain"], [False]
    )
    return level_m, rng.random(level_m.shape) < read_share, Places(points, np.zeros(wells, int)), drivers


def at_wells(model, month=MONTH, drivers=None):
    levels = np.concatenate([block.levels for block in model.at_wells(month, drivers)])
    return levels[..., 0].T + model.mean_m, levels[..., 1:].T


def dense_posterior(model):
    """Mean and covariance of every level, ordered by well and month."""
    variances, wells, months = model.variances, len(model.loadings), len(model.month)
    calendar = np.tile(terms.calendar_regressors(model.month, model.month.mean()), (wells, 1, 1))
    regressors = np.dstack([calendar, model.responses.at(model.month, model.drivers)]).reshape(
        wells * months, -1
    )
    edges = [0, *(band.stop for band in model.patterns.bands), model.loadings.shape[1]]
    shared = [
        model.loadings[:, a:b] @ model.loadings[:, a:b].T for a, b in zip(edges, edges[1:], strict=False)
    ]
    prior, apart = 0, np.abs(model.month[:, None] - model.month)
    for term in range(variances.by_scope.shape[1]):
        space = sum(v * s for v, s in zip(variances.by_scope[:-1, term], shared, strict=True)).astype(float)
        space += np.diag(variances.own[:, term]) * (term != terms.NOISE)
        if term < terms.DATUM:
            time = np.exp(-apart / [1e-9, *terms.WANDER_MONTHS][term])
            prior = prior + np.kron(space, time)
        else:
            columns = regressors[:, model.readings.term == term].astype(float)
            prior = prior + np.kron(space, np.ones((months, months))) * (columns @ columns.T)
    read = np.isfinite(model.level_m.T).ravel()
    noise = variances.own[:, terms.NOISE].repeat(months)
    factor = cho_factor(prior[read][:, read] + np.diag(noise[read] * variances.reading_factor))
    toward = (prior + np.diag((1 - MEASUREMENT_SHARE) * noise))[:, read]
    scaled = ((model.level_m - model.mean_m) / variances.spread_m).T.ravel()[read]
    size_m = variances.spread_m.repeat(months)
    covariance = prior + np.diag(noise) - toward @ cho_solve(factor, toward.T)
    return model.mean_m.repeat(months) + size_m * (toward @ cho_solve(factor, scaled)), covariance * np.outer(
        size_m, size_m
    )


@pytest.mark.parametrize("seed", range(2))
def test_estimates_and_errors_are_those_of_the_dense_process(seed):
    level_m, read, wells, drivers = network(seed)
    read[:30, ::2] = False
    model = SpaceTimeModel.fit(
        MONTH, np.where(read, level_m, np.nan), wells, drivers, 600, ground_m=level_m[0] + 9
    )
    model.variances.reading_factor[:] = 1
    model = model.without(np.zeros(14, bool), 600)
    (estimate_m, errors_m), (mean_m, covariance_m2) = at_wells(model), dense_posterior(model)
    np.testing.assert_allclose(estimate_m.T.ravel(), mean_m, atol=0.01)

    errors_m, unread = errors_m.transpose(0, 2, 1).reshape(600, -1), ~read.T.ravel()
    np.testing.assert_allclose(
        errors_m.std(axis=0)[unread], np.sqrt(covariance_m2.diagonal())[unread], rtol=0.13
    )
    early = (unread & (np.tile(MONTH, 14) < 430)).astype(float)
    assert (errors_m @ early).std() == pytest.approx(np.sqrt(early @ covariance_m2 @ early), rel=0.1)


def test_readings_alone_carry_a_decline_to_wells_that_joined_late():
    level_m, read, wells, _ = network(0, wells=40)
    read[:48, 10:] = False
    estimate_m, errors_m = at_wells(SpaceTimeModel.fit(MONTH, np.where(read, level_m, np.nan), wells))
    error_m, sd_m = (estimate_m - level_m)[:12, 10:], errors_m.std(axis=0)
    unchanged_m = level_m[48:, 10:].mean(axis=0) - level_m[:12, 10:].mean(axis=0)
    assert error_m.mean(axis=0).std() < 0.7 * np.sqrt(np.mean(unchanged_m**2))
    assert 0.7 < np.mean(np.abs(error_m) < 1.645 * sd_m[:12, 10:]) < 0.99
    assert sd_m[read].mean() < sd_m[48:, 10:][~read[48:, 10:]].mean() / 2 < sd_m[0, 10:].mean() / 2


def test_other_drivers_move_the_levels_by_the_planted_response():
    level_m, read, wells, drivers = network(1)
    model = SpaceTimeModel.fit(MONTH, np.where(read, level_m, np.nan), wells, drivers, draws=0)
    wetter = DriverSeries(drivers.first_month, drivers.values.copy(), ["rain"], [False])
    wetter.values[:, 60] += 2
    change_m = at_wells(model, drivers=wetter)[0] - at_wells(model)[0]
    np.testing.assert_allclose(change_m[:60], 0, atol=1e-5)
    assert change_m[60].mean() == pytest.approx(0.6, rel=0.1)


def test_a_long_record_loses_little_by_its_fewer_knots(monkeypatch):
    month = np.arange(150)
    level_m, read, wells, _ = network(2, month=month)
    errors_m = []
    for knots in (256, 50):
        monkeypatch.setattr(readings, "MAX_KNOTS", knots)
        seen_m = np.where(read, level_m - 0.3 * network(2, month=month)[3].values[0], np.nan)
        estimate_m = at_wells(SpaceTimeModel.fit(month, seen_m, wells, draws=0), month)[0]
        errors_m.append((estimate_m - level_m + 0.3 * network(2, month=month)[3].values[0])[~read].std())
    assert errors_m[1] < 1.1 * errors_m[0] < 0.17


def test_wells_read_once_each_claim_no_knowledge_of_other_months():
    level_m, _, wells, _ = network(3)
    once_m = np.where(np.arange(72)[:, None] == np.arange(14) % 3 + 30, level_m, np.nan)
    _, errors_m = at_wells(SpaceTimeModel.fit(MONTH, once_m, wells))
    assert errors_m.std(axis=0)[0].min() > 0.5


def test_a_well_read_once_follows_its_neighbours():
    level_m, read, wells, _ = network(4, wells=40)
    # Calm and stormy spells of years make every spread doubtful, as they do at real wells.
    lively = np.exp(np.random.default_rng(0).normal(0, 0.8, (2, 40)))[(np.arange(72) >= 12).astype(int)]
    lively[:, :10] = 1
    level_m = (level_m - level_m.mean(axis=0)) * lively
    read[:, :10] = np.arange(72)[:, None] == 7 * np.arange(10)
    estimate_m, errors_m = at_wells(SpaceTimeModel.fit(MONTH, np.where(read, level_m, np.nan), wells))
    error_m, sd_m = (estimate_m - level_m)[:, :10], errors_m.std(axis=0)[:, :10]
    unchanged_m = level_m[:, :10] - level_m[7 * np.arange(10), np.arange(10)]
    assert np.abs(error_m).mean() < 0.8 * np.abs(unchanged_m).mean()
    assert np.mean(np.abs(error_m) < 1.645 * sd_m) > 0.85
