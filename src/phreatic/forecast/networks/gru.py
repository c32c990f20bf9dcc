"""`torch.nn.GRU` in five kernels a step forward and three back, for the CPU.

Sequences are shaped (step, feature, example), which keeps each gate contiguous. The state is held as
(h + 1) / 2: the candidate's tanh then becomes a sigmoid, which costs a tenth as much.
"""

from typing import Any

import torch
from torch import Tensor, nn

aten = torch.ops.aten


class _Recurrence(torch.autograd.Function):
    """`weight` maps [state, input, 1] to [reset, update, the candidate's state part, its input part]."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor) -> Tensor:
        steps, _, examples = inputs.shape
        width = len(weight) // 4
        stacked = inputs.new_empty(steps + 1, weight.shape[1], examples)
        stacked[0, :width], stacked[:-1, width:-1], stacked[:, -1] = 0.5, inputs, 1
        gates = inputs.new_empty(steps, 4 * width, examples)
        states = stacked[:, :width].unbind()
        views = stacked, gates, gates[:, : 2 * width], *gates.chunk(4, dim=1)
        for column, gate, switches, reset, update, recalled, candidate, before, after in zip(
            *(view.unbind() for view in views), states, states[1:], strict=False
        ):
            torch.mm(weight, column, out=gate)
            switches.sigmoid_()
            torch.lerp(candidate.addcmul_(reset, recalled).sigmoid_(), before, update, out=after)
        ctx.save_for_backward(weight, stacked, gates)
        return torch.add(weight.new_full((), -1), stacked[1:, :width], alpha=2)

    @staticmethod
    def backward(ctx: Any, d_hidden: Tensor) -> tuple[Tensor | None, Tensor]:  # type: ignore[override]
        weight, stacked, gates = ctx.saved_tensors
        width = len(weight) // 4
        reset, update, recalled, candidate = gates.chunk(4, dim=1)
        # Each gate's gradient is the state's times a factor that is known for all steps at once.
        d_gates = torch.empty_like(gates)
        d_reset, d_update, d_recalled, d_candidate = d_gates.chunk(4, dim=1)
        aten.sigmoid_backward(torch.sub(1, update, out=d_candidate), candidate, grad_input=d_candidate)
        aten.sigmoid_backward(
            torch.sub(stacked[:-1, :width], candidate, out=d_update), update, grad_input=d_update
        )
        aten.sigmoid_backward(torch.mul(d_candidate, recalled, out=d_reset), reset, grad_input=d_reset)
        torch.mul(d_candidate, reset, out=d_recalled)

        d_states = d_hidden.mul(2).contiguous().unbind()
        recurrent = weight[: 3 * width, :width].T.contiguous()
        factors, passed, updates = (
            d_gates.unflatten(1, (4, width)).unbind(),
            d_gates[:, : 3 * width].unbind(),
            update.unbind(),
        )
        for step in reversed(range(len(gates))):
            factors[step].mul_(d_states[step])
            if step:
                d_states[step - 1].addcmul_(d_states[step], updates[step]).addmm_(recurrent, passed[step])
        d_inputs = weight[:, width:-1].T @ d_gates if ctx.needs_input_grad[0] else None
        return d_inputs, torch.bmm(stacked[:-1], d_gates.mT).sum(dim=0).T


def _packed(from_input: Tensor, from_state: Tensor, input_bias: Tensor, state_bias: Tensor) -> Tensor:
    split = 2 * from_state.shape[1]
    state = torch.cat(
        [2 * from_state, torch.zeros_like(from_input), (state_bias - from_state.sum(dim=1))[:, None]], dim=1
    )
    driven = torch.cat([torch.zeros_like(from_state), from_input, input_bias[:, None]], dim=1)
    return torch.cat([(state + driven)[:split], 2 * state[split:], 2 * driven[split:]])


class GRU(nn.GRU):
    """Gives every step's output. A GPU keeps cuDNN's fused kernel."""

    def forward(self, sequence: Tensor) -> Tensor:  # type: ignore[override]
        if sequence.is_cuda:
            return super().forward(sequence.mT)[0].mT
        for layer in self.all_weights:
            sequence = _Recurrence.apply(sequence, _packed(*layer))
        return sequence


class LSTM(nn.LSTM):
    """`torch.nn.LSTM`, already fused on a CPU, in the same layout."""

    def forward(self, sequence: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(sequence.mT)[0].mT
