"""Longitudes in degrees, which repeat every 360."""

import numpy as np
from numpy.typing import ArrayLike


def around(lon: ArrayLike, centre: float) -> np.ndarray:
    """The same meridians, spelled within 180° of `centre`."""
    lon = np.asarray(lon)
    return lon - 360 * np.round((lon - centre) / 360)


def contiguous(lon: ArrayLike) -> np.ndarray:
    """On -180 to 180 or on 0 to 360, whichever keeps them closer together."""
    return min(around(lon, 0), around(lon, 180), key=lambda turned: np.ptp(turned).round(6))
