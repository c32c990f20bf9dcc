"""Compile a loop over arrays, keep it on disk, and call it with tensors."""

import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from threading import Lock
from types import FunctionType
from typing import Any

import numba
import torch
from numba.core.codegen import get_host_cpu_features
from numba.core.registry import cpu_target
from torch import Tensor

from phreatic.fingerprint import code_fingerprint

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
    named = FunctionType(loop.__code__, loop.__globals__)
    # Numba's cache watches only the loop's own file, and parallel jobs can mix up the variants of one name.
    # The nodes of a cluster share the cache, so each kind of processor is a variant too.
    processor = zlib.crc32(repr(cpu_target.target_context.codegen().magic_tuple()).encode())
    code = code_fingerprint(Path(inspect.getfile(loop)))
    named.__qualname__ = f"{loop.__name__}_{variant}_{processor:x}_{code}"
    compiled = numba.njit(**_OPTIONS)(named)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled.enable_caching()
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
                    variants[dtype] = _compile(loop, arrays, str(dtype).removeprefix("torch."))
        variants[dtype](*arrays)

    return call
