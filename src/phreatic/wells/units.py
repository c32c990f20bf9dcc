"""What a heading, or a column of units, says about levels."""

import re

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
TIMES_METRES = {"feet": 1 / METRES["ft"], "centimetres": 100, "millimetres": 1000}
"""How much too large a level in each of these units is when it is taken for metres."""

_BELOW_GROUND = r"bgl|bgs|bls|bmp|btoc"
_DATUMS = r"a\.?m?\.?s\.?l|msl|aod|ahd|nap|nh?n|ngf|navd\d*|ngvd\d*|s\.?n\.?m|ü\.? ?m|ü\.? ?nh?n"
_SPELLINGS = {
    "m": "m|met(re|er)s?",
    "cm": "cm|centimet(re|er)s?",
    "mm": "mm|millimet(re|er)s?",
    "ft": "ft|feet|foot",
    "in": r"inch(es)?|in(?=[)\]]|$)",
    "pressure": "[hk]pa|m?bar|psi[ag]?",
}
_UNIT = r"(?i)(^|[ _(\[])({})" + rf"({_BELOW_GROUND}|{_DATUMS})?(?![^\W_])"
_MEASURES = {
    "depth": rf"depth|below|dtw|{_BELOW_GROUND}|t\.o\.v\. m[vp]|u\.? ?(gok|mp)\b|abstich|prof[ou]nd",
    "head": rf"above|elevation|altitude|(?<![a-z])(c?m|ft)?({_DATUMS}|head)(?![a-z])",
}


def stated_unit(label: str) -> str | None:
    """The unit in a label such as `Level (ft)`, `mAOD` or `elevation_m`; `pressure` for any such unit."""
    return next((unit for unit, words in _SPELLINGS.items() if re.search(_UNIT.format(words), label)), None)


def stated_measure(label: str) -> str | None:
    """`depth` or `head`, where the label speaks of only one."""
    found = [measure for measure, words in _MEASURES.items() if re.search(words, label, re.IGNORECASE)]
    return found[0] if len(found) == 1 else None
