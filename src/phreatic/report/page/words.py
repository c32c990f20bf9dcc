"""Numbers, units and dates as a reader would write them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phreatic.units import YEAR_DAYS

DAYS_PER_MONTH = YEAR_DAYS / 12
M_PER_FOOT = 0.3048
M2_PER_ACRE = 4046.8564224


def numbers(*values: float, sign: str = "") -> list[str]:
    """To two digits of the first, and up to two more decimals where another would round to zero."""
    places = [-np.floor(np.log10(abs(value))) for value in values if value] or [0]
    decimals = int(np.clip(np.clip(max(places), places[0] + 1, places[0] + 3), 0, 6))
    # Beyond three digits a large number only pretends to be exact.
    rounded = values if decimals else [round(value, int(min(max(places) + 2, 0))) for value in values]
    texts = [f"{value:{sign}z,.{decimals}f}".replace("-", "−") for value in rounded]
    return [text if text.strip("+0.") else "0" for text in texts]


class Unit(NamedTuple):
    symbol: str
    factor: float
    """What one of the result files' units comes to."""

    def size(self, value: float) -> str:
        return f"{numbers(abs(value) * self.factor)[0]}\u00a0{self.symbol}"

    def span(self, lower: float, upper: float) -> str:
        """The sizes of an interval that lies on one side of zero."""
        sizes = sorted([abs(lower) * self.factor, abs(upper) * self.factor])
        _, small, large = numbers(sum(sizes) / 2, *sizes)
        return f"{small} to {large}"


class Units(NamedTuple):
    length: Unit
    water: Unit
    """A depth of water, as GRACE gives storage."""
    area: Unit
    distance: Unit
    km3: Unit

    def volume(self, km3: float) -> Unit:
        """The unit that suits a volume of this size."""
        if self.km3.factor == 1:
            return self.km3 if abs(km3) >= 0.1 else Unit("million m³", 1000)
        millions = Unit(f"million {self.km3.symbol}", self.km3.factor / 1e6)
        return millions if abs(km3) * millions.factor >= 1 else self.km3


UNITS = {
    "metric": Units(Unit("m", 1), Unit("mm", 1), Unit("km²", 1), Unit("km", 1), Unit("km³", 1)),
    "us": Units(
        Unit("ft", 1 / M_PER_FOOT),
        Unit("in", 12 / M_PER_FOOT / 1000),
        Unit("square miles", 1e6 / M2_PER_ACRE / 640),
        Unit("miles", 1000 / M_PER_FOOT / 5280),
        Unit("acre-feet", 1e9 / M2_PER_ACRE / M_PER_FOOT),
    ),
}


def count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * int(number != 1)}"


def duration(days: float) -> str:
    months = round(days / DAYS_PER_MONTH)
    return count(months, "month") if months < 24 else count(round(months / 12), "year")


def share(part: int, whole: int, thing: str = "well") -> str:
    """As in "3 of 40 wells", "all 40 wells" and "none of the 40 wells"."""
    if whole == 1:
        return f"the one {thing}" if part else f"no {thing}"
    some = "none of the" if not part else "all" if part == whole else f"{part:,} of"
    return f"{some} {count(whole, thing)}"


def percent(fraction: float) -> str:
    """Never 0% for some, nor 100% for nearly all."""
    return "under 1%" if 0 < fraction < 0.005 else "over 99%" if 0.995 <= fraction < 1 else f"{fraction:.0%}"


def listed(items: Iterable[str], most: int = 6) -> str:
    items = list(items)
    *others, last = items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} more"]
    return f"{', '.join(others)} and {last}" if others else last


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def month(when: Any) -> str:
    return pd.Timestamp(when).strftime("%B %Y")


def day(when: Any) -> str:
    return f"{pd.Timestamp(when).day} {month(when)}"
