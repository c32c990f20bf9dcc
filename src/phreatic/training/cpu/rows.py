"""Steps that work row by row, each with its gradient, on arrays of (model, row, column).

`masks[chosen[model]]` is a model's dropout mask. Outside training there are no masks.
"""

from typing import Any

import numpy as np

from phreatic.training.cpu.kernels import inlined, kernel
from phreatic.training.cpu.vectors import (
    LANES,
    at_least,
    filled,
    first,
    load,
    store,
    total,
    where_positive,
)

NORM_EPSILON = 1e-5  # as in torch.nn.LayerNorm


@inlined
def _dropped(vector: Any, masks: Any, chosen: Any, at: Any) -> Any:
    model, row, column = at
    return vector * load(masks, (chosen[model], row, column)) if len(masks) else vector


@kernel
def drop_relu(values: Any, masks: Any, chosen: Any) -> None:
    models, rows, columns = values.shape
    for model in range(models):
        for row in range(rows):
            for column in range(0, columns, LANES):
                at = model, row, column
                store(values, at, _dropped(at_least(load(values, at), 0), masks, chosen, at))


@kernel
def drop_relu_gradient(d_values: Any, d_out: Any, out: Any, masks: Any, chosen: Any) -> None:
    models, rows, columns = out.shape
    for model in range(models):
        for row in range(rows):
            for column in range(0, columns, LANES):
                at = model, row, column
                store(
                    d_values, at, where_positive(load(out, at), _dropped(load(d_out, at), masks, chosen, at))
                )


@kernel
def add_and_norm(
    out: Any,
    summed: Any,
    moments: Any,
    tokens: Any,
    change: Any,
    gain: Any,
    bias: Any,
    masks: Any,
    chosen: Any,
) -> None:
    """`summed` gets the rows before the norm, and `moments` their means and inverse standard deviations."""
    models, rows, columns = out.shape
    per_column = np.float32(1 / columns)
    for model in range(models):
        for row in range(rows):
            sums = squares = filled(0)
            for column in range(0, columns, LANES):
                at = model, row, column
                value = load(tokens, at) + _dropped(load(change, at), masks, chosen, at)
                store(summed, at, value)
                sums += value
            mean = total(sums) * per_column
            for column in range(0, columns, LANES):
                centred = first(load(summed, (model, row, column)) - mean, columns - column)
                squares += centred * centred
            inverse = np.float32(1) / np.sqrt(total(squares) * per_column + np.float32(NORM_EPSILON))
            moments[model, row, 0], moments[model, row, 1] = mean, inverse
            for column in range(0, columns, LANES):
                at, across = (model, row, column), (model, 0, column)
                store(out, at, (load(summed, at) - mean) * inverse * load(gain, across) + load(bias, across))


@kernel
def add_and_norm_gradient(
    d_tokens: Any,
    d_change: Any,
    d_gain: Any,
    d_bias: Any,
    d_out: Any,
    summed: Any,
    moments: Any,
    gain: Any,
    masks: Any,
    chosen: Any,
) -> None:
    """Adds to `d_gain` and `d_bias`."""
    models, rows, columns = d_out.shape
    per_column = np.float32(1 / columns)
    for model in range(models):
        for row in range(rows):
            mean, inverse = moments[model, row, 0], moments[model, row, 1]
            sums = products = filled(0)
            for column in range(0, columns, LANES):
                at, across = (model, row, column), (model, 0, column)
                given, normed = load(d_out, at), (load(summed, at) - mean) * inverse
                store(d_gain, across, load(d_gain, across) + given * normed)
                store(d_bias, across, load(d_bias, across) + given)
                d_normed = given * load(gain, across)
                sums += d_normed
                products += d_normed * normed
            shift, stretch = total(sums) * per_column, total(products) * per_column * inverse
            for column in range(0, columns, LANES):
                at = model, row, column
                d_normed = load(d_out, at) * load(gain, (model, 0, column))
                d_summed = (d_normed - shift - (load(summed, at) - mean) * stretch) * inverse
                store(d_tokens, at, d_summed)
                store(d_change, at, _dropped(d_summed, masks, chosen, at))


@kernel
def spread(out: Any, rows: Any, steps: Any) -> None:
    """See `Layers.spread`."""
    windows, positions = steps.shape
    for model in range(len(out)):
        for window in range(windows):
            for position in range(positions):
                step, own = steps[window, position], rows.shape[1] - positions + position
                for column in range(0, out.shape[2], LANES):
                    both = load(rows, (model, step, column)) + load(rows, (model, own, column))
                    store(out, (model, window * positions + position, column), both)


@kernel
def spread_gradient(d_out: Any, d_rows: Any, steps: Any) -> None:
    """Adds to `d_rows`."""
    windows, positions = steps.shape
    for model in range(len(d_out)):
        for window in range(windows):
            for position in range(positions):
                step, own = steps[window, position], d_rows.shape[1] - positions + position
                for column in range(0, d_out.shape[2], LANES):
                    given = load(d_out, (model, window * positions + position, column))
                    store(d_rows, (model, step, column), load(d_rows, (model, step, column)) + given)
                    store(d_rows, (model, own, column), load(d_rows, (model, own, column)) + given)
