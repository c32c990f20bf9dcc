"""The one set of limits that weather must meet, whether it comes from a table or a raster."""

import logging
from collections.abc import Sequence

import numpy as np

from phreatic.errors import InputError
from phreatic.tables.layout import listed
from phreatic.weather.daily import Spans
from phreatic.weather.rows import Origin, Rows
from phreatic.weather.variables import EVAPORATION, RAIN, TEMPERATURE, TOTALS, UNIT_EXAMPLES

log = logging.getLogger(__name__)

TRACE_MM = -0.01
"""Stands for rain too slight to measure. Like every value from -0.1 mm up, it counts as none."""
_CODES = [
    float(n * digits + end) for n in "89" for digits in range(3, 7) for end in ("", f".{n}", f".{n}{n}")
]
_CODES += [99, 99.9, 99.99, 32766, 32767]
_YEAR_DAYS = 365
# Yearly totals in mm. Few places on Earth pass the first, and none has passed the second.
_MOST_IN_A_YEAR = {RAIN: (7000, 30_000), EVAPORATION: (3500, 15_000)}
# Tenths of a millimetre are whole numbers, so whole numbers are doubted sooner.
_MOST_IN_WHOLE_NUMBERS = 3500


def is_impossible(name: str, value: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Which values cannot have been measured over so many `days`. Totals are for the whole step."""
    if name == RAIN:  # the envelope of the world's greatest rainfalls: 422 mm in an hour, 1,909 in a day
        return (value < -0.1001) | (value > 422 * (24 * days) ** 0.475)
    if name == EVAPORATION:  # dew makes it a little negative
        return (value < -5 * np.maximum(days, 1)) | (value > 50 * np.maximum(days, 1))
    if name == TEMPERATURE:
        return (value < -90) | (value > 60)
    return np.isinf(value)


def is_code(name: str, raw: np.ndarray, scale: float) -> np.ndarray:
    """Numbers such as 999.9 and 8888, where they stand far above all others: they mean "no value"."""
    coded = np.isin(np.abs(raw), _CODES)
    if not coded.any():
        return coded
    others = raw[~coded & np.isfinite(raw)]
    largest = np.abs(others).max(initial=0)
    beyond_any_storm = name == RAIN and (raw * scale > 888) & ((raw > largest) | (raw % 1 > 0))
    # Pumping varies more than weather does, so a predictor's code must stand out further.
    stands_out = np.abs(raw) > (2 if name in TOTALS else 5) * max(largest, 10)
    return coded & (stands_out | beyond_any_storm | (raw < 0) & (others.min(initial=0) >= 0))


def set_the_unit(name: str) -> str:
    return f"Set the unit in weather.units, as in {{{name}: ...}}: {UNIT_EXAMPLES[name]}."


def report_impossible(name: str, rejected: Rows, counts: np.ndarray, origins: Sequence[Origin]) -> None:
    """A few such values, or many of one code, are set aside. Many different ones mean a wrong unit.

    `counts` is the number of values in each origin.
    """
    for origin in np.unique(rejected.origin):
        own = rejected.take(rejected.origin == origin)
        measured = own.value[np.isfinite(own.value)]
        many = len(np.unique(measured)) > 3 and len(measured) > counts[origin] / 100
        if many or len(measured) == counts[origin] and len(rejected.value) > counts.sum() / 2:
            raise InputError(
                f"{own.places(origins)}: {len(measured):,} values of {name} are impossible "
                f"({listed(np.unique(measured).round(2), 3)}). {set_the_unit(name)} "
                "If they are codes for no value, list them in weather.missing."
            )
    if len(rejected.value):
        log.warning(
            "%s: %d values of %s are impossible, unreadable or codes for no value, and are set aside.",
            rejected.places(origins),
            len(rejected.value),
            name,
        )


def require_believable(name: str, stations: Sequence[Spans], places: Sequence[str], certain: bool) -> None:
    """Over a year or more, a wrong unit shows in the totals. A `certain` unit meets only world records."""
    yearly, slight = [], []
    for (first, last, value, _), place in zip(stations, places, strict=True):
        days = last - first + 1
        if name not in UNIT_EXAMPLES or days.sum() < _YEAR_DAYS - 5:
            continue
        amount = value * days
        if name == TEMPERATURE:
            if not certain and (mean_c := amount.sum() / days.sum()) > 35:
                raise InputError(
                    f"{place}: {name} averages {mean_c:.0f} °C, which no place does. {set_the_unit(name)}"
                )
            continue
        yearly.append(amount.sum() / days.sum() * _YEAR_DAYS)
        year = (days.cumsum() - 1) // _YEAR_DAYS
        highest = max(yearly[-1], np.bincount(year, amount).max() if days.max() < _YEAR_DAYS else 0)
        usual_most, most = _MOST_IN_A_YEAR[name]
        in_tenths = yearly[-1] > _MOST_IN_WHOLE_NUMBERS and np.allclose(amount, amount.round(), rtol=0)
        if highest > most or not certain and (highest > usual_most or in_tenths):
            raise InputError(
                f"{place}: {name} comes to {highest:,.0f} mm in a year, which is hard to believe. "
                f"{set_the_unit(name)}" + " If the total is true, set it to mm." * bool(highest <= most)
            )
        # A desert has few showers. Metres and inches make many showers, all tiny.
        wet = amount > 0
        drizzles = name == EVAPORATION or wet.mean() > 0.03 and np.mean(amount[wet] / np.sqrt(days[wet])) < 1
        slight.append(yearly[-1] < 100 and drizzles)
    if slight and np.mean(slight) > 0.5 and not certain:
        raise InputError(
            f"{listed(dict.fromkeys(places), 3)}: {name} comes to only {np.median(yearly):.3g} mm a year. "
            f"{set_the_unit(name)} If the total is true, set it to mm."
        )
