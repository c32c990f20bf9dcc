"""An axis's ticks, chosen once. Matplotlib would choose them again at each step of drawing each format."""

from calendar import month_abbr

import numpy as np
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, date2num, num2date
from matplotlib.ticker import AutoLocator, FixedFormatter, FixedLocator, ScalarFormatter

MONTHS_APART = np.array([1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200])
MONTH_DAYS, MOST_DATES = 30.44, 12
# The least distance between ticks.
DAY_IN, MONTH_IN, YEAR_IN, NUMBER_IN = 0.5, 0.32, 0.42, {"x": 0.42, "y": 0.18}


def _calendar(low: float, high: float, length_in: float) -> tuple[np.ndarray, list[str]]:
    """Round days, months or years between two of matplotlib's day numbers."""
    if high - low < 3 * MONTH_DAYS:
        days = np.arange(np.ceil(low), high, np.ceil((high - low) * DAY_IN / length_in))
        return days, [day.strftime("%d %b\n%Y") for day in num2date(days)]
    apart_in = length_in * MONTHS_APART * MONTH_DAYS / (high - low)
    fits = apart_in >= np.where(MONTHS_APART < 12, MONTH_IN, YEAR_IN)
    fits &= (high - low) / MOST_DATES <= MONTHS_APART * MONTH_DAYS
    step = MONTHS_APART[fits.argmax() if fits.any() else -1]
    first, last = (12 * day.year + day.month - 1 for day in num2date([low - 1e-3, high]))
    months = np.arange((first // step + 1) * step, last + 1, step)
    dates = np.datetime64("0000-01") + months.astype("timedelta64[M]")
    years = [str(month // 12) for month in months]
    if step >= 12:
        return date2num(dates), years
    named = (months % 12 == 0) | ((months % 12).all() & (months == months[:1]))
    labels = [month_abbr[month % 12 + 1] for month in months]
    return date2num(dates), [
        f"{x}\n{year}" if both else x for x, year, both in zip(labels, years, named, strict=True)
    ]


def fix_ticks(axis: Axis, length_in: float) -> list[str]:
    """Returns their labels."""
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    if isinstance(formatter, FixedFormatter):
        return list(map(str, formatter.seq))
    low, high = sorted(axis.get_view_interval())
    if isinstance(locator, AutoDateLocator):
        places, labels = _calendar(low, high, length_in)
    else:
        if isinstance(locator, AutoLocator):
            count = np.clip(length_in // NUMBER_IN[axis.axis_name], 2, 8)  # type: ignore[attr-defined]
            locator.set_params(nbins=count, steps=[1, 2, 5, 10])
        if isinstance(formatter, ScalarFormatter):
            formatter.set_scientific(False)
        places = np.asarray(locator(), float)
        labels = formatter.format_ticks(list(places))
    slack = 1e-9 * (high - low)
    shown = np.flatnonzero((places >= low - slack) & (places <= high + slack))
    fixed = FixedFormatter([str(labels[at]) for at in shown])
    axis.set_major_locator(FixedLocator(list(places[shown])))
    axis.set_major_formatter(fixed)
    return list(fixed.seq)
