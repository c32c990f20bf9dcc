"""Reservoirs, from the unsaturated zone to an aquifer with drains.

A reservoir's content is given as its steady outflow in mm a day; times its residence time, that is in mm.
The second drainage level follows Knotters and De Gooijer (1999, Water Resources Research 35, 695-705).
"""

from phreatic.compiled import inlined
from phreatic.hydrology.snow import ONE, ZERO


@inlined
def reservoir_day(content: float, inflow_mm: float, rate: float) -> float:
    """A linear reservoir after one day. `rate` is the share of the way that it moves towards its inflow."""
    return content + rate * (inflow_mm - content)


@inlined
def drained_day(
    content: float, inflow_mm: float, rate: float, drain_level: float, drain_rate: float
) -> float:
    """A reservoir that also loses a share of what lies above `drain_level` to ditches, drains or springs."""
    content = reservoir_day(content, inflow_mm, rate)
    return content - drain_rate * max(content - drain_level, ZERO)


@inlined
def uptake_day(demand_mm: float, below_usual: float, fading: float) -> float:
    """What roots take from groundwater. They reach less of it the further it lies below its usual level."""
    return demand_mm * max(ONE - fading * max(below_usual, ZERO), ZERO)
