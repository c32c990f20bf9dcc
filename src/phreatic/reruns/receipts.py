"""A step of the workflow, and the receipt that says what its results were made from."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from phreatic.reruns.contents import Checksums, files_read, write_json

RESULTS = "results/"
WORK = "results/work/"
# Inside the results, so that they go wherever the results are copied.
RECEIPTS = Path("results/.receipts")
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Step:
    """One job of one rule."""

    name: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    settings: Mapping[str, Any]
    code: str
    """A fingerprint."""
    logs: Sequence[str] = ()
    folders: Sequence[str] = ()
    """Those that it keeps from one run to the next, such as its finished chunks of training."""
    updates: Sequence[str] = ()
    """Outputs that another step made first, and that this one only refreshes."""


@dataclass(frozen=True)
class Recipe:
    """All that decides a step's results, as checksums."""

    code: str
    settings: dict[str, str]
    inputs: dict[str, str]

    @classmethod
    def of(cls, step: Step, checksums: Checksums) -> Self:
        settings = {name: _checksum(value) for name, value in step.settings.items()}
        files = (file for path in step.inputs for file in files_read(path))
        return cls(step.code, settings, checksums.of_all(files))


def _checksum(setting: Any) -> str:
    def plain(part: Any) -> Any:
        if is_dataclass(part):
            return {x.name: getattr(part, x.name) for x in fields(part)}
        # A set's order differs from one process to the next.
        return sorted(map(repr, part)) if isinstance(part, set | frozenset) else repr(part)

    return hashlib.sha256(json.dumps(setting, default=plain).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Receipt:
    """It is first written before its step runs, so that it also claims what a stopped step leaves."""

    outputs: Sequence[str]
    logs: Sequence[str]
    folders: Sequence[str]
    recipe: Recipe | None = None
    """None until the step has finished."""
    made: dict[str, str] = field(default_factory=dict)
    """The checksum of each file that the step wrote."""
    may_take_back: bool = False
    """Whether earlier results of the same recipe will do in place of running the step."""

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if it is missing, damaged or of another version. Its step then runs again."""
        try:
            parts = json.loads(path.read_bytes())
            version, recipe = parts.pop("format_version"), parts.pop("recipe")
            receipt = cls(**parts, recipe=recipe and Recipe(**recipe))
            named = [*receipt.outputs, *receipt.logs, *receipt.folders, *receipt.made]
            # What a receipt names may be moved, and a study may come from anyone.
            inside = all(name.startswith(RESULTS) and ".." not in name.split("/") for name in named)
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return None
        return receipt if inside and version == FORMAT_VERSION else None

    def write(self, step: str) -> None:
        write_json(receipt_path(step), {"format_version": FORMAT_VERSION} | asdict(self))


def receipt_path(step: str) -> Path:
    return RECEIPTS / f"{step}.json"


def read_receipts() -> dict[str, Receipt]:
    """By the step's name."""
    paths = sorted(RECEIPTS.glob("*.json"))
    return {path.stem: receipt for path in paths if (receipt := Receipt.read(path))}


def made_together(results: Sequence[str]) -> bool:
    """False if a run remade some of these results, and left others that rest on their earlier state."""
    makers = {file: receipt for receipt in read_receipts().values() for file in receipt.made}
    now = {file: x for result in results if result in makers for file, x in makers[result].made.items()}

    @cache
    def agrees(file: str) -> bool:
        recipe = makers[file].recipe if file in makers else None
        return not recipe or all(now.get(read, x) == x and agrees(read) for read, x in recipe.inputs.items())

    return all(map(agrees, results))
