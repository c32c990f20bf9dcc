from typing import get_args

import numpy as np
import pytest
from pykrige import OrdinaryKriging
from pyproj import Geod

from phreatic.errors import InputError
from phreatic.interpolation import kriging
from phreatic.interpolation.choices import VariogramModel
from phreatic.interpolation.distance import EARTH_RADIUS_KM, great_circle_km
from phreatic.interpolation.methods import interpolate
from phreatic.interpolation.variogram import Variogram, fit_variogram

KM_PER_DEGREE = np.radians(EARTH_RADIUS_KM)
METHODS = ["kriging", "idw"]
TRUTH = Variogram(partial_sill=3, range_km=300, nugget=1)


def scatter(rng, count):
    return rng.uniform([100, 30], [108, 36], (count, 2))


def random_fields(rng, points, rows, variogram=TRUTH):
    covariance = variogram.covariance(great_circle_km(points, points)) + variogram.nugget * np.eye(
        len(points)
    )
    return rng.normal(size=(rows, len(points))) @ np.linalg.cholesky(covariance).T


def with_gaps(rng, values, shares):
    return np.where(rng.random(values.shape) < np.reshape(shares, (-1, 1)), np.nan, values)


@pytest.mark.parametrize("nugget", [0, 1])
def test_kriging_with_gaps_equals_pykrige_month_by_month(nugget, monkeypatch):
    monkeypatch.setattr(kriging, "MAX_TARGETS", 16)
    rng = np.random.default_rng(0)
    points, targets = scatter(rng, 80), scatter(rng, 40)
    values = with_gaps(rng, random_fields(rng, points, 6), [0, 0.05, 0.3, 0.5, 0.9, 0])
    estimate, variance = interpolate("kriging", values, points, targets, variogram=Variogram(3, 300, nugget))
    for row, month in enumerate(values):
        read = np.isfinite(month)
        expected = OrdinaryKriging(
            *points[read].T,
            month[read],
            variogram_model="spherical",
            variogram_parameters={"psill": 3, "range": 300 / KM_PER_DEGREE, "nugget": nugget},
            coordinates_type="geographic",
        ).execute("points", *targets.T)
        np.testing.assert_allclose([estimate[row], variance[row]], expected, atol=1e-8)


def pykrige_parameters(variogram, size):
    rise, degrees = size * variogram.partial_sill, variogram.range_km / KM_PER_DEGREE
    unbounded = {
        "linear": {"slope": rise / degrees},
        "power": {"scale": rise / degrees**variogram.exponent, "exponent": variogram.exponent},
    }
    return unbounded.get(variogram.model, {"psill": rise, "range": degrees}) | {
        "nugget": size * variogram.nugget
    }


@pytest.mark.parametrize("model", OrdinaryKriging.variogram_dict)
def test_every_model_of_pykrige_is_offered_and_kriges_as_it_does(model):
    assert model in get_args(VariogramModel)
    rng = np.random.default_rng(6)
    points, targets = scatter(rng, 80), scatter(rng, 40)
    values = with_gaps(rng, random_fields(rng, points, 5), [0, 0.05, 0.3, 0.5, 0.9])
    variogram, sizes = fit_variogram(values, points, model)
    assert variogram.model == model and variogram.partial_sill > 0
    estimate, variance = interpolate("kriging", values, points, targets, model=model)
    for row, month in enumerate(values):
        read = np.isfinite(month)
        expected = OrdinaryKriging(
            *points[read].T,
            month[read],
            variogram_model=model,
            variogram_parameters=pykrige_parameters(variogram, sizes[row]),
            coordinates_type="geographic",
        ).execute("points", *targets.T)
        np.testing.assert_allclose([estimate[row], variance[row]], expected, atol=1e-7)


@pytest.mark.parametrize("model", get_args(VariogramModel))
@pytest.mark.parametrize("wells", [4, 30, 400])
def test_no_model_swings_beyond_a_smooth_field_with_two_close_wells_that_disagree(model, wells):
    for seed in range(3):
        rng = np.random.default_rng([seed, wells])
        points, targets = scatter(rng, wells), scatter(rng, 50)
        points[0] = points[1] + 0.001
        values = np.cos(points @ rng.normal(0, 0.6, (2, 6))).T
        values[:, 0] += 0.5
        values[3:, 2] = np.nan
        estimate, variance = interpolate("kriging", values, points, targets, model=model)
        assert np.abs(estimate).max() < 2 and variance.min() > 0


@pytest.mark.parametrize("truth", [Variogram(3, 200, 1, "exponential"), Variogram(3, 200, 1, "gaussian")])
def test_the_range_of_each_kind_of_field_is_recovered(truth):
    rng = np.random.default_rng(7)
    points = scatter(rng, 300)
    variogram, _ = fit_variogram(random_fields(rng, points, 60, truth), points, truth.model)
    assert variogram.range_km == pytest.approx(200, rel=0.2)


def test_an_unknown_model_is_named():
    with pytest.raises(InputError, match="'cubic'. Choose one of linear"):
        interpolate("kriging", [[1, 2, 4]], [[0, 0], [0, 1], [1, 0]], [[1, 1]], model="cubic")


