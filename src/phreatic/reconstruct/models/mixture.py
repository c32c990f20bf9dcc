"""A pixel's level from those of its wells and of a new well there. Arrays are (place, month, series).

Series 0 is the best estimate, and the others are draws of its error.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from phreatic.evaluation.distribution import trend_weights
from phreatic.reconstruct.models.well_fit import SURROUNDINGS

# What a well knows of a trend grows as the cube of the years that it spans.
SPAN_POWER = 3


@dataclass
class Mixture:
    """Shares (pixel, well). A new well has the rest of each pixel."""

    in_level: csr_array
    in_trend: csr_array
    """A well that was read for a few of the years has little say, so the trend map shows no speckle of its
    own.
    """
    to_trend: np.ndarray
    years: np.ndarray

    @classmethod
    def of(
        cls, pixel: np.ndarray, pixels: int, spanned: np.ndarray, month: np.ndarray, reference: np.ndarray
    ) -> Self:
        """From each well's `pixel`, or -1, and the share of the months that its readings have `spanned`."""
        held = np.flatnonzero(pixel >= 0)

        def shares(weight: np.ndarray) -> csr_array:
            total = np.bincount(pixel[held], weight, pixels) + SURROUNDINGS
            return csr_array(
                (weight / total[pixel[held]], (pixel[held], held)), (pixels, len(pixel)), "float32"
            )

        to_trend = trend_weights(pd.DatetimeIndex(month.astype("M8[M]")), np.ones((len(month), 1), bool))[
            :, 0
        ]
        years = (month - month[reference].mean()) / 12
        in_level, in_trend = shares(np.ones(len(held))), shares(spanned[held] ** SPAN_POWER)
        return cls(in_level, in_trend, np.nan_to_num(to_trend).astype("float32"), years.astype("float32"))

    def wells_in(self, pixels: slice) -> np.ndarray:
        return np.unique(self.in_level[pixels].indices)

    def levels(self, pixels: slice, own_m: np.ndarray, new_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pixels' anomalies, and the variance of a well's about them, from those of `wells_in` and new
        wells.
        """
        in_level, in_trend = (
            share[pixels][:, self.wells_in(pixels)] for share in (self.in_level, self.in_trend)
        )

        def mixed(share: csr_array, own: np.ndarray, new: np.ndarray) -> np.ndarray:
            rest = (1 - share.sum(axis=1)).reshape(-1, *[1] * (new.ndim - 1))
            return (share @ own.reshape(len(own), new[0].size)).reshape(new.shape) + rest * new

        level_m, trends = mixed(in_level, own_m, new_m), (self.to_trend @ own_m, self.to_trend @ new_m)
        squares_m2 = (part[..., 0] ** 2 + variance(part) for part in (own_m, new_m))
        variance_m2 = mixed(in_level, *squares_m2) - level_m[..., 0] ** 2
        tilt_m = (mixed(in_trend, *trends) - mixed(in_level, *trends))[:, None] * self.years[:, None]
        return level_m + tilt_m, variance_m2 + tilt_m[..., 0] ** 2


def variance(levels: np.ndarray) -> np.ndarray:
    errors = levels[..., 1:]
    return np.einsum("pms,pms->pm", errors, errors) / max(errors.shape[-1], 1)
