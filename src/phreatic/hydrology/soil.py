"""A soil bucket after the HBV model (Lindström et al. 1997, Journal of Hydrology 201, 272-288)."""

from phreatic.compiled import inlined, single
from phreatic.hydrology.snow import ONE, ZERO

(_TINY,) = single(1e-6)


@inlined
def soil_day(
    wetness: float,
    water_mm: float,
    pet_mm: float,
    capacity_mm: float,
    leakiness: float,
    bypass: float,
    stress_wetness: float,
) -> tuple[float, float, float]:
    """The wetness after one day (0 dry, 1 full), the water that drains below the roots, and the evaporation.

    The share of `water_mm` that drains grows with the wetness: in proportion at a `leakiness` of 1, and
    only in a full soil near 0. A further share, `bypass`, always drains through cracks and karst. Plants
    evaporate less than `pet_mm` once the soil is drier than `stress_wetness`.
    """
    share = leakiness * wetness / (ONE - wetness + leakiness * wetness + _TINY)
    drained_mm = water_mm * (bypass + (ONE - bypass) * share)
    held_mm = wetness * capacity_mm
    evaporation_mm = min(pet_mm * min(wetness * (ONE / stress_wetness), ONE), held_mm)
    held_mm += water_mm - drained_mm - evaporation_mm
    overflow_mm = max(held_mm - capacity_mm, ZERO)
    return min(held_mm * (ONE / capacity_mm), ONE), drained_mm + overflow_mm, evaporation_mm


@inlined
def recharge_day(drained_mm: float, runoff_per_mm: float) -> float:
    """The recharge. The more drains in a day, the larger the share that runs off sideways instead."""
    return drained_mm / (ONE + drained_mm * runoff_per_mm)
