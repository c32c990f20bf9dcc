"""The dates that a network's record spans, where a few stray readings would stretch it."""

import numpy as np

# Below this many cells, an empty stretch costs too little to matter.
SMALL_GRID = 1_000_000
RHYTHM_READINGS = 10


def first_period(period: np.ndarray, wells: int, least: float, least_share: float = 0) -> int:
    """Where a table by period and well should begin. `period` numbers the period of each value, from 0.

    It reaches back as far as the periods hold, on average, `least` values and `least_share` of the usual
    number. Its size then follows the number of readings, and not their span.
    """
    counts = np.bincount(period)
    if len(counts) * wells <= SMALL_GRID:
        return 0
    surplus = (counts - max(least, least_share * np.median(counts[period])))[::-1].cumsum()[::-1]
    return int(min(surplus.argmax(), np.median(period)))


def ahead_of_network(well: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Which readings are a well's last, out of its rhythm, and later than the network has come.

    Such a date may be mistyped. Taken as today, it would make every other well look overdue.
    The readings are sorted by well and day.
    """
    ahead = np.zeros(len(day), bool)
    lasts = np.flatnonzero(np.append(well[1:] != well[:-1], True))
    if len(lasts) < 2:
        return ahead
    # Up to a tenth of the wells may be out of step.
    network_day = np.sort(day[lasts])[-1 - max(len(lasts) // 10, 1)]
    for first, last in zip(np.append(0, lasts[:-1] + 1), lasts, strict=True):
        if day[last] >= network_day + 7:
            days = np.unique(day[first : last + 1])[-RHYTHM_READINGS:]
            usual_days = np.median(np.diff(days[:-1])) if len(days) > 2 else 0
            alone = len(days) == 1 or days[-2] < network_day + 7 and days[-1] - days[-2] > 1.25 * usual_days
            ahead[first : last + 1] = alone & (day[first : last + 1] == days[-1])
    return ahead
