"""Compile a loop over arrays, keep it on disk, and call it with tensors."""

from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Any

import numba
import torch
from numba.core.codegen import get_host_cpu_features
from torch import Tensor

from phreatic.compiled import cached_variant

INSTRUCTIONS = (numba.config.CPU_FEATURES or get_host_cpu_features()).split(",")  # type: ignore[attr-defined]
"""What numba compiles for, such as "+avx2"."""

# Without `fastmath`: a gap in the inputs, or a model that diverges, has to come out as NaN.
# Without numba's runtime: kernels allocate nothing, and counting references to slices would be slow.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
_COMPILING = Lock()

helper = numba.njit(**_INNER)
"""For a part that several kernels call."""
inlined = numba.njit(forceinline=True, **_INNER)
"""For a part too short to be worth a call."""


def _as_array(argument: Any) -> Any:
    if not isinstance(argument, Tensor):
        return argument
    # numpy has no bfloat16, so the kernels get its bits.
    return (argument.view(torch.uint16) if argument.dtype == torch.bfloat16 else argument).numpy()


def _compile(loop: Any, arguments: list[Any], variant: str) -> Any:
    compiled = cached_variant(loop, variant, _OPTIONS)
    kinds = map(numba.typeof, arguments)
    compiled.compile(tuple(k.copy(layout="A") if isinstance(k, numba.types.Array) else k for k in kinds))
    compiled.disable_compile()
    return compiled


def kernel(loop: Callable[..., None]) -> Callable[..., None]:
    """`loop` is compiled once for each precision of its first array, for the types of that first call."""
    variants: dict[torch.dtype, Any] = {}

    @wraps(loop)
    def call(*arguments: Any) -> None:
        dtype, arrays = arguments[0].dtype, list(map(_as_array, arguments))
        if dtype not in variants:
            with _COMPILING:
                if dtype not in variants:
                    variants[dtype] = _compile(loop, arrays, str(dtype))
        variants[dtype](*arrays)

    return call
