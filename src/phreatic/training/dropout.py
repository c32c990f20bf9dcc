"""Dropout masks cut from one stored random sequence, since drawing new ones is slow."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

STARTS = 2**18


@lru_cache(maxsize=2)
def mask_pool(seed: int, rate: float, longest: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """Zeros and 1 / (1 - rate), enough for a mask of `longest` numbers from any start below `STARTS`."""
    kept = np.random.default_rng(seed).random(STARTS + longest, dtype=np.float32) >= rate
    return (torch.from_numpy(kept) / (1 - rate)).to(device, dtype)


class Dropout:
    """One pass's masks, each a stretch of the pool.

    `starts` (mask, model) says where each begins, so a model's masks never depend on its batch.
    """

    def __init__(self, pool: Tensor, starts: Tensor) -> None:
        self.pool, self.starts, self.drawn = pool, starts, 0

    def mask(self, like: Tensor) -> Tensor:
        """Shaped as `like`, whose first dimension runs over the models."""
        stretches = self.pool.unfold(0, like.numel() // len(like), 1)
        self.drawn += 1
        return stretches.index_select(0, self.starts[self.drawn - 1]).view(like.shape)


def drop(values: Tensor, dropout: Dropout | None) -> Tensor:
    return values if dropout is None else values * dropout.mask(values)
