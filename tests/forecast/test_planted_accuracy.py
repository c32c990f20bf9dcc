"""Floors just under today's skill on a planted network. They guard the code, and prove no real skill."""

import numpy as np
import pytest
from well_network import fit, make_network, scores_of

# Skill over persistence at weeks 1, 4 and 12.
FLOORS = {
    "blend": (0.755, 0.44, 0.69),
    "ridge": (0.755, 0.455, 0.765),
    "shrunk_ridge": (0.75, 0.375, 0.64),
    "trees": (0.68, 0.26, 0.585),
}


@pytest.fixture(scope="module")
def fitted():
    readings, sites, weather = make_network(years=9, pumping_m=0.02)
    readings["level_m"] += 0.4 * np.sin(2 * np.pi * readings["date"].dt.day_of_year / 365)
    models = ["ridge", "shrunk_ridge", "trees"]
    return fit(readings, sites, weather, models=models, horizon=12, test=("2017-01-01", "2019-12-29"))


@pytest.mark.parametrize("model", FLOORS)
def test_skill_has_not_dropped(fitted, model):
    skill = scores_of(fitted, model).loc["test", "skill"][[1, 4, 12]]
    np.testing.assert_array_less(FLOORS[model], skill)


def test_intervals_hold_and_are_no_wider(fitted):
    scores = scores_of(fitted).loc["test"].loc[[1, 4, 12]]
    np.testing.assert_array_less(0.87, scores["coverage"])
    np.testing.assert_array_less(scores["width_m"], (0.2, 1.1, 1.56))
