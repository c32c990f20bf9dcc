"""The paper's benchmark: a stacked LSTM, read out at the window's last month."""

from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from phreatic.reconstruct.networks.architectures import WINDOW
from phreatic.training.dropout import Dropout, drop
from phreatic.training.lstm import lstm_layer
from phreatic.training.weights import Layout, Parameter, Weights, linear, linear_layout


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

    def __call__(self, weights: Weights, inputs: Tensor, dropout: Dropout | None = None) -> Tensor:
        """Windows (pixel, window, month, predictor) to estimates (pixel, window)."""
        states = inputs.transpose(1, 2)
        for layer in range(self.layers):
            parts = (weights[f"{layer}.{part}"] for part in ("weight", "recurrent", "bias"))
            states = lstm_layer(drop(states, dropout) if layer else states, *parts)
        return linear(weights, "readout", states[:, -1])[..., 0]