def test_idw_with_gaps_equals_the_formula_on_the_ten_nearest_read_wells():
    rng = np.random.default_rng(1)
    points, targets = scatter(rng, 80), scatter(rng, 20)
    values = with_gaps(rng, rng.normal(size=(5, 80)), [0, 0.2, 0.65, 0.9, 0])
    estimate, variance = interpolate("idw", values, points, targets)
    assert variance is None
    for (row, target), found in np.ndenumerate(estimate):
        read = np.isfinite(values[row])
        distance = Geod(a=1, f=0).inv(*np.tile(targets[target], (read.sum(), 1)).T, *points[read].T)[2]
        ten = distance.argsort()[:10]
        assert found == pytest.approx(np.average(values[row, read][ten], weights=distance[ten] ** -2))


def test_tiles_of_a_large_network_are_as_accurate_as_one_system(monkeypatch):
    rng = np.random.default_rng(2)
    points = scatter(rng, 1000)
    fields = random_fields(rng, points, 8)
    values = with_gaps(rng, fields[:, :700], [0, 0.1, 0.1, 0.5, 0.7, 0.97, 0, 0])
    values[6, points[:700, 0] > 104] = values[7, points[:700, 0] < 104] = np.nan
    whole = interpolate("kriging", values, points[:700], points[700:], variogram=TRUTH)
    monkeypatch.setattr(kriging, "MAX_WELLS", 200)
    monkeypatch.setattr(kriging, "TILE_WELLS", 200)
    tiled = interpolate("kriging", values, points[:700], points[700:], variogram=TRUTH)
    assert not np.allclose(tiled[0], whole[0])
    assert np.std(tiled[0] - fields[:, 700:]) < 1.02 * np.std(whole[0] - fields[:, 700:])
    np.testing.assert_allclose(tiled[1], whole[1], rtol=0.15)


def test_a_planted_variogram_is_recovered_and_its_variance_matches_the_errors():
    rng = np.random.default_rng(3)
    points = scatter(rng, 400)
    size = np.linspace(0.5, 3, 60)[:, None]
    fields = size * random_fields(rng, points, 60)
    values = with_gaps(rng, fields[:, :300], 0.2)
    variogram, _ = fit_variogram(values, points[:300])
    assert variogram.range_km == pytest.approx(300, rel=0.15)
    assert variogram.nugget / variogram.sill == pytest.approx(0.25, abs=0.06)
    estimate, variance = interpolate("kriging", values, points[:300], points[300:])
    assert np.mean((estimate - fields[:, 300:]) ** 2 / variance) == pytest.approx(1, abs=0.15)


def test_wells_at_one_spot_are_averaged():
    side = 0.01  # of a degree, at the equator: as good as planar
    points = side * np.array([[0, 0], [0, 0], [1, 0], [0, 1], [1, 1]])
    variogram = Variogram(4, 3 * side * KM_PER_DEGREE, 0)
    targets = side * np.array([[0, 0], [0.5, 0.5]])
    estimate, _ = interpolate("kriging", [[10, 12, 20, 30, 40]], points, targets, variogram=variogram)
    np.testing.assert_allclose(estimate, [[11, 25.25]], atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("apart_degrees", [0, 2e-4, 360])
def test_a_repeated_location_among_many_gives_no_wild_values(method, apart_degrees):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        points, values = scatter(rng, 30), rng.normal(size=(1, 30))
        points[0] = points[1] + [apart_degrees, 0]
        estimate, _ = interpolate(method, values, points, scatter(rng, 50))
        assert np.abs(estimate).max() < 1.5 * np.abs(values).max()


@pytest.mark.parametrize("method", METHODS)
def test_equal_values_a_lone_well_and_a_missing_value(method):
    rng = np.random.default_rng(4)
    points, targets = scatter(rng, 20), scatter(rng, 9)
    values = np.vstack([np.zeros(20), np.full(20, np.nan), rng.normal(size=20)])
    values[1, 0], values[2, 0] = 1, np.nan
    estimate, _ = interpolate(method, values, points, targets)
    np.testing.assert_array_equal(estimate[0], 0)
    assert np.isnan(estimate[1]).all()
    assert np.isfinite(estimate[2]).all()
    np.testing.assert_allclose(interpolate(method, values[:1] + 0.1, points, targets)[0], 0.1)
    assert np.isnan(interpolate(method, values[:, :0], points[:0], targets)[0]).all()


def test_kriging_follows_a_gradient():
    points = np.stack(np.meshgrid(np.linspace(100, 102, 5), np.linspace(30, 32, 5)), axis=-1).reshape(-1, 2)
    estimate, _ = interpolate("kriging", [10 * (points[:, 0] - 100)], points, [[100.25, 31], [101.75, 31]])
    np.testing.assert_allclose(estimate, [[2.5, 17.5]], atol=0.5)


def test_degrees_are_not_treated_as_planar():
    points, target = np.array([[11, 60], [10, 60.5]]), np.array([[10, 60]])
    estimate, _ = kriging.ordinary_kriging(np.array([[10, 20]]), points, target, Variogram(1, 10_000, 0))
    assert estimate.item() == pytest.approx(15, abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_units_and_the_date_line_change_nothing(method):
    rng = np.random.default_rng(5)
    points, targets = scatter(rng, 40), scatter(rng, 10)
    values = with_gaps(rng, random_fields(rng, points, 4), 0.2)
    moved = np.column_stack([(points[:, 0] + 76 + 180) % 360 - 180, points[:, 1]])
    np.testing.assert_allclose(
        interpolate(method, 1e-6 * (values + 500), moved, targets + [76, 0])[0] * 1e6 - 500,
        interpolate(method, values, points, targets)[0],
        atol=1e-7,
    )
