"""The figures' fonts: a small one that is quick to embed, and others for names in any script."""

import logging
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib import font_manager, get_data_path
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.text import Text

log = logging.getLogger(__name__)

BASE_FAMILY, SMALL_FAMILY = "DejaVu Sans", "DejaVu Sans Common"
BASE_FILE = Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
COMMON = frozenset(map(chr, range(32, 127))) | frozenset("\n°±²³·×–−…“”")
FOREIGN_EM = 1.15  # no letter of another font is wider, nor is the box that stands for a missing one


@cache
def install_small_font() -> TemporaryDirectory:
    """Matplotlib cuts its font down anew for each PDF, which takes longer than drawing the figure.

    So it is cut down once, to the common characters. The result lasts as long as the folder returned.
    """
    options = subset.Options(legacy_kern=True, name_IDs=["*"], notdef_outline=True)
    font, cutter = TTFont(BASE_FILE, recalcTimestamp=False), subset.Subsetter(options)
    for table in {"GDEF", "GPOS", "GSUB", "MATH", "FFTM"} & set(font.keys()):
        del font[table]
    cutter.populate(text="".join(COMMON))
    cutter.subset(font)
    folder = TemporaryDirectory(ignore_cleanup_errors=True)
    font.save(path := str(Path(folder.name, "small.ttf")))
    entry = font_manager.FontEntry(path, name=SMALL_FAMILY, weight=400, size="scalable")
    font_manager.fontManager.ttflist.append(entry)
    return folder


@cache
def width_em(character: str) -> float:
    font = font_manager.get_font(BASE_FILE)
    if not font.get_char_index(ord(character)):
        return FOREIGN_EM
    return font.load_char(ord(character), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def _absent(characters: frozenset[str], font: FT2Font) -> frozenset[str]:
    return frozenset(c for c in characters if c.isprintable() and not font.get_char_index(ord(c)))


@cache
def _fallback_families(characters: frozenset[str]) -> list[str]:
    """Installed families that between them draw what the base font cannot."""
    families: list[str] = []
    missing = _absent(characters, font_manager.get_font(BASE_FILE))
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


def cover_scripts(texts: Iterable[Text]) -> None:
    """Give each text the fonts that its characters need."""
    if texts := [text for text in texts if not COMMON.issuperset(text.get_text())]:
        families = _fallback_families(frozenset("".join(text.get_text() for text in texts)) - COMMON)
        for text in texts:
            text.set_fontfamily([BASE_FAMILY, *families])
