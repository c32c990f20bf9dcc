"""Dropout masks cut from one stored random sequence, since drawing new ones is slow."""

import math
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

    def draw(self, shape: tuple[int, ...]) -> tuple[Tensor, Tensor]:
        """A view of every mask of this shape, and which of them each model gets."""
        if STARTS + math.prod(shape) > len(self.pool):
            raise ValueError(f"The pool is too short for a mask of {shape}; see `Network.masks`")
        self.drawn += 1
        return self.pool.unfold(0, math.prod(shape), 1).unflatten(1, shape), self.starts[self.drawn - 1]
