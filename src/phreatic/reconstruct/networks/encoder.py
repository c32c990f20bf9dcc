"""A Transformer encoder layer, equal to `torch.nn.TransformerEncoderLayer` with its defaults."""

from torch import Tensor

from phreatic.reconstruct.networks.architectures import WINDOW
from phreatic.training.layers import Layers
from phreatic.training.weights import Layout, Parameter, linear_layout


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


def encode(
    layers: Layers, name: str, tokens: Tensor, heads: int, steps: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Transform tokens (pixel, window × month, dim).

    Also returns the last month's attention, as (pixel, window, head, month attended to). With `steps`, the
    tokens are still in two parts, as `Layers.spread` takes them. Projecting the parts gives the same as
    projecting their sums, and there are far fewer.
    """

    def projected(part: str) -> Tensor:
        if steps is None:
            return layers.linear(f"{name}.{part}", tokens)
        weight, bias = layers.weights[f"{name}.{part}.weight"], layers.weights.get(f"{name}.{part}.bias")
        return layers.spread(layers.product(tokens, weight, None if bias is None else bias / 2), steps)

    query, key, value = (projected(part).unflatten(1, (-1, WINDOW)) for part in ("query", "key", "value"))
    mixed, attention = layers.attend(query, key, value, heads, (heads / tokens.shape[2]) ** 0.5)
    tokens = tokens if steps is None else layers.spread(tokens, steps)
    return _finish(layers, name, tokens, mixed.flatten(1, 2)), attention[..., -1]


def encode_last_month(layers: Layers, name: str, tokens: Tensor, heads: int) -> tuple[Tensor, Tensor]:
    """As `encode`, for each window's last month alone.

    No keys or values are made. Each head's key weights go onto its query, which then asks the tokens
    themselves, and its value weights go onto the mixture that comes back.
    """
    asking, months = last_month(tokens), tokens.unflatten(1, (-1, WINDOW))

    def by_head(matrix: Tensor) -> Tensor:
        return matrix.unflatten(2, (heads, -1)).transpose(1, 2).flatten(0, 1)

    def side_by_side(matrix: Tensor) -> Tensor:
        return matrix.unflatten(0, (-1, heads)).transpose(1, 2)

    key, value, bias = (
        layers.weights[f"{name}.{part}"] for part in ("key.weight", "value.weight", "value.bias")
    )
    query = layers.product(by_head(layers.linear(f"{name}.query", asking)), by_head(key).mT)
    mixed, attention = layers.attend(side_by_side(query), months, months, 1, (heads / tokens.shape[2]) ** 0.5)
    attention = attention.squeeze(2).mT
    mixed = side_by_side(layers.product(by_head(mixed.flatten(2)), by_head(value)))
    # After dropout, the attention no longer sums to one.
    mixed = mixed + attention.sum(3, keepdim=True).to(bias.dtype) * bias.unflatten(2, (heads, -1))
    return _finish(layers, name, asking, mixed.flatten(2)), attention


def _finish(layers: Layers, name: str, tokens: Tensor, mixed: Tensor) -> Tensor:
    tokens = layers.add_and_norm(f"{name}.norm1", tokens, layers.linear(f"{name}.merge", mixed))
    hidden = layers.drop_relu(layers.linear(f"{name}.widen", tokens))
    return layers.add_and_norm(f"{name}.norm2", tokens, layers.linear(f"{name}.narrow", hidden))
