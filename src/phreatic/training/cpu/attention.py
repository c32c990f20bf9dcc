"""Attention within short windows, and its gradient.

Queries, keys and values are (model, window, row, head × width), with at most `LANES` queries. These
are turned to lie side by side in a vector, so that the softmax over the keys needs no sum within
one. The attention is therefore (model, window, head, key, `LANES`). The reads jump about too much for the
processor to foresee them, so each window fetches the next.
"""

from typing import Any

from phreatic.training.cpu.kernels import inlined, kernel
from phreatic.training.cpu.products import multiply_small, transpose
from phreatic.training.cpu.tiles import prefetch
from phreatic.training.cpu.vectors import at_least, exp, filled, load, store


@inlined
def _softmax(scores: Any, scale: float) -> None:
    highest, weights = load(scores, (0, 0)), filled(0)
    for key in range(1, len(scores)):
        highest = at_least(highest, load(scores, (key, 0)))
    for key in range(len(scores)):
        weight = exp(scale * (load(scores, (key, 0)) - highest))
        store(scores, (key, 0), weight)
        weights += weight
    per_weight = 1 / weights
    for key in range(len(scores)):
        store(scores, (key, 0), load(scores, (key, 0)) * per_weight)


@kernel
def attend(
    mixed: Any,
    dropped: Any,
    attention: Any,
    query: Any,
    key: Any,
    value: Any,
    scale: float,
    masks: Any,
    chosen: Any,
    turned: Any,
) -> None:
    """`turned` is room for (head × width, `LANES`) numbers."""
    models, windows, heads, keys, _ = attention.shape
    width = query.shape[3] // heads
    for model in range(models):
        for window in range(windows):
            transpose(turned, query[model, window])
            for head in range(heads):
                prefetch((mixed, dropped, attention, query, key, value), (model, window + 1), head, heads)
                own, shares = slice(head * width, (head + 1) * width), attention[model, window, head]
                multiply_small(shares, key[model, window, :, own], turned[own])
                _softmax(shares, scale)
                for row in range(keys):
                    mask = load(masks, (chosen[model], window, head, row, 0)) if len(masks) else filled(1)
                    store(dropped, (model, window, head, row, 0), mask * load(shares, (row, 0)))
                by_query = dropped[model, window, head].T
                multiply_small(mixed[model, window, :, own], by_query, value[model, window, :, own])


@kernel
def attend_gradient(
    d_query: Any,
    d_key: Any,
    d_value: Any,
    d_mixed: Any,
    d_dropped: Any,
    dropped: Any,
    attention: Any,
    query: Any,
    key: Any,
    value: Any,
    scale: float,
    turned: Any,
    d_scores: Any,
) -> None:
    """`d_dropped` may be empty. The last two are room to work in."""
    models, windows, heads, keys, _ = attention.shape
    queries, width = query.shape[2], query.shape[3] // heads
    for model in range(models):
        for window in range(windows):
            transpose(turned, d_mixed[model, window])
            for head in range(heads):
                prefetch((d_query, d_key, d_value, d_mixed), (model, window + 1), head, heads)
                prefetch((dropped, attention, query, key, value), (model, window + 1), head, heads)
                own = slice(head * width, (head + 1) * width)
                multiply_small(d_scores, value[model, window, :, own], turned[own])
                common = filled(0)
                for row in range(keys):
                    at = model, window, head, row, 0
                    given = load(d_dropped, at) if len(d_dropped) else filled(0)
                    weighted = scale * (load(d_scores, (row, 0)) + given) * load(dropped, at)
                    store(d_scores, (row, 0), weighted)
                    common += weighted
                for row in range(keys):
                    share = load(attention, (model, window, head, row, 0))
                    store(d_scores, (row, 0), load(d_scores, (row, 0)) - share * common)
                multiply_small(d_query[model, window, :, own], d_scores.T, key[model, window, :, own])
                multiply_small(
                    d_key[model, window, :, own], d_scores[:, :queries], query[model, window, :, own]
                )
                by_key = dropped[model, window, head, :, :queries]
                multiply_small(d_value[model, window, :, own], by_key, d_mixed[model, window, :, own])
