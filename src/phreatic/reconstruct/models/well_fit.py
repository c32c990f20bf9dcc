"""What a model that is fitted at the wells offers."""

from typing import NamedTuple, Protocol, Self

import numpy as np
import xarray as xr


class Levels(NamedTuple):
    """Arrays on (month, place)."""

    mean_m: np.ndarray
    sd_m: np.ndarray | None = None
    errors_m: np.ndarray | None = None
    """(draw, month, place), in half precision, which is ample for an error."""


class Estimate(NamedTuple):
    at_wells: Levels
    """On any datum."""
    in_pixels: dict[str, Levels]
    """Anomalies by each interpolation."""


class WellFit(Protocol):
    """One or more models, fitted to the same readings."""

    def without(self, hidden: np.ndarray, draws: int) -> Self:
        """As if the `hidden` wells had never been read."""

    def estimate(self, month: np.ndarray, reference: np.ndarray, mask: xr.DataArray) -> dict[str, Estimate]:
        """Each model's levels in the pixels of `mask`, less their mean over the `reference` (month) mask."""

    def coefficients_m(self) -> dict[str, xr.DataArray]:
        """On (well, term), for the models that have any."""


# The say that the surroundings have in a pixel that holds wells, counted in wells.
SURROUNDINGS = 0.2
