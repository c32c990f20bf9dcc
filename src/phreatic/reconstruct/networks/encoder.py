"""A Transformer encoder layer, equal to `torch.nn.TransformerEncoderLayer` with its defaults."""

import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from phreatic.reconstruct.networks.architectures import WINDOW
from phreatic.training.dropout import Dropout, drop
from phreatic.training.weights import Layout, Parameter, Weights, linear, linear_layout


def encoder_layout(name: str, dim: int) -> Layout:
    layout = {}
    for part in ("query", "key", "value"):
        layout[f"{name}.{part}.weight"] = Parameter(dim, dim, (1.5 / dim) ** 0.5)  # Glorot, over all three
    layout[f"{name}.merge.weight"] = Parameter(dim, dim, dim**-0.5)
    # The keys have no bias: it would add the same to all of a query's scores, which the softmax ignores.
    for part in ("query", "value", "merge"):
        layout[f"{name}.{part}.bias"] = Parameter(1, dim)
    for part in ("norm1", "norm2"):
        layout[f"{name}.{part}.weight"] = Parameter(1, dim, centre=1)
        layout[f"{name}.{part}.bias"] = Parameter(1, dim)
    return (
        layout | linear_layout(f"{name}.widen", dim, 2 * dim) | linear_layout(f"{name}.narrow", 2 * dim, dim)
    )


def last_month(tokens: Tensor) -> Tensor:
    return tokens[:, WINDOW - 1 :: WINDOW].contiguous()


def _norm(weights: Weights, name: str, tokens: Tensor) -> Tensor:
    return (layer_norm(tokens, tokens.shape[-1:]) * weights[f"{name}.weight"]).add_(weights[f"{name}.bias"])


def _attend(
    weights: Weights, name: str, asking: Tensor, tokens: Tensor, heads: int, dropout: Dropout | None
) -> tuple[Tensor, Tensor]:
    pixels, windows, width = len(tokens), tokens.shape[1] // WINDOW, tokens.shape[2] // heads

    def by_head(rows: Tensor) -> Tensor:
        return rows.view(pixels * windows, -1, heads, width).transpose(1, 2).flatten(0, 1)

    scale = width**-0.5
    query = by_head(
        torch.baddbmm(
            weights[f"{name}.query.bias"], asking, weights[f"{name}.query.weight"], beta=scale, alpha=scale
        )
    )
    key = by_head(torch.bmm(tokens, weights[f"{name}.key.weight"]))
    value = by_head(linear(weights, f"{name}.value", tokens))
    # A softmax along twelve adjacent numbers cannot be vectorised; along an outer axis it is 20 times faster.
    scores = torch.bmm(key, query.mT).view(pixels, windows * heads, WINDOW, -1).transpose(1, 2)
    attention = scores.contiguous().softmax(1)
    mixed = torch.bmm(drop(attention, dropout).transpose(1, 2).flatten(0, 1).mT, value)
    merged = mixed.view(pixels * windows, heads, -1, width).transpose(1, 2).reshape(asking.shape)
    return linear(weights, f"{name}.merge", merged), attention


def encode(
    weights: Weights, name: str, tokens: Tensor, heads: int, dropout: Dropout | None, last_only: bool
) -> tuple[Tensor, Tensor]:
    """Transform tokens (pixel, window × month, dim), or with `last_only` just each window's last.

    Also returns the attention, as (pixel, month attended to, window × head, month asking).
    """
    asking = last_month(tokens) if last_only else tokens
    attended, attention = _attend(weights, name, asking, tokens, heads, dropout)
    tokens = _norm(weights, f"{name}.norm1", asking + drop(attended, dropout))
    hidden = drop(linear(weights, f"{name}.widen", tokens).relu_(), dropout)
    fed = linear(weights, f"{name}.narrow", hidden)
    return _norm(weights, f"{name}.norm2", tokens + drop(fed, dropout)), attention
