"""The sites and months that a fitted water table is asked about, checked."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import pandas as pd

from phreatic.arrays import month_numbers
from phreatic.errors import InputError
from phreatic.evaluation.distribution import When
from phreatic.interpolation.distance import nearest
from phreatic.tables.cells import match_ids
from phreatic.tables.layout import listed
from phreatic.water_table.step1_networks import require_months
from phreatic.water_table.step3_aquifer import Aquifer
from phreatic.wells.observations import site_columns

Sites: TypeAlias = pd.DataFrame | str | Iterable[str] | None
Months: TypeAlias = When | Iterable[When] | None
_COLUMNS = ["well_id", "lon", "lat", "elevation_m", "aquifer"]


def asked_months(months: Months, record: np.ndarray) -> np.ndarray:
    """In order, counted from January 1970."""
    given = list(months) if isinstance(months, Iterable) and not isinstance(months, str) else [months]
    try:
        month = np.array([str(one) for one in given if len(str(one)) > 4], "datetime64").astype(
            "datetime64[M]"
        )
    except ValueError:
        month = np.empty(0)
    if len(month) < max(len(given), 1):
        raise InputError(f"{listed(given) or 'An empty list'}: write each month as YYYY-MM.")
    require_months(month.astype(str).tolist(), record)
    return np.unique(month_numbers(month))


def asked_sites(sites: Sites, known: pd.DataFrame) -> pd.DataFrame:
    """With the columns of the `known` sites, and `is_planned` for those that are given by position."""
    if sites is None:
        return known.assign(is_planned=False)
    if not isinstance(sites, pd.DataFrame):
        ids = pd.Index(
            sites if isinstance(sites, Iterable) and not isinstance(sites, str) else [sites]
        ).astype("str")
        if ((rows := match_ids(ids, pd.Index(known["well_id"]))) < 0).any() or ids.empty:
            raise InputError(
                f"There is no site {listed(ids[rows < 0])}. They are {listed(known['well_id'])}. "
                "For a new one, give a table with lon and lat."
            )
        return known.iloc[rows].assign(is_planned=False)
    table = site_columns(sites).reindex(columns=_COLUMNS)
    numbers = table[["lon", "lat", "elevation_m"]].apply(pd.to_numeric, errors="coerce")
    if table.empty or not (numbers[["lon", "lat"]].abs() <= [360, 90]).all(axis=None):
        raise InputError(
            "Each planned well needs a lon and a lat in degrees. Give them as columns of the table."
        )
    if (numbers["elevation_m"].isna() & table["elevation_m"].notna()).any():
        raise InputError(
            "A planned well's elevation_m is not a number. Give it in metres, or leave it empty."
        )
    return table.astype({"well_id": "str", "aquifer": "str"}).assign(**numbers, is_planned=True)


def aquifers_of(names: pd.Series, aquifers: list[Aquifer], points: np.ndarray | None = None) -> np.ndarray:
    """The position of each name among the `aquifers`, or -1. Unnamed points take the nearest well's."""
    known = pd.Index([aquifer.network.name.casefold() for aquifer in aquifers])
    if len(aquifers) == 1:
        return np.zeros(len(names), int)
    names = names.fillna("").str.casefold()
    numbers = known.get_indexer(names)
    if points is not None and (unnamed := (names == "").to_numpy()).any():
        distance_km = [nearest(points[unnamed], aquifer.network.points, 1)[0][:, 0] for aquifer in aquifers]
        numbers[unnamed] = np.argmin(distance_km, axis=0)
    return numbers
