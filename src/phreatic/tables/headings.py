"""Finding a table's header, and the role of each column. Case, spaces and punctuation are ignored."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

Spellings = Mapping[str, Sequence[str]]
"""Each role that a column can play, with the headings that it may have, the likeliest first."""

_DATE = ["date", "datetime", "timestamp", "measurement_date"]
_DATE_PARTS = {
    "time": ["time", "hour"],
    "minute": ["minute"],
    "year": ["year"],
    "month": ["month"],
    "day": ["day"],
    "day_of_year": ["day_of_year", "doy"],
}


def plain(text: str) -> str:
    """`text` without the case, spacing and punctuation in which two spellings of a name differ."""
    # A colon stays: it marks "Date:" as a label above the table, not as a heading.
    return re.sub(r"[^\w:]|_", "", unicodedata.normalize("NFKC", text).casefold())


def as_lists(settings: Mapping[str, str | Sequence[str]] | None) -> dict[str, Sequence[str]]:
    return {key: [value] if isinstance(value, str) else value for key, value in (settings or {}).items()}


@dataclass(frozen=True)
class Headings:
    """The columns that a reader looks for."""

    spellings: Spellings
    measured: Collection[str] = ()
    """The roles whose cells mostly differ. The others repeat, and take far less memory as categories."""
    identifier: str | None = None
    """The role that tells one series from another."""

    @classmethod
    def dated(
        cls,
        usual: Spellings,
        named: Spellings | None = None,
        measured: Collection[str] = (),
        identifier: str | None = None,
    ) -> Self:
        """The `usual` headings and those of dates, behind any that the user has `named`.

        A role that the user names keeps only its first usual heading, as two files often differ.
        """
        named = named or {}
        known = {"date": _DATE, **_DATE_PARTS}
        known = known | {role: [*known.get(role, []), *names] for role, names in usual.items()}
        taken = {plain(name) for names in named.values() for name in names}
        spellings = {
            role: [
                *named.get(role, []),
                *(name for name in names[: 1 if role in named else None] if plain(name) not in taken),
            ]
            for role, names in {**named, **known}.items()
        }
        if "date" not in named:  # a table without a date column has its date in parts, or under "time"
            spellings["date"] += [*spellings["month"], *spellings["day_of_year"]]
            spellings["date"] += [name for name in spellings["time"] if name == "time"]
        return cls(spellings, measured, identifier)

    @cached_property
    def _known(self) -> set[str]:
        return {plain(spelling) for spellings in self.spellings.values() for spelling in spellings}

    def count_in(self, row: Sequence[str]) -> int:
        return len(self._known & positions(row).keys())

    def find_header(self, rows: Iterable[Sequence[str]]) -> tuple[tuple[int, int], int]:
        """How well the header fits, and its number: the first row with the most known headings."""
        best, top, since = (0, 0), 0, 0
        for number, row in enumerate(rows):
            # pandas and R leave the first column without a heading.
            if (fit := (self.count_in(row), any(row) + sum(map(bool, row[1:])))) > best:
                best, top, since = fit, number, 0
            since += bool(row) and not row[0].startswith("#")
            if since > (2 if best[0] > 2 else 50):
                break
        return best, top

    def find_roles(self, header: Sequence[str]) -> dict[str, int]:
        headings = positions(header)
        roles: dict[str, int] = {}
        for role, spellings in self.spellings.items():
            found = (headings[key] for key in map(plain, spellings) if key in headings)
            if (position := next(found, -1)) >= 0:
                roles[role] = position
        return roles


def positions(header: Sequence[str]) -> dict[str, int]:
    """Each plain heading's position, also without its brackets unless these tell it from another."""
    whole = [plain(cell) for cell in header]
    bare = [plain(re.split(r"[(\[]", cell)[0]) for cell in header]
    spellings = Counter(key for key, _ in set(zip(bare, whole, strict=True)))
    keys = [*enumerate(whole), *((position, key) for position, key in enumerate(bare) if spellings[key] == 1)]
    return {key: position for position, key in reversed(keys) if key}
