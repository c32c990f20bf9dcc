"""Dates that the record itself shows to be mistyped. A reading is never doubted only for being old."""

import numpy as np
import pandas as pd

from phreatic.arrays import day_numbers
from phreatic.tables.dates import stray_dates
from phreatic.units import YEAR_DAYS

_DAY = np.timedelta64(1, "D")
_LONE_AFTER_DAYS = 21
_IN_ORDER_SHARE = 0.9
_LONE_YEARS, _MOST_LONE, _SEASON_DAYS = 3, 20, 100


def mistyped_dates(readings: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each reason, with the readings that it applies to. `readings` are in the order of their files."""
    date, well = readings["date"].to_numpy(), readings["well_id"].cat.codes.to_numpy()
    stray, future = stray_dates(date), date > np.datetime64("today") + 2 * _DAY
    # A made-up record may run on into the future; a real one has a stray date there at most.
    few = np.count_nonzero(future) <= max(3, len(date) / 1000) and not future.all()
    found = {"date in the future": future & (stray | few), "placeholder date": stray & ~future}
    taken = stray | found["date in the future"]
    found["date out of sequence"] = _out_of_sequence(date, well) & ~taken
    taken |= found["date out of sequence"]
    found["mistyped year"] = _mistyped_year(date, well, ~taken)
    found["date ahead of all others"] = _ahead_of_all(date, well, ~taken & ~found["mistyped year"])
    return found


def _out_of_sequence(date: np.ndarray, well: np.ndarray) -> np.ndarray:
    """A row that fills the one missing visit in a well's orderly rows, yet bears a date from elsewhere."""
    found = np.zeros(len(date), bool)
    order = np.argsort(well, kind="stable")
    well, step = well[order], np.diff(date[order].astype(int))
    same = well[1:] == well[:-1]
    # It makes two steps, one forward and one back.
    turns = np.flatnonzero(same[1:] & same[:-1] & (np.sign(step[1:]) * np.sign(step[:-1]) < 0))
    turns = turns[(turns > 0) & (turns < len(step) - 2)]
    if not len(turns):
        return found
    before, hole, after = step[turns - 1], step[turns] + step[turns + 1], step[turns + 2]
    fits = same[turns - 1] & same[turns + 2] & (np.sign(before) == np.sign(after)) & (before != 0)
    fits &= np.abs(hole - before - after) <= np.abs(before + after) / 4
    forward, back = (np.bincount(well[1:], same & way)[well[turns]] for way in (step > 0, step < 0))
    astray = np.where(before > 0, back, forward)
    fits &= astray <= np.maximum(1, (1 - _IN_ORDER_SHARE) * (forward + back))
    found[order[turns[fits & (forward + back >= 8)] + 1]] = True
    return found


def _mistyped_year(date: np.ndarray, well: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    """A reading years from any other, which with one slip in its year is a visit that its well lacks.

    Sorting a table by date takes such a row out of its sequence.
    """
    found = np.zeros(len(date), bool)
    day = day_numbers(date)
    days = np.flatnonzero(np.bincount(day - day.min(), trusted)) + day.min()
    apart = np.diff(days, prepend=-np.inf, append=np.inf) > _LONE_YEARS * 365
    for row in np.flatnonzero(trusted & np.isin(day, days[apart[:-1] & apart[1:]]))[:_MOST_LONE]:
        visits = np.unique(day[trusted & (well == well[row]) & (day != day[row])])
        if len(visits) < 8 or (usual := np.median(np.diff(visits))) > _SEASON_DAYS:
            continue
        # Just before the first visit, just after the last, and in the middle of a double gap.
        single = np.abs(np.diff(visits) - 2 * usual) <= usual / 4
        lacking = np.r_[visits[0] - usual, (visits[:-1] + visits[1:])[single] / 2, visits[-1] + usual]
        typed = pd.Timestamp(date[row]).normalize()
        for year in range(*(visits[[0, -1]] // YEAR_DAYS).astype(int) + [1969, 1972]):
            meant = (typed + pd.DateOffset(years=year - typed.year) - pd.Timestamp(0)).days
            found[row] |= _one_slip(typed.year, year) and np.abs(lacking - meant).min() <= usual / 8
    return found


def _one_slip(typed: int, meant: int) -> bool:
    """The wrong century, one wrong digit, or two digits exchanged."""
    wrong = sum(a != b for a, b in zip(f"{typed:04}", f"{meant:04}", strict=True))
    return (
        typed % 100 == meant % 100 or wrong == 1 or (wrong == 2 and sorted(str(typed)) == sorted(str(meant)))
    )


def _ahead_of_all(date: np.ndarray, well: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    """A single reading, weeks after a steadily read network has ended."""
    none = np.zeros(len(date), bool)
    if not trusted.any():
        return none
    latest = date.max(where=trusted, initial=date.min())
    lone = trusted & (date > latest - _LONE_AFTER_DAYS * _DAY)
    if np.count_nonzero(lone) > 1 or not (rest := trusted & ~lone).any():
        return none
    end = date[rest].max()
    last_year = rest & (date > end - 366 * _DAY)
    days = np.unique(date[last_year].astype("M8[D]"))
    is_network = len(np.unique(well[rest & (date > end - 14 * _DAY)])) >= 3 and len(days) >= 10
    return lone if is_network and latest - end > 3 * np.diff(days).max() else none
