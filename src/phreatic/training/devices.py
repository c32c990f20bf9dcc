"""Where a job computes, in which precision, and how it spreads over the cores."""

import ctypes
import fcntl
import logging
import os
import platform
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import torch

log = logging.getLogger(__name__)
Task = TypeVar("Task")
Result = TypeVar("Result")

CPU = torch.device("cpu")


def choose_device(gpus: int) -> torch.device:
    """A card that no other job of this user holds, or the CPU if `gpus` is 0 or there is no card."""
    if not gpus or not torch.cuda.is_available():
        return CPU
    # By UUID, since a cluster shows every job its own card as number 0.
    cards = [str(torch.cuda.get_device_properties(index).uuid) for index in range(torch.cuda.device_count())]
    while (index := claim_card(cards, Path(tempfile.gettempdir()))) is None:
        log.info("Other jobs hold every GPU; waiting for one")
        time.sleep(10)
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


def claim_card(cards: Sequence[str], folder: Path) -> int | None:
    """Lock the first free card until this process ends, however it ends."""
    for index, card in enumerate(cards):
        lock = os.open(folder / f"phreatic-{os.getuid()}-{card}.lock", os.O_CREAT | os.O_WRONLY, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
        else:
            return index
    return None


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """`auto` takes bfloat16 only where the hardware multiplies it; emulated, it is slower than float32."""
    if precision != "auto":
        return {"float32": torch.float32, "bfloat16": torch.bfloat16}[precision]
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _keep_freed_memory() -> None:
    """glibc returns each epoch's activations to the system, and faulting them back in is slow."""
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
