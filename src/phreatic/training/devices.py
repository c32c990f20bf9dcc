"""Where a job computes, in which precision, and how it spreads over the cores."""

import ctypes
import logging
import platform
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import torch

from phreatic.training.cards import claim_card, usable_cards

log = logging.getLogger(__name__)
Task = TypeVar("Task")
Result = TypeVar("Result")

CPU = torch.device("cpu")


def choose_device(gpus: int) -> torch.device:
    """A card that no other job of this user holds, or the CPU if `gpus` is 0 or there is no usable card."""
    if not gpus or not (cards := usable_cards()):
        return CPU
    # By UUID, since a cluster shows every job its own card as number 0.
    names = [str(torch.cuda.get_device_properties(card).uuid) for card in cards]
    while (claimed := claim_card(names, Path(tempfile.gettempdir()))) is None:
        log.info("Other jobs hold every GPU; waiting for one")
        time.sleep(10)
    torch.cuda.set_device(cards[claimed])
    avoid_triton()
    return torch.device("cuda", cards[claimed])


def avoid_triton() -> None:
    """Keep to the kernels that torch ships compiled.

    On a GPU, torch hands a product whose inner dimension is 1, as every backward pass has, to Triton. Triton
    fails on a machine without a C compiler and Python's headers (pytorch issue 196977).
    """
    torch.backends.python_native.triton.enabled = False  # type: ignore[attr-defined]


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """`auto` takes bfloat16 only where the hardware multiplies it; emulated, it is slower than float32."""
    if precision != "auto":
        return {"float32": torch.float32, "bfloat16": torch.bfloat16}[precision]
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"
        native = is_allowed and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def _keep_freed_memory() -> None:
    """Stop glibc from returning memory to the system after each epoch, as getting it back is slow."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, arena_max = -1, -3, -8
        for option, value in {trim_threshold: 2**30, mmap_threshold: 2**25, arena_max: 1}.items():
            ctypes.CDLL(None).mallopt(option, value)


def map_on_cores(work: Callable[[Task], Result], tasks: Iterable[Task], threads: int) -> Iterator[Result]:
    """`map`, with one single-threaded worker per core.

    Small products gain little from sharing cores, and no result depends on `threads`.
    """
    _keep_freed_memory()
    before = torch.get_num_threads()
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            yield from pool.map(work, tasks)
    finally:
        torch.set_num_threads(before)
