"""A variable in one line, with the figures in which a wrong unit or step would show."""

import numpy as np
import pandas as pd

from phreatic.arrays import mean_over_time
from phreatic.units import YEAR_DAYS
from phreatic.weather.daily import DailyValues
from phreatic.weather.variables import TEMPERATURE, TOTALS

_STEPS = {1: "daily", 7: "weekly", 365: "yearly", 366: "yearly"} | dict.fromkeys(range(28, 32), "monthly")


def describe(name: str, daily: DailyValues, days: pd.DatetimeIndex) -> str:
    given = daily.step_days > 0
    if not given.any():
        return f"{name}: no value"
    first, last = np.flatnonzero(given.any(axis=1))[[0, -1]]
    served = given.any(axis=0)
    means = mean_over_time(daily.values)[served]
    if name not in TOTALS:
        size = f"mean {_range(means, '.1f')} °C" if name == TEMPERATURE else f"mean {_range(means, ',.6g')}"
    elif last - first >= 364:
        size = f"{_range(means * YEAR_DAYS, ',.0f')} mm a year"
    else:
        size = f"{_range(means, '.2f')} mm a day"
    counts = np.bincount(daily.step_days[given])
    steps = (
        _STEPS.get(int(step), f"every {step} days") for step in np.flatnonzero(counts > counts.sum() / 100)
    )
    parts = [
        size,
        " and ".join(list(dict.fromkeys(steps))[:3]),
        f"{days[first]:%Y-%m-%d} to {days[last]:%Y-%m-%d}",
    ]
    shares = {"missing": ~given, "borrowed from nearby stations": daily.borrowed}
    for words, marked in shares.items():
        if share := marked[first : last + 1, served].mean():
            parts.append(f"{share:.0%} {words}" if share >= 0.01 else f"under 1% {words}")
    if not served.all():
        parts.append(f"at {served.sum():,} of {served.size:,} stations")
    return f"{name}: {', '.join(parts)}"


def _range(values: np.ndarray, spelling: str) -> str:
    return " to ".join(dict.fromkeys(format(value, spelling) for value in (values.min(), values.max())))
