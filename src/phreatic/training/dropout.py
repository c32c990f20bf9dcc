"""Dropout at the price of a copy: drawing fresh masks would cost more than the products they follow."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

STARTS = 2**18


@lru_cache(maxsize=2)
def _pool(seed: int, rate: float, length: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    kept = np.random.default_rng(seed).random(length, dtype=np.float32) >= rate
    return (torch.from_numpy(kept) / (1 - rate)).to(device, dtype)


class Dropout:
    """One pass's masks, each a stretch of one long random sequence.

    `starts` (mask, model) says where each begins, so a model's masks never depend on its batch.
    """

    def __init__(self, seed: int, rate: float, starts: Tensor) -> None:
        self.seed, self.rate, self.starts = seed, rate, iter(starts)

    def mask(self, like: Tensor) -> Tensor:
        """Zeros and 1 / (1 - rate), shaped as `like`, whose first dimension runs over the models."""
        size = like.numel() // len(like)
        # A longer pool begins as a shorter one does; rounding up lets all masks share one.
        length = STARTS * (2 + size // STARTS)
        pool = _pool(self.seed, self.rate, length, like.dtype, like.device)
        return pool.unfold(0, size, 1).index_select(0, next(self.starts)).view(like.shape)


def drop(values: Tensor, dropout: Dropout | None) -> Tensor:
    return values * dropout.mask(values) if dropout else values


def add_dropped(residual: Tensor, values: Tensor, dropout: Dropout | None) -> Tensor:
    return residual + drop(values, dropout)
