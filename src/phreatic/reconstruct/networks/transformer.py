"""The paper's Transformer, with or without DSFF before its encoder and KFEA after it."""

from dataclasses import dataclass
from functools import cache, cached_property

import torch
from torch import Tensor

from phreatic.reconstruct.networks.architectures import WINDOW
from phreatic.reconstruct.networks.encoder import encode, encode_last_month, encoder_layout, last_month
from phreatic.training.layers import Layers, Windows
from phreatic.training.weights import Layout, linear_layout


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
        per_layer = 11 * self.dim + 3 * self.heads * WINDOW
        return WINDOW * (self.layers * per_layer + 4 * self.dim)

    def __call__(self, layers: Layers, windows: Windows) -> Tensor:
        """Estimates (pixel, window), from series of (pixel, month, neighbour × predictor)."""
        return self._run(layers, windows)[0]

    def explain(self, layers: Layers, windows: Windows) -> tuple[Tensor, Tensor]:
        """The estimates, and the last month's attention (pixel, layer, lag), over all windows and heads."""
        estimates, attention = self._run(layers, windows)
        return estimates, torch.stack([layer.float().mean((1, 2)).flip(1) for layer in attention], dim=1)

    def _run(self, layers: Layers, windows: Windows) -> tuple[Tensor, list[Tensor]]:
        series = windows.series
        months = self._fuse(layers, series) if self.kernel > 1 else layers.linear("embed", series)
        positions = positional_encoding(self.dim, series.dtype, series.device)
        tokens, attentions = torch.cat([months, positions.expand(len(months), -1, -1)], dim=1), []
        for layer in range(self.layers):
            if self.ratio or layer < self.layers - 1:  # only KFEA reads the last layer's earlier months
                tokens, attention = encode(
                    layers, str(layer), tokens, self.heads, None if layer else windows.steps
                )
            else:
                tokens = tokens if layer else layers.spread(tokens, windows.steps)
                tokens, attention = encode_last_month(layers, str(layer), tokens, self.heads)
            attentions.append(attention)
        if self.ratio:
            tokens = last_month(tokens) * self._channel_weights(layers, tokens)
        return layers.linear("readout", tokens).squeeze(2), attentions

    def _fuse(self, layers: Layers, series: Tensor) -> Tensor:
        """DSFF: the neighbourhood's convolution, plus its values weighted by attention."""
        neighbours = series.unflatten(2, (-1, self.predictors))
        static = layers.linear("dsff.static", series).relu()
        mixed = layers.linear("dsff.mix", torch.cat([static, neighbours[:, :, self.kernel**2 // 2]], dim=2))
        # A softmax along a few adjacent numbers cannot be vectorised; along an outer axis it is far faster.
        attention = layers.linear("dsff.score", mixed.relu()).mT.contiguous().softmax(1)
        # The weights sum to one, so embedding the weighted mean equals weighting each embedded neighbour.
        mean = (attention[:, :, None] * neighbours.permute(0, 2, 3, 1).contiguous()).sum(1)
        return static + layers.linear("embed", mean.mT)

    @staticmethod
    def _channel_weights(layers: Layers, tokens: Tensor) -> Tensor:
        """KFEA: squeeze and excitation over the window's months."""
        squeezed = layers.linear("kfea.squeeze", tokens.unflatten(1, (-1, WINDOW)).sum(2) / WINDOW)
        return layers.linear("kfea.excite", squeezed.relu()).sigmoid()
