"""The folder of downloads that all studies share. A file enters it only once it has passed its check."""

import hashlib
import json
import logging
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pooch
from filelock import FileLock
from tqdm import tqdm

from phreatic.errors import InputError
from phreatic.sources.raster import Box, Raster
from phreatic.sources.transfer import TryAgain, with_retries

log = logging.getLogger(__name__)

NETCDF_LOCK = threading.Lock()  # the library is not thread-safe


class Wanted(NamedTuple):
    name: str
    download: Callable[[Path], None]  # one attempt to write the file to the given path
    variables: Sequence[str] = ()
    months: Sequence[str] = ()  # YYYY-MM; where given, the file must hold just these
    edition: str = ""  # tells apart the files that a provider publishes under one name


def cache_folder(cache: str | None, source: str) -> Path:
    root = cache or os.environ.get("PHREATIC_CACHE") or pooch.os_cache("phreatic")
    return Path(root).expanduser().resolve() / source


def fetch_all(folder: Path, wanted: Sequence[Wanted], connections: int) -> list[dict[str, str]]:
    """The `name`, `path` and `sha256` of each wanted file, downloading those that the folder lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    # Another study may be filling the same folder.
    with FileLock(folder / ".lock"), ThreadPoolExecutor(connections) as pool:
        fetches = [pool.submit(_fetch, folder, file) for file in wanted]
        try:
            for fetch in tqdm(as_completed(fetches), folder.name, len(fetches), unit="file", mininterval=2):
                fetch.result()
        finally:
            pool.shutdown(cancel_futures=True)
    return [fetch.result() for fetch in fetches]


def _fetch(folder: Path, wanted: Wanted) -> dict[str, str]:
    if wanted.edition:  # the former edition stays, for the studies that were made from it
        folder /= hashlib.sha256(wanted.edition.encode()).hexdigest()[:8]
        folder.mkdir(exist_ok=True)
    path = folder / wanted.name
    receipt_path = path.with_name(f".{path.name}.json")
    receipt = _read_receipt(receipt_path)
    if not (receipt and path.exists() and receipt == receipt | _state(path)):
        if not _is_sound(path, wanted, receipt):
            with_retries(lambda: _download(path, wanted), f"Downloading {path.name}")
            log.info("Downloaded %s.", path.name)
        receipt = {"sha256": pooch.file_hash(str(path)), **_state(path)}
        receipt_path.write_text(json.dumps(receipt))
    return {"name": path.name, "path": str(path), "sha256": receipt["sha256"]}


def _read_receipt(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_text())
    except (FileNotFoundError, json.JSONDecodeError):
        return {}


def _state(path: Path) -> dict[str, Any]:
    """While this stays the same, a checked file is not read again."""
    return {"bytes": path.stat().st_size, "modified_ns": path.stat().st_mtime_ns}


def _is_sound(path: Path, wanted: Wanted, receipt: dict[str, Any]) -> bool:
    """Whether a file that was touched since its check, or put here by hand, can stay."""
    if not path.exists():
        return False
    return pooch.file_hash(str(path)) == receipt["sha256"] if receipt else not _fault(path, wanted)


def _download(path: Path, wanted: Wanted) -> None:
    partial = path.with_name(f"partial_{path.name}")
    wanted.download(partial)
    if fault := _fault(partial, wanted):
        partial.unlink()
        raise TryAgain(fault)
    partial.replace(path)


def _fault(path: Path, wanted: Wanted) -> str | None:
    try:
        with NETCDF_LOCK, Raster(path, Box(-180, -90, 180, 90)) as raster:
            if missing := [name for name in wanted.variables if name not in raster.variables]:
                return f"it lacks {', '.join(missing)}"
            for name in wanted.variables:
                raster.read(name, slice(-1, None))
            if (
                wanted.months
                and (held := np.datetime_as_string(raster.stamps(), "M").tolist()) != wanted.months
            ):
                return f"it holds {', '.join(held)}, not {', '.join(wanted.months)}"
    except InputError:
        return "it is not a whole netCDF file"
    return None
