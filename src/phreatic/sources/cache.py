"""The folder of downloads that all studies share. A file enters it only once it has passed its check."""

import logging
import os
import shlex
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pooch
from filelock import FileLock
from tqdm import tqdm

from phreatic.errors import InputError
from phreatic.sources.raster import Box, Raster
from phreatic.sources.retries import TryAgain, with_retries

log = logging.getLogger(__name__)

REGISTRY = "registry.txt"  # each file's SHA-256 when it entered, in pooch's format


class Wanted(NamedTuple):
    name: str  # within the product's folder
    download: Callable[[Path], None]  # one attempt to write the file to the given path
    remedy: str  # for the user, if the provider refuses
    variables: Sequence[str]
    months: Sequence[str] = ()  # YYYY-MM; where given, the file must hold just these


def cache_folder(cache: str | None, source: str) -> Path:
    root = cache or os.environ.get("PHREATIC_CACHE") or pooch.os_cache("phreatic")
    folder = Path(root).expanduser().resolve() / source
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make {folder}: {error.strerror}. Set downloads.cache elsewhere.") from None
    return folder


def fetch_all(folder: Path, wanted: Sequence[Wanted], connections: int) -> list[dict[str, str]]:
    """The `name`, `path` and `sha256` of each wanted file, downloading those that the folder lacks."""
    # Another study may be filling the same folder.
    with FileLock(folder / ".lock"), ThreadPoolExecutor(connections) as pool:
        known = pooch.Pooch(folder, base_url="")
        with suppress(OSError):  # a file that is not listed is checked like a new one
            known.load_registry(folder / REGISTRY)
        fetches = [pool.submit(_fetch, folder, file, known.registry.get(file.name)) for file in wanted]
        try:
            for fetch in tqdm(as_completed(fetches), folder.name, len(fetches), unit="file", mininterval=2):
                fetch.result()
        finally:
            pool.shutdown(cancel_futures=True)
    return [fetch.result() for fetch in fetches]


def _fetch(folder: Path, wanted: Wanted, sha256: str | None) -> dict[str, str]:
    path = folder / wanted.name
    if not (path.exists() and sha256 == pooch.file_hash(str(path))):
        if sha256 or _fault(path, wanted):  # a sound file that was put here by hand can stay
            with_retries(lambda: _download(path, wanted), f"Downloading {path.name}", wanted.remedy)
            log.info("Downloaded %s.", path.name)
        sha256 = pooch.file_hash(str(path))
        with (folder / REGISTRY).open("a") as registry:
            print(shlex.quote(wanted.name), sha256, file=registry)
    return {"name": path.name, "path": str(path), "sha256": str(sha256)}


def _download(path: Path, wanted: Wanted) -> None:
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(f"partial_{path.name}")
    wanted.download(partial)
    if fault := _fault(partial, wanted):
        with partial.open("rb") as file:
            is_web_page = file.read(256).lstrip().startswith(b"<")
        partial.unlink()
        if is_web_page:
            raise InputError(
                f"For {path.name}, the server sent a web page in place of the data. {wanted.remedy}"
            )
        raise TryAgain(fault)
    partial.replace(path)


def _fault(path: Path, wanted: Wanted) -> str | None:
    try:
        with Raster(path, Box(-180, -90, 180, 90)) as raster:
            if missing := [name for name in wanted.variables if name not in raster.variables]:
                return f"it lacks {', '.join(missing)}"
            for name in wanted.variables:
                raster.read(name, slice(-1, None))
            held = np.datetime_as_string(raster.stamps(), "M").tolist() if wanted.months else []
    except InputError:
        return "it is not a whole netCDF file"
    return None if held == list(wanted.months) else f"it holds {_listed(held)}, not {_listed(wanted.months)}"


def _listed(months: Sequence[str]) -> str:
    return ", ".join(months) if len(months) < 3 else f"{len(months)} months from {months[0]} to {months[-1]}"
