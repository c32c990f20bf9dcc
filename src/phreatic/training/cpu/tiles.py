"""Blocks of a matrix that are worked on in the processor's registers. The loops here write LLVM's code."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from phreatic.training.cpu.kernels import INSTRUCTIONS
from phreatic.training.cpu.vectors import (
    FLOATS,
    INT32,
    INT64,
    INTEGERS,
    LANES,
    Place,
    call,
    intrinsic,
    repeated,
    widened,
)

ROWS = 6
COLUMNS = 2 * LANES if "+avx512f" in INSTRUCTIONS else LANES  # so that a tile takes twelve registers
CACHE_LINE_BYTES = 64
_CORNER = types.UniTuple(types.int64, 2)


class _Matrix:
    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.builder, self.array = builder, (context, builder, kind, value)
        self.height = builder.extract_value(context.make_array(kind)(context, builder, value).shape, 0)

    def place(self, row: Any, column: Any) -> Place:
        return Place(*self.array, [row, column])

    def places(self, top: Any, rows: int, column: Any) -> list[Place]:
        """From `top` downwards. Beyond the matrix's last row, that one is repeated."""
        builder, last = self.builder, self.builder.sub(self.height, INT64(1))
        wanted = [builder.add(top, INT64(row)) for row in range(rows)]
        return [self.place(call(builder, "smin.i64", INT64, row, last), column) for row in wanted]


def _matrices(context: Any, builder: Any, signature: Any, values: Any) -> list[_Matrix]:
    arguments = zip(signature.args, values, strict=True)
    return [
        _Matrix(context, builder, kind, value) for kind, value in arguments if isinstance(kind, types.Array)
    ]


def _store(places: list[Place], vectors: list[Any]) -> None:
    """Upwards, so that a repeated last row ends with its own numbers."""
    for place, vector in zip(places[::-1], vectors[::-1], strict=True):
        place.store(vector)


def _fetch(builder: Any, pointer: Any) -> None:
    for_reading, keep_close, is_data = INT32(0), INT32(3), INT32(1)
    call(
        builder,
        "prefetch.p0",
        ir.VoidType(),
        builder.bitcast(pointer, cgutils.voidptr_t),
        for_reading,
        keep_close,
        is_data,
    )


def _tile(columns: int, checks_right: bool) -> Any:
    """Fills the tile of `out` at `corner` with start + left[:, :depth] @ right[:depth, :columns]."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        out, start, left, right = _matrices(context, builder, signature, values)
        (top, side), depth = cgutils.unpack_tuple(builder, values[4]), values[5]
        lanes = [INT64(lane) for lane in range(0, columns, LANES)]

        def tile_of(matrix: _Matrix) -> list[Place]:
            return [place for lane in lanes for place in matrix.places(top, ROWS, builder.add(side, lane))]

        sums = [cgutils.alloca_once_value(builder, FLOATS(None)) for _ in range(ROWS * len(lanes))]
        with builder.if_then(builder.icmp_signed(">", start.height, INT64(0))):
            for place, cell in zip(tile_of(start), sums, strict=True):
                builder.store(place.load(), cell)
        for place in tile_of(out):
            _fetch(builder, place.first)
        with cgutils.for_range(builder, depth) as step:
            places = [right.place(step.index, lane) for lane in lanes]
            vectors = [place.load() if checks_right else place.load_whole() for place in places]
            for row, place in enumerate(left.places(top, ROWS, step.index)):
                factor = widened(builder, repeated(builder, builder.load(place.first)))
                for vector, cell in zip(vectors, sums[row::ROWS], strict=True):
                    terms = factor, vector, builder.load(cell)
                    builder.store(call(builder, f"fmuladd.v{LANES}f32", FLOATS, *terms), cell)
        _store(tile_of(out), [builder.load(cell) for cell in sums])

    def typed(_: Any, out: Any, start: Any, left: Any, right: Any, corner: Any, depth: Any) -> Any:
        return types.void(out, start, left, right, _CORNER, types.int64), emit

    return intrinsic(typed)


multiply_tile = _tile(COLUMNS, checks_right=False)
multiply_edge = _tile(LANES, checks_right=True)


@intrinsic
def transpose_square(_: Any, target: Any, source: Any, corner: Any) -> Any:
    """Of the `LANES` rows and columns at `corner` of `source`, as far as both matrices reach."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target, source = _matrices(context, builder, signature, values)
        top, side = cgutils.unpack_tuple(builder, values[2])
        rows, half = [place.load() for place in source.places(top, LANES, side)], LANES // 2
        orders = [
            INTEGERS([base + lane // 2 + lane % 2 * LANES for lane in range(LANES)]) for base in (0, half)
        ]
        for _ in range(half.bit_length()):  # interleaving the two halves this often transposes a square
            rows = [
                builder.shuffle_vector(rows[i], rows[i + half], order)
                for i in range(half)
                for order in orders
            ]
        _store(target.places(side, LANES, top), rows)

    return types.void(target, source, _CORNER), emit


@intrinsic
def prefetch(_: Any, arrays: Any, index: Any, part: Any, parts: Any) -> Any:
    """Start to bring one of `parts` of each `array[index]` into the cache. No index is an error."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        for kind, array in zip(arrays, cgutils.unpack_tuple(builder, values[0]), strict=True):
            at = cgutils.unpack_tuple(builder, values[1]) + [INT64(0)] * (kind.ndim - len(index))
            first = builder.bitcast(Place(context, builder, kind, array, at).first, cgutils.voidptr_t)
            stride = builder.extract_value(
                context.make_array(kind)(context, builder, array).strides, len(index) - 1
            )
            size = builder.udiv(stride, values[3])
            start = builder.mul(size, values[2])
            with cgutils.for_range_slice(
                builder, start, builder.add(start, size), INT64(CACHE_LINE_BYTES)
            ) as (byte, _):
                _fetch(builder, builder.gep(first, [byte]))

    return types.void(arrays, types.UniTuple(types.int64, len(index)), types.int64, types.int64), emit
