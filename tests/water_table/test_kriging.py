import numpy as np
from scipy.spatial.distance import cdist

from phreatic.spacetime.places import Places
from phreatic.water_table import kriging
from phreatic.water_table.field import Field, Neighbourhoods


def test_the_solver_agrees_with_the_textbook_system():
    rng, count = np.random.default_rng(0), 12
    position, ground, valley = (
        rng.normal(size=(count + 1, 3)),
        rng.normal(size=(count + 1, 1)),
        np.arange(count + 1) % 2.0,
    )
    value, variance, parameters = rng.normal(size=count), rng.random(count), np.zeros(kriging.SLOPES + 2)
    parameters[kriging.SLOPES] = 2
    wells, place = (
        kriging.Table(position[rows], valley[rows], ground[rows]) for rows in (slice(-1), slice(-1, None))
    )
    found = kriging.krige(
        parameters, wells, value, place, np.arange(count)[None], variance[None], np.zeros((1, count))
    )

    apart, rise = cdist(position, position) ** 2, cdist(ground, ground) ** 2
    variogram = np.sqrt(apart + 0.1 * rise + 1) + 0.1 * apart + 0.05 * rise + 10 * (valley[:, None] != valley)
    variogram /= 1 + variogram / 20
    system = np.pad(np.diag(0.1 + variance / 0.3) - variogram[:-1, :-1], (0, 1), constant_values=1)
    system[-1, -1] = 0
    weights = np.linalg.solve(system, np.append(-variogram[-1, :-1], 1))[:-1]
    np.testing.assert_allclose(found.weights[0], weights, atol=1e-9)
    np.testing.assert_allclose(found.value, weights @ (value - 0.6 * (ground[:-1, 0] - ground[-1, 0])))


def smooth_field(outlier=0.0):
    rng = np.random.default_rng(0)
    points = rng.random((120, 2))
    points[0] = 0.5
    value = (
        np.sin(4 * points[:, 0])
        + points[:, 1]
        + rng.normal(0, 0.02, 120)
        + outlier * (rng.permutation(120) < 5)
    )
    value[0] = np.sin(2) + 0.5 + outlier
    around = Neighbourhoods(Places(points, np.zeros(120, int)), 0)
    field = Field.fit(around, value, np.zeros(120), np.empty((120, 0)))
    return lambda at: (
        field.at(Places(at, np.zeros(len(at), int)), around.near(at), np.empty((len(at), 0))).value
    )


def test_a_map_has_no_step_where_the_neighbours_change():
    line = np.column_stack([np.linspace(0.1, 0.9, 20_000), np.full(20_000, 0.3)])
    assert np.abs(np.diff(smooth_field()(line))).max() < 3 * 4 * 0.8 / 20_000


def test_a_perched_well_does_not_lift_the_map():
    assert abs(smooth_field(outlier=3)(np.array([[0.51, 0.5]]))[0] - np.sin(2.04) - 0.5) < 0.15
