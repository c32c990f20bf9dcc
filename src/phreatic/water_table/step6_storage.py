"""Step 6: storage from wells, which is the change in level times the specific yield."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from phreatic.errors import InputError
from phreatic.evaluation.distribution import BOUNDS, Distribution, When
from phreatic.files.stored import Stored
from phreatic.interpolation.idw import inverse_distance
from phreatic.interpolation.methods import merge_spots
from phreatic.sources.region import WHOLE
from phreatic.tables.layout import listed
from phreatic.wells.observations import Wells

if TYPE_CHECKING:
    from matplotlib.axes import Axes

KM_PER_M, MM_PER_M = 0.001, 1000
MIN_SHARED_YEARS = 3


@dataclass
class Yields(Stored):
    """The specific yield: a range for the whole study, or a value at each of some sites."""

    low: float
    high: float
    by_site: pd.Series | None

    @classmethod
    def of(cls, given: float | tuple[float, float] | str | None, wells: Wells) -> Self:
        if not isinstance(given, str):
            low, high = np.broadcast_to(np.nan if given is None else given, 2).tolist()
            return cls(low, high, None)
        by_site = wells.site_value(given).dropna()
        if len(wrong := by_site[(by_site <= 0) | (by_site > 1)]) or by_site.empty:
            found = f"{listed(wrong.index)} has {wrong.iloc[0]:g}" if len(wrong) else "it is empty"
            raise InputError(
                f"water_table.specific_yield: the sites' column {given} must hold fractions, such as 0.15 "
                f"for 15%, but {found}."
            )
        return cls(1, 1, by_site)

    def at(self, points: np.ndarray, sites: pd.DataFrame) -> np.ndarray:
        """What multiplies `low` and `high` at each point, from one aquifer's `sites`."""
        if self.by_site is None:
            return np.ones(len(points))
        sites = sites[sites["well_id"].isin(self.by_site.index)]
        if sites.empty:
            return np.full(len(points), np.nan)
        values = self.by_site[sites["well_id"]].to_numpy(float)[None]
        return inverse_distance(*merge_spots(values, sites[["lon", "lat"]].to_numpy()), points)[0]


