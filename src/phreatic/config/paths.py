"""The input files that a config names."""

import glob
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from phreatic.config.base import DEMO_FOLDER, IS_INPUT, Section, parts
from phreatic.config.wells import USGS_FOLDER
from phreatic.errors import InputError

# A shapefile's companions, notes, and a raster's statistics.
_NOT_DATA = (".dbf", ".shx", ".prj", ".cpg", ".md", ".pdf", ".xml")


def find_inputs(study: Section, folder: Path) -> None:
    """Replace each folder and pattern in a list by its files, and refuse paths that lead nowhere."""
    problems = []

    def find(key: str, text: str, several: bool = False) -> list[str]:
        if text.startswith((DEMO_FOLDER, USGS_FOLDER)):  # the workflow writes these
            return [text]
        path = Path(text.replace("\\", "/")).expanduser()
        files = _files(path, folder) if several else [str(path)] if (folder / path).exists() else []
        if not files:
            problems.append(f"{key}: there is no file {text}; {_remedy(path, folder)}")
        return files or [text]

    for key, section, name in _input_keys(study):
        match getattr(section, name):
            case list(given):
                setattr(
                    section,
                    name,
                    list(dict.fromkeys(file for text in given for file in find(key, text, True))),
                )
            case dict(given):
                setattr(section, name, {part: find(f"{key}.{part}", text)[0] for part, text in given.items()})
            case given:
                setattr(section, name, find(key, given)[0])
    if problems:
        raise InputError("\n  ".join([f"Input files are missing from {folder.resolve()}:", *problems]))


def files_named(key: str, given: str | Path | Sequence[str | Path]) -> list[str]:
    """The files that one or several paths, folders or patterns stand for."""
    found = []
    for path in map(Path, [given] if isinstance(given, str | Path) else given):
        if not (files := _files(path.expanduser(), Path())):
            raise InputError(f"{key}: there is no file {path}; {_remedy(path, Path())}")
        found += files
    return list(dict.fromkeys(found))


def _input_keys(section: Section, prefix: str = "") -> Iterator[tuple[str, Section, str]]:
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from _input_keys(value, f"{prefix}{name}.")
        elif isinstance(value, dict) and any(isinstance(part, Section) for part in value.values()):
            for label, part in value.items():
                yield from _input_keys(part, f"{prefix}{name}.{label}.")
        elif value and IS_INPUT in [*parts(field.annotation), *field.metadata]:
            yield prefix + name, section, name


def _files(path: Path, folder: Path) -> list[str]:
    if (folder / path).is_file():
        return [str(path)]
    pattern = f"{glob.escape(str(path))}/**/*" if (folder / path).is_dir() else str(path)
    matches = map(Path, glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207 (may be absolute)
    return sorted(
        str(file)
        for file in matches
        if (folder / file).is_file()
        and file.suffix.lower() not in _NOT_DATA
        and not file.name.startswith("~$")
    )


def _remedy(path: Path, folder: Path) -> str:
    beside = {
        file.name.lower(): file.name for file in (folder / path).parent.glob("*") if file.name != path.name
    }
    if near := get_close_matches(path.name.lower(), beside, 1, 0.75):
        return f"did you mean {path.with_name(beside[near[0]])}?"
    return "put it there, or correct the path, which is relative to the study's folder"
