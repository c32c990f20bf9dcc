"""Fonts for names in any script. Matplotlib's own covers little beyond Latin, Greek and Cyrillic."""

import logging
from functools import cache

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

log = logging.getLogger(__name__)

BASE_FAMILY = "DejaVu Sans"


def _absent(characters: frozenset[str], font: FT2Font) -> frozenset[str]:
    return frozenset(c for c in characters if c.isprintable() and not font.get_char_index(ord(c)))


@cache
def _fallback_families(characters: frozenset[str]) -> list[str]:
    """Installed families that between them draw what the base font cannot."""
    families: list[str] = []
    missing = _absent(characters, font_manager.get_font(font_manager.findfont(BASE_FAMILY)))
    if not missing:
        return families
    # The system is asked afresh, since matplotlib's cached list misses fonts installed after it.
    for path in sorted(font_manager.findSystemFonts(), key=lambda path: ("sans" not in path.lower(), path)):
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        if (
            font.scalable
            and font.style_name in ("Regular", "Book")
            and (left := _absent(missing, font)) != missing
        ):
            font_manager.fontManager.addfont(path)
            families.append(font.family_name)
            if not (missing := left):
                return families
    log.warning(
        "No installed font draws %s, so the figures show boxes in its place. Install one, such as Noto Sans.",
        "".join(sorted(missing)[:20]),
    )
    return families


def cover_scripts(artist: Artist) -> None:
    """Give each text in `artist` the fonts that its characters need."""
    texts = [text for text in artist.findobj(Text) if not text.get_text().isascii()]
    families = _fallback_families(frozenset("".join(text.get_text() for text in texts)))
    for text in texts:
        text.set_fontfamily([BASE_FAMILY, *families])
