"""Sixteen float32 numbers as one value of a kernel, which LLVM maps onto the processor's vector registers.

Numba's own vectoriser gives up on rows as short as ours, and has no fast exponential. A vector takes
`+ - * /` with another or with a number. Arrays are float32, or bfloat16 as uint16.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from phreatic.training.cpu.kernels import inlined

intrinsic: Any = extending.intrinsic  # its own annotations count the arguments wrongly

LANES = 16
INT32, INT64 = ir.IntType(32), ir.IntType(64)
FLOATS, INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(INT32, LANES)


class Vector(types.Type):
    pass


VECTOR = Vector("Vector")


@register_model(Vector)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, FLOATS)


def call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    """One of LLVM's own functions."""
    signature = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}"), values)


def repeated(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, LANES)(ir.Undefined), number, INT32(0))
    return builder.shuffle_vector(first, first, INTEGERS(None))


def widened(builder: Any, stored: Any) -> Any:
    """A bfloat16 is the upper half of a float32."""
    if stored.type == FLOATS:
        return stored
    return builder.bitcast(builder.shl(builder.zext(stored, INTEGERS), INTEGERS(16)), FLOATS)


def _narrowed(builder: Any, vector: Any, kind: Any) -> Any:
    if kind == FLOATS:
        return vector
    rounded = builder.add(builder.bitcast(vector, INTEGERS), INTEGERS(0x8000))
    return builder.trunc(builder.lshr(rounded, INTEGERS(16)), kind)


def _first_lanes(builder: Any, count: Any) -> Any:
    return builder.icmp_signed(
        "<", INTEGERS(list(range(LANES))), repeated(builder, builder.trunc(count, INT32))
    )


class Place:
    """The `LANES` numbers from `index` on, along the last axis of an array, which must be contiguous."""

    def __init__(self, context: Any, builder: Any, kind: Any, array: Any, index: list[Any]) -> None:
        fields = context.make_array(kind)(context, builder, array)
        self.builder, self.first = builder, cgutils.get_item_pointer(context, builder, kind, fields, index)
        self.kind = ir.VectorType(context.get_data_type(kind.dtype), LANES)
        self.pointer = builder.bitcast(self.first, self.kind.as_pointer())
        self.count = builder.sub(builder.extract_value(fields.shape, kind.ndim - 1), index[-1])
        self.suffix = f"v{LANES}{self.kind.element.intrinsic_name}.p0"

    def _is_whole(self) -> Any:
        return self.builder.if_else(self.builder.icmp_signed(">=", self.count, INT64(LANES)), likely=True)

    def load_whole(self) -> Any:
        return widened(self.builder, self.builder.load(self.pointer, align=1))

    def load(self) -> Any:
        builder, stored = self.builder, cgutils.alloca_once(self.builder, self.kind)
        with self._is_whole() as (whole, partial):
            with whole:
                builder.store(builder.load(self.pointer, align=1), stored)
            with partial:
                arguments = self.pointer, INT32(1), _first_lanes(builder, self.count), self.kind(None)
                builder.store(call(builder, f"masked.load.{self.suffix}", self.kind, *arguments), stored)
        return widened(builder, builder.load(stored))

    def store(self, vector: Any) -> None:
        builder, stored = self.builder, _narrowed(self.builder, vector, self.kind)
        with self._is_whole() as (whole, partial):
            with whole:
                builder.store(stored, self.pointer, align=1)
            with partial:
                arguments = stored, self.pointer, INT32(1), _first_lanes(builder, self.count)
                call(builder, f"masked.store.{self.suffix}", ir.VoidType(), *arguments)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` and what follows it along the last axis; zeros beyond that axis's end."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return Place(context, builder, array, values[0], cgutils.unpack_tuple(builder, values[1])).load()

    return VECTOR(array, types.UniTuple(types.int64, array.ndim)), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """The reverse of `load`. It writes nothing beyond the end of the last axis."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        Place(context, builder, array, values[0], cgutils.unpack_tuple(builder, values[1])).store(values[2])

    return types.void(array, types.UniTuple(types.int64, array.ndim), VECTOR), emit


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [
        value if kind == VECTOR else repeated(builder, context.cast(builder, value, kind, types.float32))
        for kind, value in zip(signature.args, values, strict=True)
    ]


def _of_one(emit: Callable[..., Any], returns: Any = VECTOR) -> Any:
    def typed(_: Any, value: Any) -> Any:
        return returns(value), lambda *site: emit(site[1], *_as_vectors(*site))

    return intrinsic(typed)


def _of_two(emit: Callable[..., Any]) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Any:
        return VECTOR(left, right), lambda *site: emit(site[1], *_as_vectors(*site))

    return intrinsic(typed)


def _define(instruction: str, *symbols: Any) -> None:
    operation = _of_two(lambda builder, *values: getattr(builder, instruction)(*values, flags=["contract"]))

    def choose(left, right):  # type: ignore[no-untyped-def]
        return (lambda left, right: operation(left, right)) if VECTOR in (left, right) else None

    for symbol in symbols:
        overload(symbol)(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)


def _add_up(builder: Any, vector: Any) -> Any:
    result = call(builder, f"vector.reduce.fadd.v{LANES}f32", ir.FloatType(), ir.FloatType()(-0.0), vector)
    result.fastmath.add("reassoc")
    return result


filled = _of_one(lambda builder, vector: vector)
total = _of_one(_add_up, types.float32)
# Both keep a NaN of their first argument.
at_least = _of_two(lambda builder, x, low: builder.select(builder.fcmp_ordered("<", x, low), low, x))
at_most = _of_two(lambda builder, x, high: builder.select(builder.fcmp_ordered(">", x, high), high, x))
where_positive = _of_two(
    lambda builder, test, x: builder.select(builder.fcmp_ordered(">", test, FLOATS(None)), x, FLOATS(None))
)
_LANE_NUMBERS = FLOATS([float(lane) for lane in range(LANES)])
first = _of_two(
    lambda builder, x, count: builder.select(builder.fcmp_ordered("<", _LANE_NUMBERS, count), x, FLOATS(None))
)
"""The first `count` numbers of a vector, then zeros."""


# Adding this rounds a float32 to a whole number, and leaves in its last bits the exponent of 2 to that power.
_ROUNDER = 1.5 * 2**23 + 127
_as_exponent = _of_one(
    lambda builder, x: builder.bitcast(builder.shl(builder.bitcast(x, INTEGERS), INTEGERS(23)), FLOATS)
)


@inlined
def exp(x: Any) -> Any:
    """To float32's precision between -60 and 60, and constant beyond, which keeps out slow subnormals."""
    x = at_most(at_least(x, -60), 60)
    rounded = x * (1 / np.log(2)) + _ROUNDER
    doublings = rounded - _ROUNDER
    rest = x - doublings * 0.693359375 - doublings * (np.log(2) - 0.693359375)  # the first product is exact
    series = 1 / 6 + rest * (1 / 24 + rest * (1 / 120 + rest * (1 / 720)))
    return (1 + rest * (1 + rest * (1 / 2 + rest * series))) * _as_exponent(rounded)


@inlined
def sigmoid(x: Any) -> Any:
    return 1 / (1 + exp(0 - x))


@inlined
def tanh(x: Any) -> Any:
    return 1 - 2 / (1 + exp(2 * x))
