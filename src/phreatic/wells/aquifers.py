"""Which wells tap one aquifer. Those of different aquifers are never compared or mapped together."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from phreatic.errors import InputError
from phreatic.tables.layout import listed
from phreatic.wells.decisions import decide, log_decisions, stack
from phreatic.wells.observations import Wells
from phreatic.wells.sites import places

UNNAMED = "unnamed aquifer"


def aquifer_of(names: ArrayLike) -> np.ndarray:
    """Each well's aquifer in its first spelling, or "" for all where the wells name at most one."""
    given = pd.Series(np.asarray(names), dtype="str").replace("", np.nan)
    spelled = given.groupby(given.str.casefold()).transform("first")
    return spelled.fillna(UNNAMED).to_numpy(str) if spelled.nunique() > 1 else np.full(len(given), "")


def require_one_aquifer(sites: pd.DataFrame) -> None:
    """Stop unless these sites can share a map."""
    aquifer = aquifer_of(sites["aquifer"])
    if len(firsts := sites[~pd.Index(aquifer).duplicated() & (aquifer != UNNAMED)]) > 1:
        raise InputError(
            f"{places(firsts)}: the wells are in several aquifers ({listed(firsts['aquifer'], 20)}), "
            "which cannot share a map. Choose one with wells.aquifer."
        )


def in_aquifer(wells: Wells, aquifer: str | None) -> Wells:
    """The wells of one aquifer, with a decision on each of the others. None keeps them all."""
    if aquifer is None:
        return wells
    sites, readings, unread = wells.sites, wells.readings, wells.unread_sites
    chosen = _named(sites, aquifer)
    if not chosen.any():
        found = listed(sites["aquifer"].dropna().unique(), 20) or "none; name its column in wells.columns"
        raise InputError(
            f"wells.aquifer: no well with readings is in {aquifer!r}. {sites['file'].iloc[0]} has: {found}."
        )
    others = sites[~chosen]
    counts = readings["well_id"].value_counts()[others["well_id"]].to_numpy()
    left = decide(others, "another aquifer", job="reconstruct", readings=counts, detail=others["aquifer"])
    log_decisions(left)
    return replace(
        wells,
        sites=sites[chosen],
        readings=readings[readings["well_id"].isin(sites["well_id"][chosen])],
        decisions=stack([wells.decisions, left]),
        unread_sites=unread[_named(unread, aquifer)],
    )


def _named(sites: pd.DataFrame, aquifer: str) -> np.ndarray:
    return (sites["aquifer"].astype("str").str.casefold() == aquifer.casefold()).to_numpy()
