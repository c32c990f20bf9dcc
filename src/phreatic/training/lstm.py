"""An LSTM layer of many independent models, with its backward pass written out.

Autograd would take two small weight gradients per time step; here each is one product over all steps.
"""

from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, driven: Tensor, recurrent: Tensor) -> Tensor:
        models, steps, rows, _ = driven.shape
        width = recurrent.shape[1]
        hidden = driven.new_empty(models, steps, rows, width)
        state = cell = driven.new_zeros(models, rows, width)
        ctx.steps = []
        for step in range(steps):
            gates = torch.baddbmm(driven[:, step], state, recurrent) if step else driven[:, 0].clone()
            candidate = gates[..., 2 * width : 3 * width].contiguous().tanh_()
            enter, forget, _, leave = gates.sigmoid_().chunk(4, dim=-1)
            previous, cell = cell, (forget * cell).addcmul_(enter, candidate)
            squashed = cell.tanh()
            hidden[:, step] = state = leave * squashed
            ctx.steps.append((gates, candidate, previous, squashed))
        ctx.save_for_backward(hidden, recurrent)
        return hidden

    @staticmethod
    def backward(ctx: Any, d_hidden: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        hidden, recurrent = ctx.saved_tensors
        models, steps, rows, width = hidden.shape
        d_driven = hidden.new_empty(models, steps, rows, 4 * width)
        d_gates = hidden.new_empty(models, rows, 4 * width)
        d_enter, d_forget, d_candidate, d_leave = d_gates.chunk(4, dim=-1)
        d_state, d_cell = d_hidden[:, -1], torch.zeros_like(hidden[:, 0])
        transposed = recurrent.mT.contiguous()
        for step in reversed(range(steps)):
            gates, candidate, previous, squashed = ctx.steps[step]
            enter, forget, _, leave = gates.chunk(4, dim=-1)
            d_cell += aten.tanh_backward(d_state * leave, squashed)
            torch.mul(d_cell, candidate, out=d_enter)
            torch.mul(d_cell, previous, out=d_forget)
            torch.mul(d_state, squashed, out=d_leave)
            aten.sigmoid_backward(d_gates, gates, grad_input=d_gates)
            aten.tanh_backward(d_cell * enter, candidate, grad_input=d_candidate)
            d_driven[:, step] = d_gates
            if step:
                d_cell *= forget
                d_state = torch.baddbmm(d_hidden[:, step - 1], d_gates, transposed)
        before = torch.cat([torch.zeros_like(hidden[:, :1]), hidden[:, :-1]], dim=1)
        return d_driven, before.flatten(1, 2).mT @ d_driven.flatten(1, 2)


def lstm_layer(inputs: Tensor, weight: Tensor, recurrent: Tensor, bias: Tensor) -> Tensor:
    """Inputs (model, step, row, feature) to hidden states (model, step, row, width), from a zero state.

    `weight` is (model, feature, 4 width), `recurrent` (model, width, 4 width) and `bias`
    (model, 1, 4 width), with the gates in the order of `torch.nn.LSTM`.
    """
    driven = torch.baddbmm(bias, inputs.flatten(1, 2), weight)
    return _Recurrence.apply(driven.unflatten(1, inputs.shape[1:3]), recurrent)
