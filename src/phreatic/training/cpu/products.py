"""Matrix products by the usual scheme of BLAS (Goto & van de Geijn 2008), without its cost per call.

A panel of the right matrix is copied into the fastest cache, and each tile of the result stays in registers
while it is summed. The order of every sum is fixed, so no result depends on its neighbours in a batch.
"""

from typing import Any

import torch
from torch import Tensor

from phreatic.training.cpu.kernels import helper, inlined, kernel
from phreatic.training.cpu.tiles import COLUMNS, ROWS, multiply_edge, multiply_tile, transpose_square
from phreatic.training.cpu.vectors import LANES, load, store

DEPTH = 256


def new_panel() -> Tensor:
    return torch.empty(DEPTH, COLUMNS)


@helper
def transpose(target: Any, source: Any) -> None:
    """`target` may be the larger. Its columns up to the next whole vector then repeat the last."""
    for top in range(0, source.shape[0], LANES):
        for side in range(0, source.shape[1], LANES):
            transpose_square(target, source, (top, side))


@inlined
def multiply_small(out: Any, left: Any, right: Any) -> None:
    """out = left @ right, where `right` has contiguous rows and is too small to be worth a panel."""
    whole = right.shape[1] // COLUMNS * COLUMNS
    for row in range(0, len(out), ROWS):
        for column in range(0, whole, COLUMNS):
            multiply_tile(out, out[:0], left, right[:, column:], (row, column), left.shape[1])
        for column in range(whole, right.shape[1], LANES):
            multiply_edge(out, out[:0], left, right[:, column:], (row, column), left.shape[1])


@helper
def multiply_matrices(out: Any, start: Any, left: Any, right: Any, panel: Any) -> None:
    """out = start + left @ right, where `start` has the rows of `out`, or one row for all, or none.

    Rows must be contiguous in those two, and in `right` either the rows or the columns.
    """
    inner, columns = right.shape
    for offset in range(0, inner, DEPTH):
        part, so_far = left[:, offset:], out if offset else start
        for column in range(0, columns, COLUMNS):
            block = right[offset : offset + DEPTH, column : column + COLUMNS]
            if right.strides[1] == right.itemsize:
                for step in range(len(block)):
                    for lane in range(0, COLUMNS, LANES):
                        store(panel, (step, lane), load(block, (step, lane)))
            else:
                transpose(panel, block.T)
            for row in range(0, len(out), ROWS):
                if block.shape[1] > COLUMNS - LANES:
                    multiply_tile(out, so_far, part, panel, (row, column), len(block))
                else:
                    multiply_edge(out, so_far, part, panel, (row, column), len(block))


@kernel
def multiply(out: Any, start: Any, left: Any, right: Any, panel: Any) -> None:
    """`multiply_matrices` for each model."""
    for model in range(len(out)):
        multiply_matrices(out[model], start[model], left[model], right[model], panel)
