"""A hash of a script and the library code it reaches, so that an edit reruns only what it affects."""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent


@cache
def _imported_files(source: Path) -> frozenset[Path]:
    """The library modules, and the script's neighbours, that `source` imports anywhere in its body."""
    names: set[str] = set()
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.update([node.module], (f"{node.module}.{alias.name}" for alias in node.names))
    ours = {name for name in names if name.split(".")[0] == PACKAGE.name}
    files = [source.parent / f"{name}.py" for name in names - ours if PACKAGE not in source.parents]
    for path in (PACKAGE.parent.joinpath(*name.split(".")) for name in ours):
        # A package's own file may hand on names from its modules, as the public API does.
        files += [path.with_suffix(".py"), path / "__init__.py"]
    return frozenset(file for file in files if file.is_file())


@cache
def _digest(module: Path) -> bytes:
    # Templates share their module's stem: page.html and page.js belong to page.py.
    files = sorted(module.parent.glob(f"{module.stem}.*"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


def code_fingerprint(script: Path) -> str:
    """Depends on contents alone, so reinstalling or moving the package changes nothing."""
    reached, frontier = {script}, {script}
    while frontier:
        frontier = {file for source in frontier for file in _imported_files(source)} - reached
        reached |= frontier
    return hashlib.sha256(b"".join(sorted(map(_digest, reached)))).hexdigest()[:16]