@dataclass(repr=False, eq=False)
class WellStorage(Stored):
    """The mean level and the stored volume of the cells near wells, for each aquifer and area."""

    areas: pd.DataFrame
    """`aquifer, area, area_km2, share_counted, yield_low, yield_high`. The area is that of the cells that
    count, and the share is their part of the region or zone.
    """
    level: Distribution
    """The mean level, less its mean over all months. Its places are the rows of `areas`."""
    weighted: Distribution
    """The same, with each cell weighted by its specific yield too."""

    @property
    def series(self) -> pd.DataFrame:
        """A row for each aquifer, area and month, as in `results/water_table/storage.csv`."""
        rows = np.arange(len(self.areas)).repeat(len(self.level.time))
        level_m, weighted_m = (
            one.to_frame()[["median_m", "lower_m", "upper_m"]].to_numpy()
            for one in (self.level, self.weighted)
        )
        month = np.tile(self.level.time.strftime("%Y-%m"), len(self.areas))
        return self._table(rows, level_m, weighted_m, month=month)

    def change(self, first: When, last: When) -> pd.DataFrame:
        """The rise in level and in storage of each area. A year stands for its mean."""
        level_m, weighted_m = (one.change(first, last).to_numpy() for one in (self.level, self.weighted))
        return self._table(np.arange(len(self.areas)), level_m, weighted_m, first=str(first), last=str(last))

    def beside_grace(self, grace: pd.DataFrame) -> pd.DataFrame:
        """The months shared with GRACE's series (`Basin.series`), in the areas large enough for it.

        Both are in mm of water and from their own mean of those months. The aquifers' water is added up.
        """
        wells = self.series.assign(
            wells_mm=lambda rows: rows["storage_km3"] / rows["area_km2"] * MM_PER_M / KM_PER_M
        )
        wells = wells.groupby(["area", "month"], sort=False)[["level_m", "wells_mm"]].sum(min_count=1)
        seen = grace[grace["gws_km3"].notna() & ~grace["tws_filled"].astype(bool)]
        both = wells.join(seen.set_index(["area", "month"])["gws_mm"].rename("grace_mm"), how="inner")
        return (both - both.groupby("area").transform("mean")).reset_index()

    def reconciling_yields(self, grace: pd.DataFrame) -> pd.DataFrame:
        """The specific yield that best turns the wells' levels into GRACE's groundwater, in each such area.

        It is the slope of one on the other, without their seasonal cycles, since that of GRACE's groundwater
        carries the land model's errors. Its interval comes from leaving out each year in turn.
        """
        rows, share = [], self.areas.groupby("area")["share_counted"].max()
        for area, both in self.beside_grace(grace).groupby("area", sort=False):
            year, levels = both["month"].str[:4], both[["level_m", "grace_mm"]] * [MM_PER_M, 1]
            levels -= levels.groupby(both["month"].str[5:]).transform("mean")
            level_mm, grace_mm = levels["level_m"], levels["grace_mm"]
            if (years := year.nunique()) < MIN_SHARED_YEARS:
                continue
            slope = level_mm.cov(grace_mm) / level_mm.var()
            without = [
                level_mm[year != one].cov(grace_mm) / level_mm[year != one].var() for one in year.unique()
            ]
            reach = stdtrit(years - 1, BOUNDS[2]) * np.sqrt(years - 1) * np.std(without)
            rows.append(
                [area, slope, slope - reach, slope + reach, level_mm.corr(grace_mm), len(both), share[area]]
            )
        return pd.DataFrame(
            rows,
            columns=["area", "specific_yield", "lower", "upper", "correlation", "months", "share_counted"],
        )

    def plot(self, area: str = WHOLE, ax: "Axes | None" = None) -> "Axes":
        """Draw the storage of the region or a zone or, without a specific yield, its mean level."""
        import matplotlib.pyplot as plt  # slow to load

        series = self.series.query("area == @area")
        if series.empty:
            raise InputError(f"There is no area {area}. They are {listed(self.areas['area'].unique())}.")
        name, unit = ("storage", "km3") if series["storage_km3"].notna().any() else ("level", "m")
        ax = ax or plt.subplots(figsize=(8, 3.5), layout="constrained")[1]
        for aquifer, rows in series.groupby("aquifer", sort=False):
            time = pd.to_datetime(rows["month"])
            (line,) = ax.plot(time, rows[f"{name}_{unit}"], label=aquifer or "from wells")
            bounds = (rows[f"{name}_{end}_{unit}"] for end in ("lower", "upper"))
            ax.fill_between(time, *bounds, color=line.get_color(), alpha=0.25, linewidth=0)
        ax.set_title(f"{area}: {series['area_km2'].max():,.0f} km²", parse_math=False)
        ax.set_ylabel(f"{name.capitalize()} anomaly ({unit.replace('3', '³')})")
        if series["aquifer"].nunique() > 1:
            ax.legend(handles=ax.lines, frameon=False)  # named, or it would drop an aquifer called _deep
        return ax

    def __repr__(self) -> str:
        first, last = self.level.time[[0, -1]].strftime("%Y-%m")
        row = self.change(first, last).iloc[0]
        text = "the level of {area} ({area_km2:,.0f} km²) changed by {level_m:+.2f} m"
        if np.isfinite(row["storage_km3"]):
            text += ", and storage by {storage_km3:+.3g} km³ "
            text += "({storage_lower_km3:+.3g} to {storage_upper_km3:+.3g})"
        text += " in {aquifer}" * bool(row["aquifer"])
        return f"<WellStorage: from {first} to {last}, {text.format(**row)}>"

    def _table(
        self, rows: np.ndarray, level_m: np.ndarray, weighted_m: np.ndarray, **when: object
    ) -> pd.DataFrame:
        """From (row, 3): estimates and their bounds. A volume's bounds hold for every yield in the range."""
        areas = self.areas.iloc[rows].reset_index(drop=True)
        low_km3, high_km3 = (
            weighted_m * (areas["area_km2"] * areas[end]).to_numpy()[:, None] * KM_PER_M
            for end in ("yield_low", "yield_high")
        )
        table = areas[["aquifer", "area"]].assign(**when)
        table[["level_m", "level_lower_m", "level_upper_m"]] = level_m
        table["storage_km3"] = (low_km3 + high_km3)[:, 0] / 2
        table["storage_lower_km3"] = np.minimum(low_km3, high_km3)[:, 1]
        table["storage_upper_km3"] = np.maximum(low_km3, high_km3)[:, 2]
        return table.join(areas.drop(columns=["aquifer", "area"]))
