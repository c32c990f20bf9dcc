"""What a level responds to: each driver, and its fading memories."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from phreatic.files.stored import Stored
from phreatic.spacetime.kalman import carry
from phreatic.spacetime.places import DriverSeries

MEMORY_MONTHS = (3, 24)


@dataclass
class Responses(Stored):
    """Turns drivers into regressors of like size. It is fitted to the drivers alone, never to levels."""

    names: list[str]
    driver: np.ndarray
    """The driver behind each regressor."""
    size: np.ndarray
    """One for all places, so that a place whose driver hardly varies stays quiet."""

    @classmethod
    def of(cls, drivers: DriverSeries) -> Self:
        drivers = drivers.take(slice(None, None, len(drivers.values) // 500 + 1))
        series = _series(drivers, drivers)
        sizes = {name: _size(values) for name, (_, values) in series.items()}
        # A trend counts in the units of the swings about it.
        sizes |= {f"{name}_trend": sizes[name] for name in np.array(drivers.names)[drivers.is_storage]}
        driver = np.array([number for number, _ in series.values()], int)
        size = np.array(list(sizes.values())) * np.sqrt(np.bincount(driver)[driver])
        return cls(list(series), driver, size.astype("float32"))

    def at(self, month: np.ndarray, drivers: DriverSeries, other: DriverSeries | None = None) -> np.ndarray:
        """(place, month, regressor), for the `drivers` that were fitted or for `other` ones at those places.

        A month outside the drivers' record is like the same calendar month of its nearest year.
        """
        given = other or drivers
        row, length = month - given.first_month, given.values.shape[1]
        row = np.where(row < 0, row % 12, np.where(row < length, row, length - 12 + (row - length) % 12))
        result = np.empty((len(drivers.values), len(month), len(self.names)), "float32")
        fitted = _series(drivers, drivers)
        for index, (name, (_, values)) in enumerate((_series(other, drivers) if other else fitted).items()):
            result[..., index] = values[:, row] - fitted[name][1].mean(axis=1, keepdims=True)
        result /= self.size
        return result


def _series(drivers: DriverSeries, fitted: DriverSeries) -> dict[str, tuple[int, np.ndarray]]:
    series = {}
    for number, name in enumerate(drivers.names):
        values = drivers.values[..., number]
        if drivers.is_storage[number]:
            month = np.arange(fitted.values.shape[1], dtype="float32") - (fitted.values.shape[1] - 1) / 2
            rate = fitted.values[..., number] @ month / (month @ month)
            elapsed = np.arange(values.shape[1], dtype="float32") + drivers.first_month - fitted.first_month
            trend = np.outer(rate, elapsed).astype("float32")
            values = values - trend
            series[f"{name}_trend"] = number, trend
            # Recharge reaches a shallow well before GRACE's monthly mean shows all of it.
            series[f"{name}_next_month"] = number, np.concatenate([values[:, 1:], values[:, -1:]], axis=1)
        series[name] = number, values
        series |= {f"{name}_memory_{months}": (number, memory(values, months)) for months in MEMORY_MONTHS}
    return series


def memory(values: np.ndarray, months: float) -> np.ndarray:
    """An exponentially fading mean of (place, month), started as if the first year had always repeated."""
    kept = np.exp(-1 / months)
    steps = np.ascontiguousarray(values.T * (1 - kept), "float32")
    steps[0] += kept * np.average(values[:, :12], axis=1, weights=kept ** np.arange(11, -1, -1))
    return carry(steps[None], kept)[0].T


def _size(values: np.ndarray) -> float:
    """The standard deviation about the seasonal cycle."""
    departures = [values[:, month::12] - values[:, month::12].mean(axis=1)[:, None] for month in range(12)]
    # The floors keep a driver that varies only with the season, or not at all, from being blown up.
    return float(
        max(np.hstack(departures).std(), 0.05 * values.std(axis=1).mean(), 1e-6 * np.abs(values).max(), 1e-12)
    )
