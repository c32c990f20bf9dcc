"""The paper's benchmark: a stacked LSTM, read out at the window's last month."""

from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from phreatic.reconstruct.networks.architectures import WINDOW
from phreatic.training.layers import Layers, Windows
from phreatic.training.weights import Layout, Parameter, linear_layout


@dataclass(frozen=True)
class Lstm:
    predictors: int
    dim: int = 64
    layers: int = 2
    kernel = 1

    @cached_property
    def layout(self) -> Layout:
        layout, gates, spread = {}, 4 * self.dim, self.dim**-0.5
        for layer in range(self.layers):
            layout[f"{layer}.weight"] = Parameter(self.dim if layer else self.predictors, gates, spread)
            layout[f"{layer}.recurrent"] = Parameter(self.dim, gates, spread)
            layout[f"{layer}.bias"] = Parameter(1, gates, spread)
        return layout | linear_layout("readout", self.dim, 1)

    @property
    def masks(self) -> list[int]:
        return [WINDOW * self.dim] * (self.layers - 1)

    @property
    def activations(self) -> int:
        return WINDOW * self.layers * 16 * self.dim

    def __call__(self, layers: Layers, windows: Windows) -> Tensor:
        """Estimates (pixel, window), from series of (pixel, month, predictor)."""
        states = windows.series[:, windows.steps.T]
        for layer in range(self.layers):
            states = layers.lstm(str(layer), layers.drop(states) if layer else states)
        return layers.linear("readout", states[:, -1]).squeeze(2)
