"""Text for figures: its size, lines that fit a width, and numbers as a reader expects them."""

import re
from math import floor, isfinite, log10
from unicodedata import bidirectional

from phreatic.report.fonts import width_em

TEXT_PT, TITLE_PT = 7, 8
LONGEST_NAME = 48


def width_in(text: str, size_pt: float = TEXT_PT) -> float:
    """Of its longest line. Kerning is left out, so it errs on the wide side."""
    return max(sum(map(width_em, line)) for line in text.split("\n")) * size_pt / 72


def height_in(text: str, size_pt: float = TEXT_PT) -> float:
    return len(text.splitlines()) * 1.25 * size_pt / 72


def wrap(text: str, room_in: float, size_pt: float = TEXT_PT) -> str:
    """Lines break between words, and inside a word only where it would not fit a line of its own."""
    lines = []
    for paragraph in text.split("\n"):
        line = ""
        for word in re.findall(r" *[^ ]+", paragraph):
            for piece in [word] if width_in(word, size_pt) <= room_in else word:
                if line and width_in(line + piece, size_pt) > room_in:
                    lines.append(line)
                    line, piece = "", piece.lstrip()
                line += piece
        lines.append(line)
    return "\n".join(lines)


def shorten(name: object, most: int = LONGEST_NAME) -> str:
    """A long name loses its middle, since similar names tend to differ at an end."""
    text = " ".join(str(name).split())
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
    # Without these marks, a name written from right to left would swap the numbers on either side of it.
    return f"\u200e{text}\u200e" if {"R", "AL"} & set(map(bidirectional, text)) else text


def number(value: float, decimals: int | None = None) -> str:
    """With a true minus sign, which zero never gets. By default, to two significant digits or to units."""
    if decimals is None:
        decimals = max(1 - floor(log10(abs(value))), 0) if value and isfinite(value) else 0
    return f"{value:z,.{min(decimals, 6)}f}".replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
