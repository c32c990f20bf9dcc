"""One column of a weather table as numbers in our units."""

import re

import numpy as np

from phreatic.errors import InputError
from phreatic.tables.cells import distinct, parse_numbers, refuse_if_common
from phreatic.tables.headings import plain
from phreatic.tables.layout import Sheet
from phreatic.weather.limits import TRACE_MM, is_code
from phreatic.weather.variables import HEADINGS, RAIN, TEMPERATURE, WEATHER, Unit, parse_unit

_TRACE = r"(?i)t|tr\.?|trace|< ?0[.,]\d+"
_UNIT_IN_A_NOTE = (
    r"(?i)(?:0\.0?1 ?|tenths of )?(?:\bmm\b|millimet(?:re|er)s?|inch(?:es)?|(?:deg\w* |°)[CF]\w*|kelvin)"
)


def column_unit(sheet: Sheet, column: int, variable: str, stated: Unit | None) -> Unit:
    """The `stated` unit, or else the one that the table gives. The two must not disagree."""
    heading = sheet.header[column]
    if variable not in WEATHER:
        return Unit()
    labels = [part for inside in re.findall(r"[(\[](.*?)[)\]]", heading) for part in inside.split(", ")]
    labels += [cell for cells in sheet.unit_cells(column) for cell in cells.dropna().unique()]
    if ending := re.fullmatch(r"([^(\[]+)[ _]([^ _(\[]+)", heading):
        # A lone letter, as in TA_F, is often a flag. Our own heading gives way to a stated unit.
        is_worded = len(ending[2]) > 1 or plain(ending[1]) in map(plain, HEADINGS[variable])
        labels += [ending[2]] * (is_worded and plain(heading) != plain(variable))
    units = {unit: label for label in labels if (unit := parse_unit(variable, label))}
    if len({unit[:2] for unit in [*units, *filter(None, [stated])]}) > 1:
        setting = ", but weather.units gives another unit" if len(units) == 1 else ""
        raise InputError(
            f"{sheet.place}: {heading} is labelled {' and '.join(units.values())}{setting}. Correct one, or "
            "put each unit in a file of its own."
        )
    if stated is None and not units:
        _refuse_unit_in_a_note(sheet, heading, variable)
    return stated or next(iter(units), Unit())


def _refuse_unit_in_a_note(sheet: Sheet, heading: str, variable: str) -> None:
    """A legend above the table is too loose to convert by, and too telling to pass over."""
    for note in (" ".join(row) for row in sheet.preamble):
        if heading and re.match(rf"\W*{re.escape(heading)}\b", note):
            said = re.search(_UNIT_IN_A_NOTE, note)
            if said and (unit := parse_unit(variable, said[0])) and unit != Unit():
                raise InputError(
                    f"{sheet.place}: a note above the table gives {heading} in {said[0]}. If that is so, set "
                    f"weather.units to {{{variable}: {said[0]}}}; if not, to its true unit."
                )


def column_values(sheet: Sheet, column: int, variable: str, unit: Unit) -> np.ndarray:
    """NaN for a blank cell, and infinity for one that holds a code or digits that make no number."""
    cells = sheet.cells[column]
    suffix = "°C" if variable == TEMPERATURE else "mm" if variable in WEATHER else ""
    raw, unreadable = parse_numbers(cells, sheet, suffix if unit == Unit() else "")
    values = np.where(is_code(variable, raw, unit.scale), np.inf, raw * unit.scale + unit.offset)
    if variable == RAIN and len(worded := np.flatnonzero(np.isnan(raw) & cells.notna().to_numpy())):
        codes, text = distinct(cells.iloc[worded])
        trace = worded[text.str.fullmatch(_TRACE).to_numpy()[codes]]
        values[trace], unreadable[trace] = TRACE_MM, False
    if unreadable[:1].any() and parse_unit(variable, cells.iloc[0]):  # a row of units under the header
        unreadable[0] = False
    refuse_if_common(
        unreadable, cells, sheet, f"values of {variable} cannot be read", "Write them as numbers."
    )
    return np.where(unreadable, np.inf, values)
