"""Well records from the files that agencies hand out."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import match_ids
from phreatic.tables.layout import Layout, Sheet, listed, require_headings
from phreatic.tables.sheets import read_sheets
from phreatic.wells.decisions import decide, log_decisions, stack, summarise
from phreatic.wells.headings import as_lists, well_headings
from phreatic.wells.levels import find_readings, parse_readings
from phreatic.wells.repeats import merge_repeats
from phreatic.wells.sites import Bounds, check_positions, one_row_per_well, places, sheet_sites, site_sheets

log = logging.getLogger(__name__)


class Wells(NamedTuple):
    sites: pd.DataFrame
    """`well_id, lon, lat, elevation_m, aquifer, measure, file, row` of each well with a reading."""
    readings: pd.DataFrame
    """`well_id, date, level_m`, sorted by well and date. A level is a head, or else minus a depth."""
    decisions: pd.DataFrame
    """Every row that did not become a reading, and why."""


def read_wells(
    levels: Sequence[str | Path],
    sites: Sequence[str | Path] = (),
    *,
    measure: str,
    unit: str,
    elevation_unit: str | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    where: Mapping[str, str | Sequence[str]] | None = None,
    crs: str | None = None,
    region: Bounds | None = None,
    **settings: Any,
) -> Wells:
    """Read files of `levels`, placed by files of `sites` or by their own coordinates.

    `measure` is `depth` or `head`, and `unit` is `m`, `cm` or `ft`. `columns` gives the files' headings
    where they are unusual, `region` lets swapped coordinates be noticed, and `settings` make a `Layout`.
    """
    layout, columns, where = Layout(**settings), as_lists(columns), as_lists(where)
    names = well_headings(measure, columns) | {column: [column] for column in where}
    elevation_unit = elevation_unit or ("m" if unit == "m" else None)
    listings = list(site_sheets(sites, names, layout))
    positions = [sheet_sites(sheet, own_crs or crs, elevation_unit) for sheet, own_crs in listings]
    known = pd.Index(pd.concat(positions)["well_id"].dropna().unique() if sites else [], dtype="str")
    headers, decisions = [sheet.header for sheet, _ in listings], []

    def tables() -> Iterator[pd.DataFrame]:  # one file's text is in memory at a time
        for path in levels:
            for sheet, cells in _level_sheets(read_sheets(path, names, layout), known):
                if not sites:
                    positions.append(sheet_sites(_with_coordinates(sheet), crs, elevation_unit))
                table, aside = parse_readings(sheet, cells, measure, unit, where)
                headers.append(sheet.header)
                decisions.extend(aside)
                yield table

    readings = stack(list(tables()))
    require_headings(headers, columns, "wells.columns")
    if readings.empty:
        why = "; ".join(summarise(stack(decisions))) if decisions else "there are no rows under the header"
        raise InputError(
            f"{listed(levels)}: no readings ({why}). Check the export's period and wells.columns."
        )
    if measure == "depth" and (readings["level_m"] > 0).mean() > 0.5:
        log.warning(
            "%s: most depths are negative, and are read as water above the ground. If they are below it, "
            "set wells.measure to head.",
            listed(levels),
        )

    wells, readings, notes = _place(readings, pd.concat(positions, ignore_index=True))
    readings, mistyped = _drop_future(readings)
    readings, repeats = merge_repeats(readings)
    wells = wells[wells["well_id"].isin(readings["well_id"].unique())]
    decisions += [*notes, mistyped, *repeats, check_positions(wells, region), _single_readings(readings)]
    result = _assemble(wells, readings, stack(decisions), measure)
    log.info("%s readings of %s wells", f"{len(readings):,}", f"{len(wells):,}")
    log_decisions(result.decisions)
    return result


def _level_sheets(sheets: list[Sheet], known: pd.Index) -> list[tuple[Sheet, Any]]:
    """The sheets of one file that hold levels, each with its cells."""
    found = [(sheet, find_readings(sheet, known)) for sheet in sheets]
    others = [(sheet, cells) for sheet, cells in found if isinstance(cells, InputError)]
    if len(others) == len(found):
        raise max(others, key=lambda other: len(other[0].roles))[1]
    for sheet, reason in others:
        if "lon" not in sheet.roles:
            log.warning("Skipped: %s", reason)
    return [(sheet, cells) for sheet, cells in found if not isinstance(cells, InputError)]


def _with_coordinates(sheet: Sheet) -> Sheet:
    if lacking := [role for role in ("lon", "lat") if role not in sheet.roles]:
        raise InputError(f"{sheet.lacks(lacking[0])} Or give the wells' coordinates in wells.sites.")
    return sheet


def _place(
    readings: pd.DataFrame, sites: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, list[pd.DataFrame]]:
    """The sites that have readings, the readings that have a site, and decisions on the rest."""
    located = sites[["well_id", "lon", "lat"]].notna().all(axis=1)
    ids = pd.Index(sites.loc[located, "well_id"].unique()).sort_values()
    named = readings["well_id"].cat
    codes = match_ids(named.categories, ids).astype("int32")[named.codes]
    lost = readings[codes < 0]
    if len(lost):
        message = (
            f"{places(lost)}: {len(lost):,} readings have no site with coordinates in "
            f"{listed(sites['file'].unique()) or 'wells.sites'} (wells {listed(lost['well_id'].unique())}; "
            f"the sites are {listed(ids, 3) or 'none'}). Add the sites, or match the ids' spelling and "
            "leading zeros."
        )
        if len(lost) == len(readings):
            raise InputError(message)
        log.warning("%s They are set aside.", message)

    order = np.lexsort((readings["date"].to_numpy(), codes))[len(lost) :]
    readings = (
        readings.assign(well_id=pd.Categorical.from_codes(codes, ids)).iloc[order].reset_index(drop=True)
    )
    read = sites["well_id"].isin(readings["well_id"].unique())
    unused = sites[~read].drop_duplicates("well_id")
    return (
        one_row_per_well(sites[read & located]),
        readings,
        [
            decide(lost, "no site"),
            decide(unused[located[unused.index]], "no readings", readings=0),
            decide(unused[~located[unused.index]], "no coordinates", readings=0),
        ],
    )


def _drop_future(readings: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A mistyped year would become the last week of data. It is in the future, a year clear of the rest."""
    today = np.datetime64("today", "s")
    future = readings["date"].to_numpy() > today
    days = np.unique(readings["date"].to_numpy()[future])
    start = readings["date"][~future].max() if not future.all() else days[0]
    apart = days[np.diff(days, prepend=np.datetime64(start, "s")) > np.timedelta64(366, "D")]
    if not len(apart):
        return readings, decide(readings[:0], "")
    mistyped = readings["date"] >= apart[0]
    return readings[~mistyped], decide(readings[mistyped], "date in the future")


def _single_readings(readings: pd.DataFrame) -> pd.DataFrame:
    codes = readings["well_id"].cat.codes.to_numpy()
    single = readings[(np.bincount(codes) == 1)[codes]]
    if len(single) == len(readings):
        log.warning(
            "%s: each well has a single reading, which shows no change in level. Export a longer period.",
            places(single),
        )
    return decide(single, "single reading", "noted", detail="too few to show a change in level")


def _assemble(sites: pd.DataFrame, readings: pd.DataFrame, decisions: pd.DataFrame, measure: str) -> Wells:
    """Turn depths into heads wherever the elevation is known."""
    if measure == "depth":
        ground_m = sites.set_index("well_id")["elevation_m"]
        for table in (readings, decisions):
            ids = table["well_id"].cat
            table["level_m"] += np.r_[ground_m.reindex(ids.categories).fillna(0), 0][ids.codes]
    sites = sites.assign(measure=np.where(sites["elevation_m"].isna(), measure, "head"))
    sites = sites[["well_id", "lon", "lat", "elevation_m", "aquifer", "measure", "file", "row"]]
    tables = sites, readings[["well_id", "date", "level_m"]], decisions
    return Wells(*(table.reset_index(drop=True) for table in tables))
