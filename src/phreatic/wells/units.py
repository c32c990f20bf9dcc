"""Units of length."""

import re

METRES = {"m": 1.0, "cm": 0.01, "ft": 0.3048}
_SPELLINGS = {"m": "m|met(re|er)s?", "cm": "cm", "ft": "ft|feet"}


def stated_unit(heading: str) -> str | None:
    """The unit in a heading such as `Level (ft)` or `elevation_m`."""
    stated = (
        unit
        for unit, words in _SPELLINGS.items()
        if re.search(rf"(?i)(^|[ _(\[])({words})(?![^\W_])", heading)
    )
    return next(stated, None)
