"""Well records from the files that agencies hand out."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import match_ids
from phreatic.tables.headings import as_lists
from phreatic.tables.layout import Layout, Sheet, listed, require_headings
from phreatic.tables.sheets import read_sheets
from phreatic.wells.decisions import decide, log_decisions, stack, summarise
from phreatic.wells.headings import well_headings
from phreatic.wells.ids import require_one_screen, screens_in, share_sites, with_joined_id
from phreatic.wells.labels import one_datum_per_well
from phreatic.wells.levels import (
    Cells,
    find_readings,
    parse_readings,
    require_one_level,
    require_possible_levels,
)
from phreatic.wells.measure import confirmed_by_ground, require_below_ground
from phreatic.wells.mistyped import mistyped_dates
from phreatic.wells.observations import SITE_COLUMNS, Wells
from phreatic.wells.records import Records
from phreatic.wells.repeats import merge_repeats
from phreatic.wells.sites import (
    VALUE_PREFIX,
    Bounds,
    check_positions,
    further_values,
    one_row_per_well,
    places,
    sheet_sites,
    site_sheets,
    swap_back,
    usable_sites,
)

log = logging.getLogger(__name__)


def read_wells(
    levels: Sequence[str | Path],
    sites: Sequence[str | Path] = (),
    *,
    measure: str,
    unit: str,
    measure_confirmed: bool = False,
    elevation_unit: str | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    id_columns: Sequence[str] = (),
    where: Mapping[str, str | Sequence[str]] | None = None,
    average_repeats: bool = False,
    crs: str | None = None,
    region: Bounds | None = None,
    **settings: Any,
) -> Wells:
    """Read files of `levels`, placed by files of `sites` or by their own coordinates.

    `region` lets swapped coordinates be noticed. The other keywords are those of the config's `wells`.
    """
    layout, columns, where = Layout("wells", **settings), as_lists(columns), as_lists(where)
    headings = well_headings(measure, columns, [*where, *id_columns])
    elevation_unit = elevation_unit or ("m" if unit == "m" else None)
    listings = list(site_sheets(sites, headings, layout, id_columns))
    positions = [
        sheet_sites(sheet, own_crs or crs, elevation_unit).join(further_values(sheet))
        for sheet, own_crs in listings
    ]
    known = pd.Index(pd.concat(positions)["well_id"].dropna().unique() if sites else [], dtype="str")
    headers, decisions, screens = [sheet.header for sheet, _ in listings], [], []

    def tables() -> Iterator[pd.DataFrame]:  # one file's text is in memory at a time
        for path in levels:
            sheets = [with_joined_id(sheet, id_columns) for sheet in read_sheets(path, headings, layout)]
            headers.extend(sheet.header for sheet in sheets)
            own = (
                []
                if sites
                else [sheet for sheet in sheets if sheet.roles.keys() >= {"well_id", "lon", "lat"}]
            )
            positions.extend(sheet_sites(sheet, crs, elevation_unit) for sheet in own)
            ids = (
                pd.Index(pd.concat(positions[-len(own) :])["well_id"].dropna().unique(), dtype="str")
                if own
                else known
            )
            for sheet, cells in _level_sheets(sheets, ids):
                if not sites and not own:
                    lacking = sheet.lacks("lat" if "lon" in sheet.roles else "lon")
                    raise InputError(f"{lacking} Or give the wells' coordinates in wells.sites.")
                if "level" not in columns:
                    require_one_level(sheet)
                table, aside = parse_readings(sheet, cells, measure, unit, where)
                if sheet.roles.keys() >= {"well_id", "screen"} and not average_repeats:
                    screens.append(screens_in(sheet, pd.Index(table["row"])))
                decisions.extend(aside)
                yield table

    readings = stack(list(tables()))
    require_headings(headers, columns, "wells.columns")
    require_headings(headers, {name: [name] for name in id_columns}, "wells.id_columns")
    require_one_screen(screens)
    require_possible_levels(readings, decisions)
    if readings.empty:
        why = "; ".join(summarise(stack(decisions))) if decisions else "there are no rows under the header"
        raise InputError(
            f"{listed(levels)}: no readings ({why}). Check the export's period and wells.columns."
        )

    readings, other_datums = one_datum_per_well(readings)
    readings, mistyped = _without_mistyped_dates(readings)
    located = share_sites(
        pd.concat(positions, ignore_index=True), readings["well_id"].cat.categories, len(id_columns)
    )
    wells, readings, notes = _place(readings, located)
    wells, swapped = swap_back(wells.reset_index(drop=True))
    readings, repeats = merge_repeats(readings, average_repeats)
    if measure != "head" and not measure_confirmed:
        require_below_ground(readings, measure)
    read = wells[wells["well_id"].isin(readings["well_id"].unique())]
    decisions += [
        *other_datums,
        *notes,
        *mistyped,
        *repeats,
        swapped,
        check_positions(read, region),
        _single_readings(readings),
    ]
    result = _assemble(wells, readings, stack(decisions), measure != "head")
    confirmed = measure_confirmed or confirmed_by_ground(
        Records(result.readings, result.sites), measure, unit
    )
    result.sites["measure_confirmed"] = result.unread_sites["measure_confirmed"] = confirmed
    log.info("%s readings of %s wells", f"{len(readings):,}", f"{len(read):,}")
    log_decisions(result.decisions)
    return result


def _without_mistyped_dates(readings: pd.DataFrame) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    found = {reason: rows for reason, rows in mistyped_dates(readings).items() if rows.any()}
    for reason, rows in found.items():
        log.warning("%s: set aside (%s).", places(readings[rows]), reason)
    decisions = [decide(readings[rows], reason) for reason, rows in found.items()]
    return readings[~np.any(list(found.values()), axis=0)] if found else readings, decisions


def _level_sheets(sheets: list[Sheet], known: pd.Index) -> list[tuple[Sheet, Cells]]:
    """The sheets of one file that hold levels, each with its cells."""
    found = [(sheet, find_readings(sheet, known)) for sheet in sheets]
    others = [(sheet, cells) for sheet, cells in found if isinstance(cells, InputError)]
    if len(others) == len(found):
        raise max(others, key=lambda other: len(other[0].roles))[1]
    for sheet, reason in others:
        if "lon" not in sheet.roles and ("date" in sheet.roles or "well_id" not in sheet.roles):
            log.warning("Skipped: %s", reason)
    return [(sheet, cells) for sheet, cells in found if not isinstance(cells, InputError)]


def _place(
    readings: pd.DataFrame, sites: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, list[pd.DataFrame]]:
    """The sites that have coordinates, the readings that have a site, and decisions on the rest."""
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
        pd.concat([one_row_per_well(sites[read & located]), usable_sites(sites[~read & located])]),
        readings,
        [
            decide(lost, "no site"),
            decide(unused[located[unused.index]], "no readings", readings=0),
            decide(unused[~located[unused.index]], "no coordinates", readings=0),
        ],
    )


def _single_readings(readings: pd.DataFrame) -> pd.DataFrame:
    codes = readings["well_id"].cat.codes.to_numpy()
    single = readings[(np.bincount(codes) == 1)[codes]]
    if len(single) == len(readings):
        log.info("Each well has a single reading. That maps a water table, and shows no change in level.")
    return decide(single, "single reading", "noted", detail="too few to show a change in level")


def _assemble(
    sites: pd.DataFrame, readings: pd.DataFrame, decisions: pd.DataFrame, from_ground: bool
) -> Wells:
    """Turn depths into heads wherever the elevation is known."""
    if from_ground:
        ground_m = sites.set_index("well_id")["elevation_m"]
        for table in (readings, decisions):
            ids = table["well_id"].cat
            table["level_m"] += np.r_[ground_m.reindex(ids.categories).fillna(0), 0][ids.codes]
    is_depth = sites["elevation_m"].isna() & from_ground
    sites = sites.assign(measure=np.where(is_depth, "depth", "head"), measure_confirmed=False)
    values = sites.set_index("well_id").filter(regex=f"^{VALUE_PREFIX}")
    values = values.rename(columns=lambda name: name.removeprefix(VALUE_PREFIX)).drop(
        columns="well_id", errors="ignore"
    )
    read = sites["well_id"].isin(readings["well_id"].unique())
    tables = (
        sites.loc[read, SITE_COLUMNS],
        readings[["well_id", "date", "level_m"]],
        decisions,
        sites.loc[~read, SITE_COLUMNS],
        values.reset_index(),
    )
    return Wells(*(table.reset_index(drop=True) for table in tables))
