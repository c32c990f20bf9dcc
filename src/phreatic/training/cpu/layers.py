"""The kernels as steps that torch can differentiate."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from phreatic.training.cpu import attention, recurrence, rows
from phreatic.training.cpu.kernels import INSTRUCTIONS
from phreatic.training.cpu.products import multiply, new_panel
from phreatic.training.cpu.vectors import LANES
from phreatic.training.layers import Layers

# torch's float32 products match ours on Intel's processors, but not on AMD's. A timing would
# not do to choose: the two round differently, and a restarted job has to end as an unbroken one.
OWN_PRODUCTS = "+avx2" in INSTRUCTIONS and "Intel" not in torch.cpu.get_capabilities().get("cpu_name", "")


def _in_rows(tensor: Tensor) -> Tensor:
    """With its last axis contiguous, as the kernels read it."""
    return tensor if tensor.stride(-1) == 1 else tensor.contiguous()


def _multiply(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    out = left.new_empty(*left.shape[:2], right.shape[2])
    start = out[:, :0] if bias is None else _in_rows(bias)
    multiply(out, start, left, right if right.stride(1) == 1 else _in_rows(right), new_panel())
    return out


class _Product(Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(left, right)
        return _multiply(left, right, bias)

    @staticmethod
    def backward(ctx: Any, d_out: Tensor) -> Any:
        (left, right), wanted = ctx.saved_tensors, ctx.needs_input_grad
        return (
            _multiply(d_out, right.mT) if wanted[0] else None,
            _multiply(left.mT, d_out) if wanted[1] else None,
            d_out.sum(1, keepdim=True) if wanted[2] else None,
        )


class _Spread(Function):
    @staticmethod
    def forward(ctx: Any, parts: Tensor, steps: Tensor) -> Tensor:
        ctx.shape, ctx.steps = parts.shape, steps
        rows.spread(out := parts.new_empty(len(parts), steps.numel(), parts.shape[2]), parts, steps)
        return out

    @staticmethod
    def backward(ctx: Any, d_out: Tensor) -> Any:
        rows.spread_gradient(_in_rows(d_out), d_parts := torch.zeros(ctx.shape), ctx.steps)
        return d_parts, None


class _DropRelu(Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, *masks: Tensor) -> Tensor:
        rows.drop_relu(values, *masks)
        ctx.mark_dirty(values)
        ctx.save_for_backward(values, *masks)
        return values

    @staticmethod
    def backward(ctx: Any, d_out: Tensor) -> Any:
        rows.drop_relu_gradient(d_values := d_out.new_empty(d_out.shape), _in_rows(d_out), *ctx.saved_tensors)
        return d_values, None, None


class _Attend(Function):
    @staticmethod
    def forward(
        ctx: Any, query: Tensor, key: Tensor, value: Tensor, heads: int, scale: float, *masks: Tensor
    ) -> Any:
        mixed, ctx.scale = query.new_empty(query.shape), scale
        dropped, shares = (torch.empty(*key.shape[:2], heads, key.shape[2], LANES) for _ in range(2))
        turned = torch.empty(key.shape[3], LANES)
        attention.attend(mixed, dropped, shares, query, key, value, scale, *masks, turned)
        ctx.save_for_backward(dropped, shares, query, key, value)
        ctx.set_materialize_grads(False)
        return mixed, dropped

    @staticmethod
    def backward(ctx: Any, d_mixed: Tensor, d_dropped: Tensor | None) -> Any:
        dropped, _, query, key, value = saved = ctx.saved_tensors
        gradients = [part.new_empty(part.shape) for part in (query, key, value)]
        given = _in_rows(d_mixed), dropped[:0] if d_dropped is None else _in_rows(d_dropped)
        room = torch.empty(key.shape[3], LANES), torch.empty(key.shape[2], LANES)
        attention.attend_gradient(*gradients, *given, *saved, ctx.scale, *room)
        return *gradients, None, None, None, None


class _AddAndNorm(Function):
    @staticmethod
    def forward(
        ctx: Any, tokens: Tensor, change: Tensor, gain: Tensor, bias: Tensor, *masks: Tensor
    ) -> Tensor:
        out, summed = tokens.new_empty(tokens.shape), tokens.new_empty(tokens.shape)
        moments = torch.empty(*tokens.shape[:2], 2)
        rows.add_and_norm(out, summed, moments, tokens, change, gain, bias, *masks)
        ctx.save_for_backward(summed, moments, gain, *masks)
        return out

    @staticmethod
    def backward(ctx: Any, d_out: Tensor) -> Any:
        summed, _, gain, *_ = saved = ctx.saved_tensors
        gradients = torch.empty_like(summed), torch.empty_like(summed), *torch.zeros(2, *gain.shape)
        rows.add_and_norm_gradient(*gradients, _in_rows(d_out), *saved)
        return *gradients, None, None


class _Lstm(Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weight: Tensor, recurrent: Tensor, bias: Tensor, windows: int
    ) -> Tensor:
        width, ctx.windows = recurrent.shape[1], windows
        states, cells, gates = (torch.empty(*inputs.shape[:2], times * width) for times in (1, 1, 4))
        recurrence.recur(states, cells, gates, inputs, weight, recurrent, bias, windows, new_panel())
        ctx.save_for_backward(states, cells, gates, inputs, weight, recurrent)
        return states

    @staticmethod
    def backward(ctx: Any, d_states: Tensor) -> Any:
        states, _, gates, inputs, weight, recurrent = saved = ctx.saved_tensors
        wanted, position = ctx.needs_input_grad[0], states[:, : ctx.windows].shape
        d_inputs = torch.empty(inputs.shape if wanted else (0, 0, 0))
        gradients = torch.empty(weight.shape), torch.empty(recurrent.shape), torch.zeros(gates[:, :1].shape)
        room = torch.zeros(position), torch.empty(position[1:]), torch.empty_like(gates[0]), new_panel()
        recurrence.recur_gradient(d_inputs, *gradients, _in_rows(d_states), *saved, *room)
        return d_inputs if wanted else None, *gradients, None


class CpuLayers(Layers):
    """For float32 and bfloat16. The kernels check no bounds, so the weights must fit their layout."""

    def _masks(self, dtype: torch.dtype, *shape: int) -> tuple[Tensor, Tensor]:
        if self.dropout is None:
            return torch.empty((0, *shape), dtype=dtype), torch.empty(0, dtype=torch.int64)
        return self.dropout.draw(shape)

    def product(self, left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
        if left.dtype == torch.bfloat16 or not OWN_PRODUCTS:
            return super().product(left, right, bias)
        return _Product.apply(left, right, bias)

    def spread(self, rows: Tensor, steps: Tensor) -> Tensor:
        return _Spread.apply(_in_rows(rows), steps)

    def drop_relu(self, values: Tensor) -> Tensor:
        return _DropRelu.apply(_in_rows(values), *self._masks(values.dtype, *values.shape[1:]))

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, heads: int, scale: float
    ) -> tuple[Tensor, Tensor]:
        _, windows, queries, _ = query.shape
        if queries > LANES:
            return super().attend(query, key, value, heads, scale)
        masks = self._masks(query.dtype, windows, heads, key.shape[2], queries)
        mixed, dropped = _Attend.apply(*map(_in_rows, (query, key, value)), heads, float(scale), *masks)
        return mixed, dropped[..., :queries]

    def add_and_norm(self, name: str, tokens: Tensor, change: Tensor) -> Tensor:
        parts = tokens, change, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return _AddAndNorm.apply(*map(_in_rows, parts), *self._masks(change.dtype, *change.shape[1:]))

    def lstm(self, name: str, inputs: Tensor) -> Tensor:
        """Always in float32: each position's product is too small to gain from bfloat16."""
        parts = (
            inputs.flatten(1, 2),
            *(self.weights[f"{name}.{part}"] for part in ("weight", "recurrent", "bias")),
        )
        states = _Lstm.apply(*(_in_rows(part.float()) for part in parts), inputs.shape[2])
        return states.unflatten(1, inputs.shape[1:3]).to(inputs.dtype)
