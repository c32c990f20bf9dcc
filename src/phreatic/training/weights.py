"""Weights of many independent models: each tensor's first dimension runs over the models."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

Weights = Mapping[str, Tensor]


class Parameter(NamedTuple):
    """One model's matrix, which starts uniform within `centre` ± `spread`."""

    rows: int
    columns: int
    spread: float = 0.0
    centre: float = 0.0


Layout = dict[str, Parameter]


def linear_layout(name: str, inputs: int, outputs: int) -> Layout:
    """Starts as `torch.nn.Linear` does."""
    spread = inputs**-0.5
    return {
        f"{name}.weight": Parameter(inputs, outputs, spread),
        f"{name}.bias": Parameter(1, outputs, spread),
    }


def sizes(layout: Layout) -> list[int]:
    return [parameter.rows * parameter.columns for parameter in layout.values()]


def unflatten(layout: Layout, flat: Tensor) -> dict[str, Tensor]:
    """Named views of a (model, weight) matrix."""
    parts = flat.split(sizes(layout), dim=1)
    return {name: part.unflatten(1, layout[name][:2]) for name, part in zip(layout, parts, strict=True)}


def initial_weights(layout: Layout, generators: list[np.random.Generator]) -> Tensor:
    """A (model, weight) matrix, each row drawn from that model's own generator."""
    flat = torch.empty(len(generators), sum(sizes(layout)))
    for row, generator in zip(flat.numpy(), generators, strict=True):
        generator.random(dtype=np.float32, out=row)
    for (_, _, spread, centre), part in zip(layout.values(), unflatten(layout, flat).values(), strict=True):
        part.mul_(2 * spread).add_(centre - spread)
    return flat
