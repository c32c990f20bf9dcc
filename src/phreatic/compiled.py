"""Loops that numba compiles on their first call, and keeps on disk for later runs."""

import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.registry import cpu_target

from phreatic.fingerprint import code_fingerprint

_OPTIONS: dict[str, Any] = {"fastmath": True, "nogil": True, "error_model": "numpy"}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """For calls from Python, with arguments that are finite and given by position."""
    variants: dict[tuple, Any] = {}

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if (kinds := tuple(map(_kind, arguments))) not in variants:
            variants[kinds] = cached_variant(function, repr(kinds), _OPTIONS)
        return variants[kinds](*arguments)

    return call


def cached_variant(function: Any, variant: str, options: dict[str, Any]) -> Any:
    """A compiled `function` with a place of its own in the cache. `variant` must fix its arguments' types.

    Numba numbers the variants of one name without a lock, so parallel jobs, or the nodes of a mixed cluster,
    could load each other's code. It also watches only the function's own file, and not those that it imports.
    """
    processor = cpu_target.target_context.codegen().magic_tuple()
    code = code_fingerprint(Path(inspect.getfile(function)))
    named = FunctionType(function.__code__, function.__globals__)
    named.__qualname__ = f"{function.__name__}_{zlib.crc32(repr((variant, processor)).encode()):x}_{code}"
    loop = numba.njit(**options)(named)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        loop.enable_caching()
    return loop


def _kind(argument: Any) -> Any:
    """What `numba.typeof` tells apart, in a tenth of its time."""
    if not isinstance(argument, np.ndarray):
        return type(argument)
    flags = argument.flags
    layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
    return argument.dtype, argument.ndim, layout, flags.writeable


def single(*constants: float) -> tuple[Any, ...]:
    """In single precision, of which a processor works on twice as many numbers at once."""
    return tuple(np.array(constants, "float32"))


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """One step of a compiled loop. It can also be called from Python."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)
