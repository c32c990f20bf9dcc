"""An LSTM layer and its gradient, one model at a time so that its numbers stay in the cache.

Arrays are (model, position × window, column). The gates have four columns for each of the state's.
"""

from typing import Any

from phreatic.training.cpu.kernels import inlined, kernel
from phreatic.training.cpu.products import multiply_matrices
from phreatic.training.cpu.tiles import prefetch
from phreatic.training.cpu.vectors import LANES, filled, load, sigmoid, store, tanh


@inlined
def _apart(gates: Any) -> Any:
    width = gates.shape[1] // 4
    return (
        gates[:, :width],
        gates[:, width : 2 * width],
        gates[:, 2 * width : 3 * width],
        gates[:, 3 * width :],
    )


@kernel
def recur(
    states: Any,
    cells: Any,
    gates: Any,
    inputs: Any,
    weight: Any,
    recurrent: Any,
    bias: Any,
    windows: int,
    panel: Any,
) -> None:
    models, rows, width = states.shape
    for model in range(models):
        multiply_matrices(gates[model], bias[model], inputs[model], weight[model], panel)
        enters, forgets, candidates, leaves = _apart(gates[model])
        for top in range(0, rows, windows):
            if top:
                now = gates[model, top : top + windows]
                multiply_matrices(now, now, states[model, top - windows : top], recurrent[model], panel)
            for row in range(top, top + windows):
                for column in range(0, width, LANES):
                    at = row, column
                    enter, forget = sigmoid(load(enters, at)), sigmoid(load(forgets, at))
                    candidate, leave = tanh(load(candidates, at)), sigmoid(load(leaves, at))
                    store(enters, at, enter)
                    store(forgets, at, forget)
                    store(candidates, at, candidate)
                    store(leaves, at, leave)
                    before = load(cells, (model, row - windows, column)) if top else filled(0)
                    store(cells, (model, row, column), forget * before + enter * candidate)
            # A loop of its own, as the processor overlaps short chains of steps better than long ones.
            for row in range(top, top + windows):
                for column in range(0, width, LANES):
                    here = model, row, column
                    store(states, here, load(leaves, (row, column)) * tanh(load(cells, here)))


@inlined
def _gates_gradient(d_gates: Any, d_cells: Any, d_states: Any, gates: Any, cells: Any, top: int) -> None:
    """At the position whose rows begin at `top`. It moves `d_cells` (window, width) one position back."""
    enters, forgets, candidates, leaves = _apart(gates)
    d_enters, d_forgets, d_candidates, d_leaves = _apart(d_gates)
    windows, width = d_cells.shape
    for window in range(windows):
        prefetch((gates, cells), (top + window - windows,), 0, 1)
        for column in range(0, width, LANES):
            at = top + window, column
            enter, forget = load(enters, at), load(forgets, at)
            candidate, leave = load(candidates, at), load(leaves, at)
            before = load(cells, (top + window - windows, column)) if top else filled(0)
            squashed, d_state = tanh(load(cells, at)), load(d_states, (window, column))
            d_cell = load(d_cells, (window, column)) + d_state * leave * (1 - squashed * squashed)
            store(d_enters, at, d_cell * candidate * enter * (1 - enter))
            store(d_forgets, at, d_cell * before * forget * (1 - forget))
            store(d_candidates, at, d_cell * enter * (1 - candidate * candidate))
            store(d_leaves, at, d_state * squashed * leave * (1 - leave))
            store(d_cells, (window, column), d_cell * forget)


@kernel
def recur_gradient(
    d_inputs: Any,
    d_weight: Any,
    d_recurrent: Any,
    d_bias: Any,
    d_states: Any,
    states: Any,
    cells: Any,
    gates: Any,
    inputs: Any,
    weight: Any,
    recurrent: Any,
    d_cells: Any,
    d_state: Any,
    d_gates: Any,
    panel: Any,
) -> None:
    """`d_inputs` may be empty. `d_bias` and `d_cells` come as zeros. The last four are room to work in."""
    windows, rows, nothing = len(d_state), len(d_gates), d_gates[:0]
    for model in range(len(states)):
        given = d_states[model, rows - windows :]
        for top in range(rows - windows, -1, -windows):
            _gates_gradient(d_gates, d_cells[model], given, gates[model], cells[model], top)
            if top:
                given, now = d_state, d_gates[top : top + windows]
                multiply_matrices(given, d_states[model, top - windows : top], now, recurrent[model].T, panel)
        multiply_matrices(d_weight[model], nothing, inputs[model].T, d_gates, panel)
        multiply_matrices(d_recurrent[model], nothing, states[model, :-windows].T, d_gates[windows:], panel)
        if len(d_inputs):
            multiply_matrices(d_inputs[model], nothing, d_gates, weight[model].T, panel)
        for row in range(rows):
            for column in range(0, d_gates.shape[1], LANES):
                at = model, 0, column
                store(d_bias, at, load(d_bias, at) + load(d_gates, (row, column)))
