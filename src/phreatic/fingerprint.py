"""A hash of a script and the library code it reaches, so that an edit reruns only what it affects."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
# Every run starts by reading the whole library, and this is several times as fast as parsing it.
_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|.*)", re.MULTILINE)


def imported_names(code: str) -> set[str]:
    """`from a import b` gives both `a` and `a.b`, since `b` may be a module."""
    names: set[str] = set()
    for package, listed in _IMPORT.findall(re.sub("#.*", "", code)):
        parts = re.findall(r"[\w.]+", re.sub(r" as \w+", "", listed))
        names.update([package, *(f"{package}.{part}" for part in parts)] if package else parts)
    return names


@cache
def _imported_files(source: Path) -> frozenset[Path]:
    """The library modules, and the script's neighbours, that `source` imports anywhere in its body."""
    names = imported_names(source.read_text("utf-8"))
    ours = {name for name in names if name.split(".")[0] == PACKAGE.name}
    files = [source.parent / f"{name}.py" for name in names - ours if PACKAGE not in source.parents]
    for path in (PACKAGE.parent.joinpath(*name.split(".")) for name in ours):
        # A package's own file may hand on names from its modules, as the public API does.
        files += [path.with_suffix(".py"), path / "__init__.py"]
    return frozenset(file for file in files if file.is_file())


@cache
def _templates(folder: Path) -> frozenset[Path]:
    """A package's files that are not Python, such as the page's styles. Any of its modules may read them."""
    found: set[Path] = set()
    for path in folder.glob("[!.]*"):
        if path.is_file() and ".py" not in path.name:
            found.add(path)
        elif path.is_dir() and path.name != "__pycache__" and not any(path.glob("*.py")):
            found |= _templates(path)
    return frozenset(found)


@cache
def _digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


def code_fingerprint(script: Path) -> str:
    """Depends on contents alone, so reinstalling or moving the package changes nothing."""
    reached, frontier = {script}, {script}
    while frontier:
        frontier = {file for source in frontier for file in _imported_files(source)} - reached
        reached |= frontier
    for folder in {source.parent for source in reached}:
        if folder.is_relative_to(PACKAGE):
            reached |= _templates(folder)
    return hashlib.sha256(b"".join(sorted(map(_digest, reached)))).hexdigest()[:16]
