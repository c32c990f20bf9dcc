"""Finished chunks of work on disk, so that a stopped run resumes."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from phreatic.errors import InputError

FORMAT_VERSION = "1"


def digest(*parts: object) -> str:
    """A hash of arrays, and of anything whose `repr` spells out its value."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(repr((part.shape, part.dtype)).encode())
            hashed.update(np.ascontiguousarray(part).data)
        else:
            hashed.update(repr(part).encode())
    return hashed.hexdigest()[:20]


def write_chunk(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str]) -> None:
    """The file appears whole or not at all."""
    partial = path.with_suffix(".partial")
    save_file(tensors, partial, metadata | {"format_version": FORMAT_VERSION})
    partial.chmod(path.parent.stat().st_mode & 0o666)  # safetensors makes it private to the user
    with partial.open("rb") as file:
        os.fsync(file.fileno())
    partial.replace(path)


def read_chunk(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors, which are mapped rather than read, and the metadata."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if (found := metadata.get("format_version")) != FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {found}, but this phreatic reads version {FORMAT_VERSION}. "
                    "Use the phreatic that wrote it, or train again."
                )
            return {name: file.get_tensor(name) for name in file.keys()}, metadata  # noqa: SIM118
    except SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}). Delete its folder to train again.") from error


def is_finished(path: Path) -> bool:
    try:
        read_chunk(path)
    except (FileNotFoundError, InputError):
        return False
    return True


def keep_only(folder: Path, wanted: Iterable[Path]) -> None:
    """Make `folder`, and clear it of chunks from other inputs, settings or code."""
    folder.mkdir(parents=True, exist_ok=True)
    for stale in set(folder.iterdir()) - set(wanted):
        stale.unlink()


def publish(chunks: Iterable[Path], folder: Path) -> None:
    """Show chunks in `folder` as hard links: the weights of a basin fill gigabytes."""
    keep_only(folder, [])
    for chunk in chunks:
        try:
            (folder / chunk.name).hardlink_to(chunk)
        except OSError:  # some network and removable drives have no links
            shutil.copyfile(chunk, folder / chunk.name)
