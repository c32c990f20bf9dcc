"""The forms in which a head may feel a predictor. Each rises with the predictor."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from phreatic.files.stored import Stored
from phreatic.hydrology.responses import MEAN_DELAY_DAYS, run_responses
from phreatic.simulate.drivers import PUMPING, Effect

SATURATION = 1 / 3
"""The share of the mean pumping at which its second form has made two thirds of its rise."""
SATURATED_SD = 20.0
"""About exp(1 / SATURATION), so that both forms of pumping may have the same slope at its mean."""
BEND_SD, SLOWEST_DAYS, SLOWEST_BEND_DAYS = 0.6, 1000, 100
"""For other predictors. A slower response would follow the drift of a river's bed or gauge."""


@dataclass(frozen=True)
class Forms(Stored):
    """Every predictor acts in proportion to itself, and plain pumping only so.

    A basin's pumping may also level off: as the total grows, new wells lie further out and falling heads draw
    on more leakage, so each further unit lowers a head less. Any other predictor may act more strongly when
    it is high or low, as a river does in flood.
    """

    effect: Effect
    mean: float
    size: float

    @classmethod
    def of(cls, values: np.ndarray, effect: Effect) -> Self:
        if effect not in PUMPING:
            return cls(effect, float(values.mean()), float(values.std()))
        mean = float(np.abs(values).mean())
        # Pumping that hardly varies says little of what stopping it would do.
        return cls(effect, mean, max(float(values.std()), mean / 4))

    @property
    def is_pumping(self) -> bool:
        return self.effect in PUMPING

    def respond(self, series: np.ndarray, days: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """(run, day, response), for each form of `series` (run, day) in turn."""
        forms = [series]
        if self.effect == "basin_pumping":
            forms.append(-SATURATION * self.mean * np.expm1(-series.clip(0) / (SATURATION * self.mean)))
        elif not self.is_pumping:
            forms += [np.maximum(series - self.mean - self.size, 0), np.minimum(series - self.mean, 0)]
        starts = [None] * len(forms) if start is None else np.split(start, len(forms), axis=-1)
        return np.concatenate(
            [run_responses(form, days, own) for form, own in zip(forms, starts, strict=True)], axis=2
        )

    def prior_sd(self, record_days: int) -> np.ndarray:
        """Of each response's gain, relative to the others; 0 for those that are not used."""
        by_effect: dict[str, list[tuple[float, float]]] = {
            "pumping": [(1, np.inf)],
            "basin_pumping": [(1, np.inf), (SATURATED_SD, np.inf)],
        }
        forms = by_effect.get(self.effect, [(1, SLOWEST_DAYS), *[(BEND_SD, SLOWEST_BEND_DAYS)] * 2])
        # A response that is slower than the record is long cannot be told from a constant.
        return np.concatenate([sd * (min(days, record_days / 1.2) >= MEAN_DELAY_DAYS) for sd, days in forms])
