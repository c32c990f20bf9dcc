"""Daily heads from the drivers alone."""

from typing import NamedTuple

import numpy as np

from phreatic.simulate.step1_records import Network
from phreatic.simulate.step3_validate import WellFit
from phreatic.weather.record import Weather


class Heads(NamedTuple):
    head_m: np.ndarray
    sd_m: np.ndarray
    doubt_m2: np.ndarray
    """The part of the variance that comes from the parameters and from missing drivers."""
    unknown: np.ndarray
    """As in `Drivers`."""


def simulate_heads(
    network: Network, well: int, fitted: WellFit, day: np.ndarray, weather: Weather | None = None
) -> Heads:
    ensemble = fitted.fit.ensemble
    drivers = network.drivers(well, ensemble.effects, ensemble.last_day, weather)
    _, head_m, doubt_m2 = ensemble.run(drivers, day)
    sd_m = fitted.widening * np.sqrt(fitted.fit.variance_m2(day) + doubt_m2)
    return Heads(head_m, sd_m, doubt_m2, drivers.unknown[day - drivers.first_day])
