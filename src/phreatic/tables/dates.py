"""Dates as people and spreadsheets spell them. An ambiguous order is never guessed."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import distinct, refuse_if_common
from phreatic.tables.layout import Sheet, listed

# A time zone is dropped: a reading belongs to the day on the local clock.
_CLOCK = r"(?i)[T ,_]*(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([AP]M)? ?(?:[A-Z]{1,4}|[-+]\d\d(?::?\d\d)?)?$"
_DAYS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_MONTHS = ("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%b %y")
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "s")
_NEVER = np.datetime64("NaT", "s")
_NO_DATE = np.array(["1899-12-30", "1899-12-31", "1900-01-01", "1904-01-01", "1970-01-01"], "M8[D]")
_DAY = np.timedelta64(86400, "s")


class Dates(NamedTuple):
    values: np.ndarray
    """To the second; the 15th where only the month is given; NaT where there is no date."""
    year_alone: np.ndarray
    """The year where nothing else is given, and otherwise 0."""
    unreadable: np.ndarray
    ends_day: np.ndarray
    """Where the time is 24:00, which `values` holds as the start of the next day."""


def sheet_dates(sheet: Sheet) -> Dates:
    """From the date column and any time column, or from columns of year, month and day."""
    roles = sheet.roles
    cells = _joined_parts(sheet) if "year" in roles else sheet["date"]
    dates = parse_dates(cells, sheet)
    remedy = f'Correct them, or set {sheet.layout.section}.date_format, such as "%d/%m/%Y".'
    refuse_if_common(dates.unreadable, cells, sheet, "dates cannot be read", remedy)
    if roles.get("time", roles["date"]) == roles["date"]:
        return dates
    codes, text = distinct(sheet["time"])
    clock = _time_of_day(text)[codes]
    if "minute" in roles:
        codes, text = distinct(sheet["minute"])
        clock += (60 * pd.to_numeric(text, errors="coerce").fillna(0)).to_numpy().astype("m8[s]")[codes]
    clock *= dates.values == dates.values.astype("M8[D]")  # a date may have a time of its own
    return dates._replace(values=dates.values + clock, ends_day=dates.ends_day | (clock == _DAY))


def _joined_parts(sheet: Sheet) -> pd.Series:
    """The dates of a sheet that has a column of years."""
    roles = sheet.roles
    if roles.get("day_of_year") == roles["date"]:
        year, day = (sheet[part].astype("str").str.strip() for part in ("year", "day_of_year"))
        days = pd.to_datetime(year + " " + day, format="%Y %j", errors="coerce")
        return days.dt.strftime("%Y-%m-%d").fillna(year + " day " + day)
    if roles.get("month") == roles["date"]:
        parts = [sheet[part].astype("str").fillna("") for part in ("year", "month", "day") if part in roles]
        if parts[1].str.len().max() < 4 or not parts[1].str.contains(r"\d").any():
            return sum((" " + part for part in parts[1:]), parts[0])
    return sheet["date"]


def parse_dates(cells: pd.Series, sheet: Sheet) -> Dates:
    codes, text = distinct(cells)
    values, ends_day = np.full(len(text), _NEVER), np.zeros(len(text), bool)

    # Year first with dashes means one thing, whatever format is configured.
    iso = text.str.match(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?$").to_numpy()
    values[iso] = _read(text[iso], "ISO8601")
    if date_format := sheet.layout.date_format:
        rest = ~text.str.match(r"\d{4}-\d\d-\d\d").to_numpy()
        shift = np.timedelta64(0 if any(day in date_format for day in ("%d", "%j")) else 14, "D")
        values[rest] = _read(text[rest], date_format) + shift
    if (rest := np.isnat(values) & (text != "").to_numpy()).any():
        timed = _with_colons(text[rest])
        days, spelled = pd.factorize(timed.str.replace(_CLOCK, "", regex=True))
        rows, clock = cells.index[rest[codes]], _clock(timed)
        values[rest], ends_day[rest] = _days(pd.Series(spelled), sheet, rows)[days] + clock, clock == _DAY
    if date_format and "%y" in date_format:
        values[~iso] = _in_the_past(values[~iso])

    values[(values < np.datetime64("1800")) | (values >= np.datetime64("2200"))] = _NEVER
    year_alone = np.zeros(len(text), "int16")
    is_year = np.isnat(values) & text.str.fullmatch(r"(18|19|20)\d\d").to_numpy()
    year_alone[is_year] = text[is_year].astype(int)
    unreadable = np.isnat(values) & ~is_year & text.str.contains(r"\d").to_numpy()
    return Dates(values[codes], year_alone[codes], unreadable[codes], ends_day[codes])


def _with_colons(text: pd.Series) -> pd.Series:
    """Times that lack them, as in 2021030106, 20210301T0630 or 2021-03-01 06."""
    day = r"^(\d{8}|\d{4}[-/]\d\d[-/]\d\d[T _])[T _]?"
    return (
        text.str.replace(day + r"(\d\d)Z?$", r"\1 \2:00", regex=True)
        .str.replace(day + r"(\d\d):?(\d\d)Z?$", r"\1 \2:\3", regex=True)
        .str.replace(day + r"(\d\d)(\d\d)(\d\d)Z?$", r"\1 \2:\3:\4", regex=True)
    )


def _time_of_day(text: pd.Series) -> np.ndarray:
    """A column of times: 06:30, 0630, 6.30, whole hours, or a spreadsheet's fractions of a day."""
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
    if numbers.max() < 1:
        seconds = 86400 * numbers
    else:
        hhmmss = numbers * (10_000 if numbers.max() <= 24 else 100 if numbers.max() <= 2400 else 1)
        hhmmss = hhmmss.round()
        seconds = 3600 * (hhmmss // 10_000) + 60 * (hhmmss // 100 % 100) + hhmmss % 100
    return _clock(text) + seconds.where(seconds.between(0, 86400), 0).round().to_numpy().astype("m8[s]")


def _read(text: pd.Series, date_format: str) -> np.ndarray:
    return pd.to_datetime(text, format=date_format, errors="coerce", utc=True).to_numpy("M8[s]").copy()


def _in_the_past(values: np.ndarray) -> np.ndarray:
    """A two-digit year of 65 is 1965."""
    earlier = (pd.DatetimeIndex(values) - pd.DateOffset(years=100)).to_numpy("M8[s]")
    return np.where(values > np.datetime64("today") + 366, earlier, values)


def _clock(text: pd.Series) -> np.ndarray:
    codes, clocks = pd.factorize(text.str.replace(r"^.*?(\d\d?:\d\d.*)?$", r"\1", regex=True))
    parts = pd.Series(clocks).str.extract(_CLOCK)
    hour, minute, second = parts[[0, 1, 2]].astype(float).fillna(0).to_numpy().T
    hour = np.where(parts[3].isna(), hour, hour % 12 + 12 * (parts[3].str.upper() == "PM"))
    return (3600 * hour + 60 * minute + second).astype("m8[s]")[codes]


def _days(text: pd.Series, sheet: Sheet, rows: pd.Index) -> np.ndarray:
    words = (
        text.mask(text.str.fullmatch(r"\d{4}[.,]\d"), "")  # a decimal year, or October without its zero
        .str.replace(r"^(\d{4})(\d\d)(\d\d)?$", r"\1 \2 \3", regex=True)
        .str.replace(r"(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*", r" \1 ", regex=True)
        .str.replace(r"[-/., 年月日년월일]+", " ", regex=True)
        .str.strip()
    )
    values = np.full(len(text), _NEVER)
    serial = text.str.fullmatch(r"\d{5}(\.\d+)?").to_numpy()
    values[serial] = _SPREADSHEET_EPOCH + (text[serial].astype(float) * 86400).round().to_numpy().astype(
        "m8[s]"
    )

    week = text.str.fullmatch(r"\d{4}-?W\d\d").to_numpy()
    values[week] = _read(text[week].str.replace("-", "") + " 1", "%GW%V %u")

    unordered = words.str.fullmatch(r"\d\d? \d\d? (\d\d|\d{4})").to_numpy()
    if unordered.any():
        values[unordered] = _in_order(words[unordered], text[unordered], sheet, rows)
    for spelling in (*_DAYS, *_MONTHS):
        if (rest := np.isnat(values) & ~unordered).any():
            read = _read(words[rest], spelling) + np.timedelta64(14 * (spelling in _MONTHS), "D")
            values[rest] = _in_the_past(read) if "%y" in spelling else read
    return values


def _every_day(numbers: pd.Series) -> bool:
    return set(numbers.astype(int)) >= set(range(1, 29))


def _in_order(words: pd.Series, text: pd.Series, sheet: Sheet, rows: pd.Index) -> np.ndarray:
    """Dates of three numbers, in the configured order or else in the only one that fits them all."""
    given = (sheet.layout.date_format or "").lower()
    orders = ["dmy", "mdy"]
    # 25/03/21 may start with its year, unless the first number runs through the days of a month.
    if words.str.fullmatch(r"\d\d \d\d \d\d").all() and not _every_day(words.str[:2]) > _every_day(
        words.str[-2:]
    ):
        orders.append("ymd")
    if all(f"%{part}" in given for part in "dmy"):
        stated = "".join(sorted("dmy", key=lambda part: given.index(f"%{part}")))
        orders = orders if stated.startswith("y") and "ymd" not in orders else [stated]
    readings = []
    for order in orders:
        spelling = " ".join(f"%{part}" for part in order)
        full = _read(words, spelling.replace("y", "Y"))
        readings.append(np.where(words.str.contains(r"\d{4}"), full, _in_the_past(_read(words, spelling))))

    possible = ~np.isnat(readings).all(axis=0)
    fitting = [values for values in readings if not np.isnat(values[possible]).any()]
    # Nobody writes the month first with dots.
    dotted = text.str.fullmatch(r"\d\d?\. ?\d\d?\. ?\d{4}").all()
    if fitting and (dotted or all((values == fitting[0])[possible].all() for values in fitting)):
        return fitting[0]
    if fitting:
        cause, remedy = "are ambiguous: the order of day and month cannot be told", "Set"
    else:
        cause, remedy = "put the day first in some rows and the month in others", "Correct them, or set"
    raise InputError(
        f"{sheet.place}, rows {listed(rows)}: dates such as {listed(text, 2)} {cause}. {remedy} "
        f'{sheet.layout.section}.date_format to "%d/%m/%Y" (day first) or "%m/%d/%Y" (month first).'
    )


def stray_dates(dates: np.ndarray) -> np.ndarray:
    """Dates that can only be mistakes, since no other comes within a year of them.

    They lie in the future, or are what spreadsheets and databases show for no date.
    """
    days = dates.astype("M8[D]")
    today = np.datetime64("today")
    suspect = (days > today + 1) | np.isin(days, _NO_DATE)
    if not suspect.any():
        return suspect
    doubted, trusted = np.unique(days[suspect]), np.unique(days[~suspect & ~np.isnat(days)])
    every = np.union1d(doubted, trusted)
    # A run is dates at most a year apart. One of suspects alone is stray, unless it is the whole record.
    run = np.cumsum(np.diff(every, prepend=every[0]) > np.timedelta64(366, "D"))
    kept = run[np.isin(every, trusted)] if len(trusted) else [np.bincount(run).argmax()]
    return np.isin(days, every[~np.isin(run, kept)])
