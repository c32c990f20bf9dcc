"""What a path stands for, and the checksums of those files."""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_WORLD_FILE = (".prj", ".wld")
# GIS formats keep names, georeferencing or the data themselves in files beside the one that is opened.
_COMPANIONS = {
    ".shp": (".dbf", ".shx", ".prj", ".cpg"),
    ".tab": (".dat", ".map", ".id"),
    ".mif": (".mid",),
    ".tif": (".tfw", ".tif.aux.xml", *_WORLD_FILE),
    ".tiff": (".tfw", ".tiff.aux.xml", *_WORLD_FILE),
    ".asc": (".asc.aux.xml", ".prj"),
    ".img": (".ige", ".hdr", ".img.aux.xml"),
    ".bil": (".hdr", ".blw", *_WORLD_FILE),
    ".flt": (".hdr", ".prj"),
    ".sdat": (".sgrd", ".prj"),
}
_MOSAIC_TILE = re.compile(r'<SourceFilename([^>]*relativeToVRT="1")?[^>]*>([^<]+)<')
_FOLDER_MARKS = (".snakemake_timestamp", ".DS_Store")


def files_in(path: str | Path) -> list[str]:
    """The file itself, or every file under a folder. Nothing if there is neither."""
    if not Path(path).is_dir():
        return [str(path)] * Path(path).exists()
    found = (file for file in Path(path).rglob("*") if file.is_file() and file.name not in _FOLDER_MARKS)
    return sorted(map(str, found))


def files_read(path: str) -> list[str]:
    """Every file that a reader of `path` opens."""
    stem, suffix = os.path.splitext(path)  # noqa: PTH122 (several times faster, over thousands of rasters)
    endings = _COMPANIONS.get(suffix.lower(), ())
    others = [stem + spelling for ending in endings for spelling in (ending, ending.upper())]
    if suffix.lower() == ".vrt" and Path(path).is_file():
        tiles = _MOSAIC_TILE.findall(Path(path).read_text("utf-8", "replace"))
        others = [str(Path(path).parent / tile) if relative else tile for relative, tile in tiles]
    return files_in(path) + list(filter(os.path.exists, others))


class Checksums:
    """SHA-256 of files. A file is read again only if the system says that it was written since.

    That is told by its inode and its time of last change, which no program can set, unlike its date.
    """

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._known: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(cache.read_bytes())

    def of(self, file: str) -> str | None:
        """None where there is no such file."""
        try:
            state, now_ns = os.stat(file), time.time_ns()  # noqa: PTH116
            stamp = f"{state.st_ino} {state.st_size} {state.st_mtime_ns} {state.st_ctime_ns}"
            known_stamp, checksum = self._known.get(file, ("", ""))
            if stamp == known_stamp:
                return checksum
            with Path(file).open("rb") as opened:
                checksum = hashlib.file_digest(opened, "sha256").hexdigest()
        except OSError:  # if it cannot be read, the step that needs it says so
            return None
        # A second write within one tick of the file system's clock would leave the stamp as it is.
        tick_ns = 2e7 if state.st_ctime_ns % 10**7 else 2e9
        if now_ns - state.st_ctime_ns > tick_ns:
            self._known[file] = [stamp, checksum]
        return checksum

    def of_all(self, files: Iterable[str]) -> dict[str, str]:
        return {file: checksum for file in files if (checksum := self.of(file))}

    def save(self) -> None:
        write_json(self._cache, {file: x for file, x in self._known.items() if Path(file).exists()})


def write_json(path: Path, value: object) -> None:
    """The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.partial")
    partial.write_text(json.dumps(value, indent=1))
    partial.replace(path)
