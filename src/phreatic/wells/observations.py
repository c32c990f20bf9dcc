"""Wells and their readings, as every job receives them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.files.stored import Stored
from phreatic.tables.cells import NO_VALUE, match_ids
from phreatic.tables.frames import dated
from phreatic.tables.headings import plain
from phreatic.tables.layout import listed
from phreatic.wells.decisions import decide, summarise

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SITE_COLUMNS = [
    "well_id",
    "lon",
    "lat",
    "elevation_m",
    "aquifer",
    "measure",
    "measure_confirmed",
    "file",
    "row",
]


@dataclass(eq=False, repr=False)
class Wells(Stored):
    """Levels are in metres, and up is positive: a head, or else minus a depth."""

    sites: pd.DataFrame
    """`well_id, lon, lat, elevation_m, aquifer, measure, measure_confirmed, file, row` of each well read."""
    readings: pd.DataFrame
    """`well_id, date, level_m`, sorted by well and date."""
    decisions: pd.DataFrame = field(default_factory=lambda: decide(pd.DataFrame(), ""))
    """Every row that did not become a reading, and why."""
    unread_sites: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=SITE_COLUMNS))
    """The sites that have coordinates but no reading, with the columns of `sites`."""
    site_values: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["well_id"]))
    """`well_id` and every further column of numbers in the table of sites, as written there."""

    @classmethod
    def of(cls, heads: "Wells | pd.Series | pd.DataFrame", sites: pd.DataFrame | None = None) -> "Wells":
        """A Wells as it is, or heads in metres by date: one well's Series, or a table with a column per well.

        `sites` may give `lon`, `lat`, `elevation_m`, `aquifer` and more by `well_id`, a column or the index.
        """
        if isinstance(heads, Wells):
            return heads
        readings = _readings_in(heads)
        table = pd.DataFrame({"well_id": readings["well_id"].cat.categories})
        if sites is not None:
            given = site_columns(sites).astype({"well_id": "str"})
            if given["well_id"].duplicated().any() or not given["well_id"].isin(table["well_id"]).any():
                raise InputError(f"sites needs one row for each well_id ({listed(table['well_id'], 3)}).")
            table = table.merge(given, how="outer")
        values = (
            table.set_index("well_id").drop(columns=SITE_COLUMNS, errors="ignore").select_dtypes("number")
        )
        table = table.reindex(columns=SITE_COLUMNS).assign(
            measure="head", measure_confirmed=True, file="the table", row=0
        )
        table = table.astype({"aquifer": "str"} | dict.fromkeys(["lon", "lat", "elevation_m"], float))
        if len(beyond := table[(table[["lon", "lat"]].abs() > [360, 90]).any(axis=1)]):
            raise InputError(
                f"The lon and lat of {listed(beyond['well_id'], 3)} are not in degrees. Check that they are "
                "not swapped. For projected coordinates, use phreatic.read_wells with crs."
            )
        read = table["well_id"].isin(readings["well_id"].cat.categories)
        unread = table[~read].dropna(subset=["lon", "lat"])
        sites, unread = (part.reset_index(drop=True) for part in (table[read], unread))
        return cls(sites, readings, decide(readings[:0], ""), unread, values.reset_index())

    def site_value(self, heading: str) -> pd.Series:
        """A further column of the table of sites, such as a specific yield, by well id."""
        values = self.site_values.set_index("well_id")
        if not (found := [name for name in values if plain(name) == plain(heading)]):
            raise InputError(
                f"The table of sites has no column of numbers named {heading}; its further ones are "
                f"{listed(values, 20) or 'none'}. Add it, or correct the name."
            )
        return values[found[0]]

    def to_series(self, well: str | None = None) -> pd.Series:
        """One well's levels by date; by default the first well's."""
        ids = pd.Index(self.sites["well_id"], dtype="str")
        if (at := 0 if well is None else match_ids(pd.Index([str(well)]), ids)[0]) < 0:
            raise InputError(f"There is no well {well}. The wells are {listed(ids)}.")
        own = self.readings[self.readings["well_id"] == ids[at]]
        return own.set_index("date")["level_m"].rename(ids[at])

    def plot(self, well: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw one well's readings; by default the first well's."""
        import matplotlib.pyplot as plt  # slow to load

        levels = self.to_series(well)
        is_head = self.sites.set_index("well_id")["measure"][levels.name] == "head"
        ax = ax or plt.subplots(figsize=(8, 3.5), layout="constrained")[1]
        ax.plot(levels, ".", markersize=2 if len(levels) > 500 else 5)
        ax.set_title(str(levels.name), parse_math=False)
        ax.set_ylabel("head (m)" if is_head else "level relative to the ground (m)")
        ax.ticklabel_format(axis="y", useOffset=False)
        return ax

    def __repr__(self) -> str:
        dates, count = self.readings["date"], len(self.sites)
        heading = (
            f"{count:,} well{'s' * (count != 1)} ({listed(self.sites['well_id'], 3)}) with {len(dates):,} "
            f"readings, {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}"
        )
        return "\n  ".join([heading, *summarise(self.decisions)])


def site_columns(sites: pd.DataFrame) -> pd.DataFrame:
    """A pandas table of sites under our headings, with `well_id` from its index if it is no column."""
    names = {plain(name): name for name in ("well_id", "lon", "lat", "elevation_m", "aquifer")}
    names |= {"longitude": "lon", "latitude": "lat", "elevation": "elevation_m"}
    table = sites.rename(columns=lambda name: names.get(plain(str(name)), name))
    if len(twice := table.columns[table.columns.duplicated()]):
        raise InputError(f"The table of sites has two columns of {twice[0]}. Keep one.")
    return table.assign(well_id=table.get("well_id", table.index)).reset_index(drop=True)


def _readings_in(heads: pd.Series | pd.DataFrame) -> pd.DataFrame:
    if isinstance(heads, pd.Series):
        heads = heads.to_frame("well" if heads.name is None else str(heads.name))
    if not isinstance(heads, pd.DataFrame):
        raise InputError(
            f"The wells are a {type(heads).__name__}. Give a pandas Series or DataFrame of heads, or read "
            "files with phreatic.read_wells."
        )
    time, table = dated(heads, "The table of heads")
    ids = table.pop("well_id").astype("str").to_numpy() if "well_id" in table else None
    if ids is not None and table.shape[1] != 1:
        raise InputError("A table with a well_id column needs just two more: date, and the head in metres.")
    try:
        level_m = table.to_numpy(float, na_value=np.nan).T.ravel()
    except (TypeError, ValueError):
        raise InputError("The table of heads has a column that does not hold numbers. Drop it.") from None
    ids = np.repeat(table.columns.astype("str"), len(time)) if ids is None else ids
    readings = pd.DataFrame({"well_id": ids, "date": np.tile(time, table.shape[1]), "level_m": level_m})
    readings = readings[np.isfinite(level_m) & ~np.isin(level_m, NO_VALUE)].dropna().drop_duplicates()
    if readings.empty:
        raise InputError("The table of heads has no date with a value.")
    if len(twice := readings[readings.duplicated(["well_id", "date"])]):
        well, date, _ = twice.iloc[0]
        raise InputError(f"Well {well} has two heads on {date}. Keep one, or give each well its own name.")
    return readings.astype({"well_id": "category"}).sort_values(["well_id", "date"], ignore_index=True)
