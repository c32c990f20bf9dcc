"""Degree-day snow (Hock 2003, Journal of Hydrology 282, 104-115)."""

from phreatic.compiled import inlined, single

ZERO, HALF, ONE, GROUND_MELT = single(0, 0.5, 1, 0.002)
"""Ground melt is the share of a snowpack that melts each day however cold it is, which bounds its growth."""


@inlined
def snow_day(
    pack_mm: float, precipitation_mm: float, warmth_c: float, melt_mm_per_degree: float
) -> tuple[float, float]:
    """The snowpack after one day, and the rain and meltwater that reach the ground.

    `warmth_c` is the temperature above the melting point. Snow turns to rain between -1 and 1.
    """
    snowfall_mm = precipitation_mm * min(max(HALF - HALF * warmth_c, ZERO), ONE)
    pack_mm += snowfall_mm
    melt_mm = min(pack_mm, melt_mm_per_degree * max(warmth_c, ZERO) + GROUND_MELT * pack_mm)
    return pack_mm - melt_mm, precipitation_mm - snowfall_mm + melt_mm
