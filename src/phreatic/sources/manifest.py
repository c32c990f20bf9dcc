"""A download's manifest: which files of the cache a study uses."""

import json
from collections.abc import Sequence
from pathlib import Path

from phreatic.errors import InputError

RASTER_SUFFIXES = (".nc", ".nc4", ".tif", ".tiff")


def write_manifest(files: list[dict[str, str]], path: str) -> None:
    Path(path).write_text(json.dumps({"format_version": 1, "files": files}, indent=1))


def read_manifest(path: str) -> list[dict[str, str]]:
    return json.loads(Path(path).read_text())["files"]


def data_files(paths: Sequence[str]) -> list[str]:
    """The rasters among `paths`, or those that a manifest lists."""
    if len(paths) == 1 and Path(paths[0]).suffix == ".json":
        files = [file["path"] for file in read_manifest(paths[0])]
        for file in files:
            if not Path(file).exists():
                raise InputError(f"{file} has left the cache. Delete {paths[0]} to download it again.")
        return files
    if len(paths) == 1:
        return [str(paths[0])]
    # Download tools leave unfinished copies, and macOS its shadow files, beside the data.
    files = [
        str(file)
        for file in map(Path, paths)
        if file.suffix.lower() in RASTER_SUFFIXES and not file.name.startswith((".", "partial_"))
    ]
    if not files:
        raise InputError(
            f"No file beside {paths[0]} ends in {', '.join(RASTER_SUFFIXES)}. Unpack any archives."
        )
    return files
