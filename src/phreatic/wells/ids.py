"""Wells that it takes several columns to tell apart, such as a borehole and its screen."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import join_cells, match_ids, parse_ids
from phreatic.tables.layout import Sheet, listed

_JOINT = "_"


def with_joined_id(sheet: Sheet, id_columns: Sequence[str]) -> Sheet:
    """The sheet with a `well_id` of those columns. A table of sites may stop at the borehole."""
    found = [sheet.position(heading) for heading in id_columns]
    if not found or found[0] is None and "well_id" not in sheet.roles:
        return sheet
    if None in found[1:] and "level" in sheet.roles:
        raise InputError(
            f"wells.id_columns: {sheet.place} has no column {id_columns[found.index(None, 1)]}; it has "
            f"{listed(sheet.header, 20)}."
        )
    first = sheet["well_id"] if found[0] is None else sheet.cells[found[0]]
    cells = sheet.cells.copy(deep=False)
    cells[at := len(sheet.header)] = join_cells(
        [first, *(cells[at] for at in found[1:] if at is not None)], _JOINT
    )
    return replace(sheet, cells=cells, header=[*sheet.header, ""], roles=sheet.roles | {"well_id": at})


def share_sites(sites: pd.DataFrame, wells: pd.Index, parts: int) -> pd.DataFrame:
    """Each of the `wells` that has no site of its own takes its borehole's."""
    ids = pd.Index(sites["well_id"].dropna().unique(), dtype="str")
    lacking = wells[match_ids(wells, ids) < 0]
    borehole: dict[str, str] = {}
    for dropped in range(parts - 1, 0, -1):
        stems = pd.Index([well.rsplit(_JOINT, dropped)[0] for well in lacking], dtype="str")
        borehole |= {
            well: ids[at] for well, at in zip(lacking, match_ids(stems, ids), strict=True) if at >= 0
        }
    if not borehole:
        return sites
    links = pd.DataFrame({"own_id": list(borehole), "well_id": list(borehole.values())}, dtype="str")
    shared = links.merge(sites).drop(columns="well_id").rename(columns={"own_id": "well_id"})
    return pd.concat([sites[~sites["well_id"].isin(links["well_id"])], shared], ignore_index=True)


def screens_in(sheet: Sheet, rows: pd.Index) -> pd.DataFrame:
    """The distinct pairs of well and screen number in `rows`."""
    pairs = pd.DataFrame({role: parse_ids(sheet[role]) for role in ("well_id", "screen")}).loc[rows.unique()]
    pairs = pairs.dropna().drop_duplicates().astype("str")
    names = {
        "file": sheet.place,
        "ids": f"{sheet.header[sheet.roles['well_id']]}, {sheet.header[sheet.roles['screen']]}",
    }
    return pairs.assign(screen=pairs["screen"].str.lstrip("0"), **names)


def require_one_screen(screens: Sequence[pd.DataFrame]) -> None:
    if not screens:
        return
    table = pd.concat(screens)
    if len(several := table[table.groupby("well_id")["screen"].transform("nunique") > 1]):
        own = several[several["well_id"] == several["well_id"].iloc[0]]
        raise InputError(
            f"{listed(own['file'].unique(), 3)}: {own['well_id'].iloc[0]} has several screens "
            f"({listed(own['screen'].unique())}), each with its own level. Make them separate wells with "
            f"wells.id_columns: [{own['ids'].iloc[0]}], or choose one with wells.where."
        )
