"""Loops that numba compiles on their first call, and keeps on disk for later runs."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np

from phreatic.fingerprint import code_fingerprint

_OPTIONS: dict[str, Any] = {"fastmath": True, "nogil": True, "error_model": "numpy"}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The arguments must be finite, and of the same types in every call: parallel jobs share the cache."""
    # Numba watches only the function's own file. The name makes it follow the files imported there too.
    function.__qualname__ += "_" + code_fingerprint(Path(inspect.getfile(function)))
    loop = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        loop.enable_caching()
    return loop


def single(*constants: float) -> tuple[Any, ...]:
    """In single precision, of which a processor works on twice as many numbers at once."""
    return tuple(np.array(constants, "float32"))


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """One step of a compiled loop. It can also be called from Python."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)
