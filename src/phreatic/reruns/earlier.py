"""The dated folders that hold what each run moved out of the results."""

import shutil
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from phreatic.reruns.contents import Checksums
from phreatic.reruns.receipts import RESULTS, Receipt, Recipe, Step, receipt_path

EARLIER = Path("earlier_results")


def unused_folder() -> Path:
    now = f"{datetime.now():%Y-%m-%d_%H%M%S}"
    folders = (EARLIER / (f"{now}_{number}" if number > 1 else now) for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def place_in(folder: Path, result: str | Path) -> Path:
    return folder / Path(result).relative_to(RESULTS)


def move(source: str | Path, target: str | Path) -> None:
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)


def remove_if_empty(folder: Path) -> None:
    """And likewise the folders above it, but for the results' own."""
    with suppress(OSError):
        for level in (folder, *folder.parents[:-1]):
            if level.exists() and level != Path(RESULTS):
                level.rmdir()


def take_back_results(step: Step, recipe: Recipe, checksums: Checksums) -> bool:
    """Return the results that this very recipe once gave, if a folder holds them whole and unchanged."""
    for folder, receipt in _earlier_receipts(step):
        made = receipt.made.items()
        if (
            receipt.recipe == recipe
            and all(place_in(folder, path).exists() and not Path(path).exists() for path in step.outputs)
            and all(checksums.of(str(place_in(folder, file))) == checksum for file, checksum in made)
        ):
            for path in (*step.outputs, *step.logs, str(receipt_path(step.name))):
                if place_in(folder, path).exists():
                    move(place_in(folder, path), path)
            return True
    return False


def take_back_folders(step: Step) -> None:
    """A step that returns to the study goes on with the folders that it kept, such as issued forecasts."""
    for folder in sorted(EARLIER.glob("*"), reverse=True):
        for kept in step.folders:
            if not Path(kept).exists() and place_in(folder, kept).exists() and _kept_in(folder, kept):
                move(place_in(folder, kept), kept)


def _kept_in(folder: Path, kept: str) -> bool:
    receipts = map(Receipt.read, place_in(folder, receipt_path("*")).parent.glob("*.json"))
    return any(receipt and kept in receipt.folders for receipt in receipts)


def _earlier_receipts(step: Step) -> list[tuple[Path, Receipt]]:
    folders = sorted(EARLIER.glob("*"), reverse=True)
    return [(x, found) for x in folders if (found := Receipt.read(place_in(x, receipt_path(step.name))))]
