"""The members of a well's ensemble: different ideas of the same ground, and the ranges of their parameters.

At real wells, several plausible structures that are each fitted roughly beat one that is fitted exactly.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from phreatic.hydrology.stores import HEAD_STORES, PARAMETERS, STORES


class Range(NamedTuple):
    low: float
    high: float
    is_log: bool = True


RANGES = {
    "melt_point_c": Range(-4, 8, is_log=False),
    "band_step_c": Range(0, 8, is_log=False),
    "melt_mm_per_degree": Range(1, 9),
    "soil_mm": Range(10, 800),
    "crop_factor": Range(0.5, 2),
    "leakiness": Range(0.003, 1),
    "bypass": Range(0, 0.4, is_log=False),
    "stress_wetness": Range(0.1, 1.5),
    "runoff_per_mm": Range(0.001, 0.2),
    "uptake": Range(0, 1, is_log=False),
    "uptake_fading": Range(0.02, 3),
    "lag": Range(0, 1, is_log=False),
    "delay_days": Range(0.3, 200),
    "second_delay": Range(0, 1, is_log=False),
    "aquifer_days": Range(4, 3000),
    "drain_level": Range(-2.5, 2.5, is_log=False),
    "drain_speed": Range(0.2, 100),
    "layer_level": Range(-2.5, 2.5, is_log=False),
    "fast_days": Range(1, 40),
    "slow_days": Range(60, 3000),
}
TYPICAL = {
    "melt_point_c": 0.5,
    "melt_mm_per_degree": 2.2,
    "soil_mm": 130,
    "crop_factor": 0.95,
    "bypass": 0.15,
    "stress_wetness": 0.55,
    "runoff_per_mm": 0.004,
    "uptake": 0.35,
    "uptake_fading": 0.4,
    "lag": 0.65,
    "aquifer_days": 70,
    "drain_level": 0.3,
    "slow_days": 330,
}
"""The centres of the priors, where that is not the middle of the range: from Swiss and Dutch wells."""
MOST_FREE = 15
"""With the unchanged set, a member's derivatives then take 16 parameter sets."""


class Structure(NamedTuple):
    name: str
    fixed: dict[str, float]
    usual: dict[str, float]
    """Where its prior is centred, if not at the typical value."""
    without: tuple[str, ...] = ()
    """Stores that its head does not follow."""


_NO_UPTAKE = {"uptake": 0, "uptake_fading": 0}
_ONE_LAYER = ("above_layer", "below_layer")
STRUCTURES = (
    Structure(
        "general",
        {"runoff_per_mm": 0, "uptake_fading": 0, "second_delay": 1, "fast_days": 6, "melt_mm_per_degree": 3},
        {"bypass": 0.08, "uptake": 0.2},
    ),
    Structure(
        "karst",
        _NO_UPTAKE | {"stress_wetness": 0.5, "melt_mm_per_degree": 3, "second_delay": 0.5},
        {"bypass": 0.28},
        ("wetness",),
    ),
    Structure(
        "bucket",
        _NO_UPTAKE | {"leakiness": 0.003, "bypass": 0, "runoff_per_mm": 0, "layer_level": 0},
        {},
        _ONE_LAYER,
    ),
    Structure(
        "drained field",
        {"band_step_c": 1, "melt_mm_per_degree": 3, "bypass": 0, "runoff_per_mm": 0, "second_delay": 0},
        {"delay_days": 1.5, "melt_point_c": 0},
    ),
    Structure(
        "deep water table",
        _NO_UPTAKE | {"lag": 0.5, "second_delay": 1, "fast_days": 20},
        {"delay_days": 30, "aquifer_days": 400},
    ),
    Structure(
        "mountain valley",
        _NO_UPTAKE | {"second_delay": 0, "layer_level": 0, "stress_wetness": 0.7},
        {"melt_point_c": 3.5, "band_step_c": 5},
        _ONE_LAYER,
    ),
    Structure(
        "thirsty roots",
        {
            "melt_mm_per_degree": 3,
            "band_step_c": 3,
            "stress_wetness": 0.6,
            "fast_days": 4,
            "second_delay": 0.5,
        },
        {"uptake": 0.6, "soil_mm": 55, "runoff_per_mm": 0.005, "aquifer_days": 250},
    ),
    Structure(
        "deep soil",
        _NO_UPTAKE | {"bypass": 0, "runoff_per_mm": 0, "crop_factor": 1.1},
        {"soil_mm": 250, "leakiness": 0.2, "aquifer_days": 50},
    ),
)

_IS_LOG = np.array([RANGES[name].is_log for name in PARAMETERS])
_LOW, _HIGH = np.array([np.log(r[:2]) if r.is_log else r[:2] for r in map(RANGES.__getitem__, PARAMETERS)]).T


def _by_member(values: list[dict[str, float]]) -> np.ndarray:
    return np.array([[own.get(name, np.nan) for name in PARAMETERS] for own in values])


def _positions(values: np.ndarray) -> np.ndarray:
    share = (np.log(values, out=values.copy(), where=_IS_LOG) - _LOW) / (_HIGH - _LOW)
    return np.nan_to_num(np.log(share / (1 - share)))


FIXED = _by_member([structure.fixed for structure in STRUCTURES])
USUAL = _positions(_by_member([TYPICAL | structure.usual for structure in STRUCTURES]))
SEARCHED = np.argsort(np.isfinite(FIXED), axis=1, kind="stable")[:, :MOST_FREE]
"""Each member's free parameters, made up to `MOST_FREE` with fixed ones, which the search cannot move."""
FOLLOWED = np.array([[store not in one.without for store in STORES[HEAD_STORES]] for one in STRUCTURES])


def parameter_values(position: np.ndarray) -> np.ndarray:
    """From (..., member, parameter) positions, which are unbounded, to values within their ranges."""
    value = _LOW + (_HIGH - _LOW) * expit(position)
    return np.where(np.isnan(FIXED), np.exp(value, out=value, where=_IS_LOG), FIXED)
