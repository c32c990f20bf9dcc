"""Batches of examples, each a well at an origin."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

WINDOWS_WEEKS = (4, 26, 52)


class Batch(NamedTuple):
    sequence: Tensor
    """The well's last year, shaped (step, channel, example)."""
    nodes: Tensor
    """At the origin, shaped (node, example, feature): the well, its sampled neighbours, then theirs."""


@dataclass
class Examples:
    features: Tensor
    """Standardised, shaped (week, well, feature)."""
    channels: Tensor
    """The features that make up the sequence."""
    neighbour: Tensor
    weight: Tensor
    """The graph, shaped (well, rank); each well's weights sum to one."""
    sampled: int

    def __post_init__(self) -> None:
        series = self.features[..., self.channels].transpose(0, 1)
        self.windows = torch.nn.functional.pad(series, (0, 0, WINDOWS_WEEKS[-1] - 1, 0)).unfold(
            1, WINDOWS_WEEKS[-1], 1
        )
        self.cumulative = self.weight.cumsum(dim=1)

    def draw_neighbours(self, wells: Tensor, random: bool) -> Tensor:
        """Systematic sampling in proportion to edge weight. Forecasts take the middle draw, and so repeat."""
        start = (
            torch.rand(*wells.shape, 1, device=wells.device)
            if random
            else wells.new_ones(*wells.shape, 1) / 2
        )
        shares = (torch.arange(self.sampled, device=wells.device) + start) / self.sampled
        rank = torch.searchsorted(self.cumulative[wells].contiguous(), shares).clamp(
            max=self.neighbour.shape[1] - 1
        )
        return self.neighbour[wells[..., None], rank].mT.flatten(0, 1)

    def batch(self, week: Tensor, well: Tensor, random: bool = False) -> Batch:
        first = self.draw_neighbours(well[None], random)
        nodes = torch.cat([well[None], first, self.draw_neighbours(first, random)])
        return Batch(self.windows[well, week].permute(2, 1, 0), self.features[week, nodes])
