"""The weather's variables, and the units that they come in."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

RAIN, TEMPERATURE, EVAPORATION = "precipitation_mm", "temperature_c", "pet_mm"
WEATHER = {RAIN: "precipitation", TEMPERATURE: "air temperature", EVAPORATION: "potential evaporation"}
"""Any other variable, such as pumping or river stage, is a predictor."""
TOTALS = (RAIN, EVAPORATION)
"""These add up over a time step. Every other variable holds its value throughout the step."""
HEADINGS = {
    RAIN: (RAIN, "precipitation", "rainfall", "rain", "rainfall_mm", "rain_mm"),
    TEMPERATURE: (TEMPERATURE, "temperature", "air_temperature", "mean_temperature"),
    EVAPORATION: (EVAPORATION, "pet", "potential_evaporation", "potential_evapotranspiration"),
}
"""What a table's columns may be headed."""
NAMES = {
    RAIN: (
        *("pre", "precipitation", "precip", "prcp", "prec", "ppt", "pr", "rain", "rainfall", "tp", "rr"),
        *("chirps", "imerg", "gpcc", "mswep", "persiann", "cmorph", "tamsat"),  # products of rain alone
    ),
    TEMPERATURE: ("tmp", "temperature", "temp", "tem", "tmean", "tavg", "tas", "t2m", "tg"),
    EVAPORATION: ("pet", "etp", "pev", "et0", "eto", "evapotranspiration", "evaporation"),
}
"""What each goes by in a raster, or as a word in a file's name."""
UNIT_EXAMPLES = dict.fromkeys(TOTALS, "mm, 0.1 mm, cm, m, in, mm/day, m/day or kg m-2 s-1") | {
    TEMPERATURE: "degC, 0.1 degC, degF or K"
}

_FRACTION = r"(?P<fraction>0[.,]0?1|1/10|tenths?(?:of)?a?)?"
_MM = {
    "mm|millimet(?:re|er)s?|(?:kg|l)(?:m-2|/m2)": 1,
    "cm": 10,
    "m|met(?:re|er)s?": 1000,
    "in|inch|inches": 25.4,
}
_PER_DAY = {"s|sec|second": 86400, "h|hr|hour": 24, "d|day": 1}
_PER_STEP = "week|pentad|dekad|month|year"
_CELSIUS = {"c|celsius": (1, 0), "f|fahrenheit": (5 / 9, -160 / 9), "k|kelvin": (1, -273.15)}


class Unit(NamedTuple):
    """`scale` and `offset` turn a value into mm, mm a day or °C."""

    scale: float = 1
    offset: float = 0
    is_rate: bool = False


def is_raster(path: str | Path) -> bool:
    return Path(path).suffix.lower() in (".nc", ".nc4", ".tif", ".tiff")


def parse_unit(variable: str, text: str) -> Unit | None:
    """None where `text` is no unit of that variable."""
    text = re.sub(r"[\s_*^()\[\]]", "", unicodedata.normalize("NFKC", text).lower().replace("−", "-"))
    parts = re.fullmatch(_FRACTION + "(?P<unit>.*)", text)
    assert parts
    fraction = 1 if not parts["fraction"] else 0.01 if parts["fraction"].endswith("01") else 0.1
    if variable == TEMPERATURE:
        for words, (scale, offset) in _CELSIUS.items():
            if re.fullmatch(f"(?:[°o]|deg|degrees?)?(?:{words})", parts["unit"]):
                return Unit(scale * fraction, offset)
    elif variable in TOTALS:
        for words, mm in _MM.items():
            for per, times in {"": 0, _PER_STEP: 0, **_PER_DAY}.items():
                ending = f"(?:(?:/|per)(?:{per})|(?:{per})-1)" if per else ""
                if re.fullmatch(f"(?:{words}){ending}", parts["unit"]):
                    return Unit(mm * fraction * (times or 1), is_rate=times > 0)
    return None
