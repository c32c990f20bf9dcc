"""The steps that the networks are built from, for many models at once, in torch's own operations.

They run on any device. `cpu.layers` computes the same faster on a processor.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from phreatic.training.dropout import Dropout
from phreatic.training.weights import Weights


class Windows(NamedTuple):
    """Stretches of each model's series. They overlap, so what depends on one step alone is computed once."""

    series: Tensor
    """(model, step, feature)"""
    steps: Tensor
    """(window, position): which steps each window holds."""

    def of(self, models: Tensor) -> "Windows":
        return Windows(self.series[models], self.steps)


class Layers:
    """One pass through a network. Tensors are (model, row, column), unless a method says otherwise."""

    def __init__(self, weights: Weights, dropout: Dropout | None = None) -> None:
        self.weights, self.dropout = weights, dropout

    def linear(self, name: str, rows: Tensor) -> Tensor:
        return self.product(rows, self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias"))

    def product(self, left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
        return torch.bmm(left, right) if bias is None else torch.baddbmm(bias, left, right)

    def spread(self, rows: Tensor, steps: Tensor) -> Tensor:
        """At each position of each window, the sum of its step's row and its position's row.

        `rows` has those of the steps, and then those of the positions.
        """
        return (rows[:, steps] + rows[:, None, -steps.shape[1] :]).flatten(1, 2)

    def drop(self, values: Tensor) -> Tensor:
        if self.dropout is None:
            return values
        masks, chosen = self.dropout.draw(values.shape[1:])
        return values * masks.flatten(1).index_select(0, chosen).view(values.shape)

    def drop_relu(self, values: Tensor) -> Tensor:
        """Overwrites `values`."""
        return self.drop(values.relu_())

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, heads: int, scale: float
    ) -> tuple[Tensor, Tensor]:
        """The mixed values, and the attention after dropout as (model, window, head, key, query).

        The arguments are (model, window, row, head × width).
        """
        query, key, value = (rows.unflatten(3, (heads, -1)).transpose(2, 3) for rows in (query, key, value))
        attention = self.drop((scale * (key @ query.mT)).softmax(3))
        return (attention.mT @ value).transpose(2, 3).flatten(3), attention

    def add_and_norm(self, name: str, tokens: Tensor, change: Tensor) -> Tensor:
        """The layer norm of the tokens plus what dropout leaves of their change."""
        normed = layer_norm(tokens + self.drop(change), tokens.shape[-1:])
        return torch.addcmul(self.weights[f"{name}.bias"], normed, self.weights[f"{name}.weight"])

    def lstm(self, name: str, inputs: Tensor) -> Tensor:
        """(model, position, window, feature) to hidden states, with the gates in `torch.nn.LSTM`'s order."""
        recurrent, states = self.weights[f"{name}.recurrent"], []
        state = cell = inputs.new_zeros(len(inputs), inputs.shape[2], recurrent.shape[1])
        for driven in self.linear(name, inputs.flatten(1, 2)).split(inputs.shape[2], dim=1):
            enter, forget, candidate, leave = self.product(state, recurrent, driven).chunk(4, dim=-1)
            cell = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
            states.append(state := leave.sigmoid() * cell.tanh())
        return torch.stack(states, dim=1)
