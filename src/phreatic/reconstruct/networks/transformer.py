"""The paper's Transformer, with or without DSFF before its encoder and KFEA after it."""

from dataclasses import dataclass
from functools import cache, cached_property

import torch
from torch import Tensor

from phreatic.reconstruct.networks.architectures import WINDOW
from phreatic.reconstruct.networks.encoder import encode, encoder_layout, last_month
from phreatic.training.dropout import Dropout
from phreatic.training.weights import Layout, Weights, linear, linear_layout


@cache
def positional_encoding(dim: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """The paper's equations 4 and 5, as (month, dim)."""
    channel = torch.arange(dim)
    angle = torch.arange(WINDOW)[:, None] / 10_000 ** (channel // 2 * 2 / dim)
    return torch.where(channel % 2 == 0, angle.sin(), angle.cos()).to(device, dtype)


@dataclass(frozen=True)
class Transformer:
    predictors: int
    dim: int = 128
    layers: int = 4
    heads: int = 4
    kernel: int = 1
    """Side of the square of pixels that DSFF sees; 1 leaves DSFF out."""
    ratio: int | None = None
    """How far KFEA compresses the channels; None leaves KFEA out."""

    @cached_property
    def layout(self) -> Layout:
        dim, neighbours = self.dim, self.kernel**2
        layout = linear_layout("embed", self.predictors, dim)
        if self.kernel > 1:
            layout |= linear_layout("dsff.static", neighbours * self.predictors, dim)
            layout |= linear_layout("dsff.mix", dim + self.predictors, dim // 2)
            layout |= linear_layout("dsff.score", dim // 2, neighbours)
        for layer in range(self.layers):
            layout |= encoder_layout(str(layer), dim)
        if self.ratio:
            squeezed = max(1, dim // self.ratio)
            layout |= linear_layout("kfea.squeeze", dim, squeezed) | linear_layout(
                "kfea.excite", squeezed, dim
            )
        return layout | linear_layout("readout", dim, 1)

    @property
    def masks(self) -> list[int]:
        return [
            WINDOW * width for width in (self.heads * WINDOW, self.dim, 2 * self.dim, self.dim)
        ] * self.layers

    @property
    def activations(self) -> int:
        per_layer = 20 * self.dim + 4 * self.heads * WINDOW
        return WINDOW * (self.layers * per_layer + 4 * self.dim + 3 * self.kernel**2 * self.predictors)

    def __call__(self, weights: Weights, inputs: Tensor, dropout: Dropout | None = None) -> Tensor:
        """Windows (pixel, window, month, neighbour × predictor) to estimates (pixel, window)."""
        return self._run(weights, inputs, dropout)[0]

    def explain(self, weights: Weights, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The estimates, and the last month's attention (pixel, layer, lag), over all windows and heads."""
        estimates, attention = self._run(weights, inputs, None)
        return estimates, torch.stack([layer[..., -1].float().mean(2).flip(1) for layer in attention], dim=1)

    def _run(self, weights: Weights, inputs: Tensor, dropout: Dropout | None) -> tuple[Tensor, list[Tensor]]:
        months = inputs.flatten(1, 2)
        tokens = self._fuse(weights, months) if self.kernel > 1 else linear(weights, "embed", months)
        positions = positional_encoding(self.dim, inputs.dtype, inputs.device)
        tokens = (tokens.unflatten(1, (-1, WINDOW)) + positions).flatten(1, 2)
        attentions = []
        for layer in range(self.layers):
            # Only KFEA reads the last layer's earlier months.
            last_only = layer == self.layers - 1 and not self.ratio
            tokens, attention = encode(weights, str(layer), tokens, self.heads, dropout, last_only)
            attentions.append(attention)
        if self.ratio:
            tokens = last_month(tokens) * self._channel_weights(weights, tokens)
        return linear(weights, "readout", tokens)[..., 0], attentions

    def _fuse(self, weights: Weights, months: Tensor) -> Tensor:
        """DSFF: the neighbourhood's convolution, plus its values weighted by attention."""
        neighbours = months.unflatten(2, (-1, self.predictors))
        static = linear(weights, "dsff.static", months).relu_()
        mixed = linear(weights, "dsff.mix", torch.cat([static, neighbours[:, :, self.kernel**2 // 2]], dim=2))
        attention = linear(weights, "dsff.score", mixed.relu_()).mT.contiguous().softmax(1)
        # The weights sum to one, so embedding the weighted mean equals weighting each embedded neighbour.
        mean = (attention[:, :, None] * neighbours.permute(0, 2, 3, 1).contiguous()).sum(1)
        return static + linear(weights, "embed", mean.mT)

    @staticmethod
    def _channel_weights(weights: Weights, tokens: Tensor) -> Tensor:
        """KFEA: squeeze and excitation over the window's months."""
        squeezed = linear(weights, "kfea.squeeze", tokens.unflatten(1, (-1, WINDOW)).sum(2) / WINDOW)
        return linear(weights, "kfea.excite", squeezed.relu()).sigmoid()
