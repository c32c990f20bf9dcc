"""One well's fitted members, and the heads that they give for any drivers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phreatic.files.stored import Stored
from phreatic.hydrology.stores import run_stores
from phreatic.simulate.drivers import Drivers, Effect
from phreatic.simulate.forms import Forms
from phreatic.units import YEAR_DAYS

_ANGLE = 2 * np.pi * np.arange(1461) / YEAR_DAYS
_WAVES = np.column_stack([wave(cycles * _ANGLE) for cycles in (1, 2, 3) for wave in (np.sin, np.cos)])


def season_waves(day: np.ndarray) -> np.ndarray:
    """One to three waves a year (day, 6), for what recurs unrecorded: irrigation, weirs, glacier melt."""
    return _WAVES[day % len(_WAVES)]


@dataclass(frozen=True)
class Land(Stored):
    """The last axis of each array is the member."""

    parameters: np.ndarray
    start: np.ndarray
    """The stores when the warm-up begins."""
    gain_m: np.ndarray
    """For each of the `HEAD_STORES`."""

    def heads_m(self, weather: np.ndarray, days: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """(run, day, member)."""
        stores = run_stores(
            weather, self.parameters[None], days, self.start[None] if start is None else start
        )
        members = self.gain_m.shape[1]
        gains = (self.gain_m[..., None] * np.eye(members)).reshape(-1, members).astype("float32")
        return (stores.reshape(-1, len(gains)) @ gains).reshape(*stores.shape[:2], members)

    def stores(self, weather: np.ndarray, days: np.ndarray) -> np.ndarray:
        """(run, day, store, member), with every store."""
        return run_stores(weather, self.parameters[None], days, self.start[None], every_store=True)


@dataclass(frozen=True)
class Response(Stored):
    """The head's response to one predictor."""

    gain_m: np.ndarray
    """(response, member), per unit of the predictor."""
    doubt_m: np.ndarray
    """(response, direction). Times its own transpose, the covariance of the gains."""
    latest: np.ndarray
    """The responses in the last years read, where the readings fix the head whatever the gains are."""
    forms: Forms


class Simulated(NamedTuple):
    members_m: np.ndarray
    """(day, member)."""
    head_m: np.ndarray
    doubt_m2: np.ndarray
    """The variance that comes from the parameters, and from days without drivers."""


@dataclass(frozen=True)
class Ensemble(Stored):
    effects: dict[str, Effect]
    """The variables that it was fitted to, and what each does."""
    last_day: int
    """Of the readings that it was fitted to."""
    land: Land | None
    responses: dict[str, Response]
    season_m: np.ndarray
    """(wave, member)."""
    base_m: np.ndarray
    weight: np.ndarray

    def run(self, drivers: Drivers, day: np.ndarray, spread: bool = True) -> Simulated:
        """The heads on the rising `day`. The doubt includes the members' `spread`, unless that is false."""
        at = day - drivers.first_day
        members_m, doubt_m2 = season_waves(day) @ self.season_m + self.base_m, np.zeros(len(day))
        parts_m = []
        if self.land and drivers.weather is not None:
            parts_m.append(self.land.heads_m(drivers.weather, at))
        for name, response in self.responses.items():
            responses = response.forms.respond(drivers.predictors[name], at)
            parts_m.append(responses @ response.gain_m)
            doubt_m2 += (((responses[0] - response.latest) @ response.doubt_m) ** 2).sum(axis=1)
        for part_m in parts_m:
            members_m += part_m.mean(axis=0) if len(part_m) > 1 else part_m[0]
            if len(part_m) > 1:
                doubt_m2 += (part_m @ self.weight.astype(part_m.dtype)).var(axis=0, ddof=1) * (
                    1 + 1 / len(part_m)
                )
        head_m = members_m @ self.weight
        if spread:
            doubt_m2 += (members_m - head_m[:, None]) ** 2 @ self.weight
        return Simulated(members_m, head_m, doubt_m2)
