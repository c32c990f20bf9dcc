"""What a table says of its own levels: which rows hold them, in which unit, and on which datum."""

import re

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import distinct, unwanted_rows
from phreatic.tables.headings import Spellings
from phreatic.tables.layout import Sheet, listed
from phreatic.wells.decisions import decide
from phreatic.wells.units import stated_measure, stated_unit

# One USGS visit gives a depth, and a head on each datum: NAVD88, NGVD29 or a local one.
_USGS_CODES = {"depth": ["72019"], "height": [], "head": ["62611", "62610", "72150"]}
_DATUMS = ["NAVD88", "NGVD29", "a local datum"]


def usgs_datums(sheet: Sheet, measure: str, where: Spellings, rows: pd.Index) -> np.ndarray | None:
    """Each row's position among the USGS codes of `measure`, or -1. None where there are no such codes."""
    if "parameter" not in sheet.roles or sheet.roles["parameter"] in map(sheet.position, where):
        return None
    codes, text = distinct(sheet["parameter"].loc[rows])
    if not text.isin([*_USGS_CODES["depth"], *_USGS_CODES["head"]]).any():
        return None
    return pd.Index(_USGS_CODES[measure], dtype="str").get_indexer(text).astype("int8")[codes]


def one_datum_per_well(readings: pd.DataFrame) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """Each well keeps the datum on which it was read most often, so that none mixes two."""
    datum, well = readings.pop("datum").to_numpy(), readings["well_id"].cat.codes.to_numpy(int)
    if not datum.any():
        return readings, []
    counts = np.bincount(well * len(_DATUMS) + datum, minlength=(well.max() + 1) * len(_DATUMS))
    own = counts.reshape(-1, len(_DATUMS)).argmax(axis=1)
    kept = readings[datum == own[well]]
    odd = kept[own[kept["well_id"].cat.codes] != np.bincount(own).argmax()].drop_duplicates("well_id")
    details = np.array([f"its heads are on {_DATUMS[at]}" for at in own[odd["well_id"].cat.codes]], str)
    return kept, [
        decide(readings[datum != own[well]], "another quantity"),
        decide(odd[["well_id", "file", "row"]], "another datum", "noted", readings=0, detail=details),
    ]


def other_rows(sheet: Sheet, where: Spellings, rows: pd.Index) -> np.ndarray:
    """Which of `rows` hold something else than the level that was asked for."""
    for heading in where:
        if sheet.position(heading) is None:
            raise InputError(
                f"wells.where: {sheet.place} has no column {heading}; it has {listed(sheet.header, 20)}."
            )
    other = unwanted_rows(sheet, where).loc[rows].to_numpy() if where else np.zeros(len(rows), bool)
    for cells in _unit_cells(sheet)[1:]:  # a logger's table also holds temperatures and conductivities
        codes, text = distinct(cells.loc[rows])
        other = other | text.str.contains(r"(?i)°|deg|celsius|/|%|^(?:c|v|ph)$").to_numpy()[codes]
    return other


def _unit_cells(sheet: Sheet) -> list[pd.Series]:
    if "level" in sheet.roles:
        return sheet.unit_cells(sheet.roles["level"])
    return [pd.Series(dtype="str"), *([sheet["unit"]] if "unit" in sheet.roles else [])]


def check_labels(sheet: Sheet, rows: pd.Index, measure: str, unit: str) -> None:
    """What the file says of the levels in `rows` must not contradict the config."""
    labels = [sheet.header[sheet.roles["level"]]] if "level" in sheet.roles else []
    below, *beside = _unit_cells(sheet)
    labels += [cell for cell in below.dropna() if not re.search(r"\d|(?i:dry)", cell)]
    labels += [label for cells in beside for label in cells.loc[rows].dropna().unique()]
    for label in labels:
        said = stated_measure(label)
        if (
            said
            and (said == "head") != (measure == "head")
            and not (measure == "height" and re.search("(?i)above", label))
        ):
            raise InputError(
                f"{sheet.place}: the levels are labelled {label!r}, which makes them {said}s, but "
                f"wells.measure is {measure}. Correct one, or choose another column in wells.columns."
            )
        if stated_unit(label) == "pressure":
            raise InputError(
                f"{sheet.place}: the levels are labelled {label!r}, which is a pressure. Choose the "
                "column of levels in wells.columns, or its rows with wells.where."
            )
        if stated_unit(label) not in (None, unit):
            raise InputError(
                f"{sheet.place}: levels are labelled {label!r}, but wells.unit is {unit}. Correct one. "
                "All files of a study need the same unit."
            )
