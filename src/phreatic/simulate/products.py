"""What a fitted simulator answers with, besides distributions of heads."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from phreatic.errors import InputError
from phreatic.evaluation.distribution import Distribution
from phreatic.files.fields import Fields
from phreatic.files.stored import Stored
from phreatic.tables.layout import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class DailyHeads(Fields):
    """On (time, well), each with the bounds of its 90% interval: `simulate/heads.nc`.

    The wells' coordinates are `well_id`, `lon`, `lat`, `measure` and `status`.
    """

    __slots__ = ()
    head: xr.DataArray  # type: ignore[assignment]
    """From the drivers alone. Write `heads["head"]`, since xarray has a method of this name."""
    head_lower: xr.DataArray
    head_upper: xr.DataArray
    filled: xr.DataArray
    """Given all the readings too."""
    filled_lower: xr.DataArray
    filled_upper: xr.DataArray


class Contributions(Fields):
    """`base` and the contributions add up to the head from drivers alone."""

    __slots__ = ()
    contribution: xr.DataArray
    """(time, well, driver): monthly means."""
    base: xr.DataArray


class DroughtIndex(Fields):
    """On (time, well), by month."""

    __slots__ = ()
    sgi: xr.DataArray
    filled: xr.DataArray
    read: xr.DataArray


@dataclass(frozen=True, repr=False, eq=False)
class Attribution(Stored):
    """For the wells that their drivers explain."""

    shares: pd.DataFrame
    """A row for each well and driver."""
    recharge: pd.DataFrame
    """A row for each well and year. Heads alone fix recharge only loosely: quote its range."""
    monthly: Contributions

    def plot(self, well: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw each driver's contribution at one well; by default the first that has any."""
        well = _chosen(well, pd.Index(self.shares["well_id"].unique()))
        table = self.monthly.contribution.isel(
            well=list(self.monthly["well_id"].values).index(well)
        ).to_pandas()
        ax = _axes(ax, well, "contribution to the head (m)")
        for name, part_m in table.loc[:, table.any()].items():
            ax.plot(part_m, label=name)
        ax.legend(handles=ax.lines, frameon=False, ncols=3)  # named, or it would drop a driver called _river
        return ax

    def __repr__(self) -> str:
        shares = self.shares.groupby("driver", sort=False)["share"].median()
        parts = ", ".join(f"{name} {share:.0%}" for name, share in shares.items()) or "none"
        wells = _count(self.shares["well_id"].nunique())
        return f"<Attribution at {wells}; median shares of the variance: {parts}>"


@dataclass(frozen=True, repr=False, eq=False)
class Droughts(Stored):
    """From the filled and extended record."""

    monthly: DroughtIndex
    events: pd.DataFrame
    """A row for each drought."""
    status: pd.DataFrame
    """A row for each well: its latest level against the usual for the season."""

    @property
    def sgi(self) -> pd.DataFrame:
        """The Standardised Groundwater Index by month, with a column for each well."""
        return self.monthly.sgi.to_pandas().set_axis(self.monthly["well_id"].values, axis=1)

    def plot(self, well: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw one well's index; by default the first well's."""
        index = self.sgi[well := _chosen(well, self.sgi.columns)]
        ax = _axes(ax, well, "Standardised Groundwater Index")
        ax.fill_between(index.index, index.clip(lower=0), color="#0072B2", linewidth=0)
        ax.fill_between(index.index, index.clip(upper=0), color="#D55E00", linewidth=0)
        return ax

    def __repr__(self) -> str:
        classes = ", ".join(f"{count} {name}" for name, count in self.status["class"].value_counts().items())
        return f"<{len(self.events):,} droughts at {_count(len(self.status))}; latest: {classes}>"


@dataclass(frozen=True, repr=False, eq=False)
class Outlook(Stored):
    """The coming calendar months."""

    heads: Distribution
    """Monthly means."""
    table: pd.DataFrame
    """A row for each well and month: quantiles, and the chances of falling below usual and trigger."""

    def plot(self, well: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw one well's outlook with the low end of its usual range; by default the first well's."""
        ax = self.heads.plot(well := _chosen(well, self.heads.places), ax)
        own = self.table[self.table["well_id"] == well]
        for column, text, style in (("usual_low_m", "usual low", "--"), ("trigger_m", "trigger", ":")):
            if own[column].notna().any():
                ax.plot(self.heads.time, own[column], style, color="#D55E00", label=text)
        ax.legend(frameon=False)
        return ax

    def __repr__(self) -> str:
        time, low = (
            self.heads.time,
            (self.table["chance_below_usual"] > 0.5).groupby(self.table["well_id"]).any(),
        )
        return (
            f"<Outlook for {_count(len(low))}, {time[0]:%Y-%m} to {time[-1]:%Y-%m}; "
            f"{low.sum():,} are likely to fall below their usual range>"
        )


@dataclass(frozen=True, repr=False, eq=False)
class OutlookHindcast(Stored):
    """Outlooks for the test years, each made without its future."""

    rows: pd.DataFrame
    """Every past outlook for a month that was read."""
    scores: pd.DataFrame
    """By months ahead, beside climatology and damped persistence."""
    reliability: pd.DataFrame
    """How often the chances given of falling below the usual range came true."""

    def __repr__(self) -> str:
        return (
            f"Hindcast of {len(self.rows):,} monthly outlooks\n{self.scores.round(3).to_string(index=False)}"
        )


@dataclass(frozen=True, repr=False, eq=False)
class ScenarioChange(Stored):
    """A scenario's heads less the baseline's."""

    change: Distribution
    """Monthly means. Empty for the wells that their drivers do not explain."""
    summary: pd.DataFrame
    """A row for each well: the mean change from `first` to `last`, with its bounds."""

    def plot(self, well: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the change at one well; by default the first that has one."""
        return self.change.plot(
            _chosen(well, pd.Index(self.summary.dropna(subset="change_m")["well_id"])), ax
        )

    def __repr__(self) -> str:
        change_m = self.summary["change_m"].dropna()
        median = f"; the median change is {change_m.median():+.2f} m" if len(change_m) else ""
        return f"<Scenario at {len(change_m):,} of {_count(len(self.summary))}{median}>"


def _count(wells: int) -> str:
    return f"{wells:,} well{'s' * (wells != 1)}"


def _chosen(well: Any, ids: pd.Index) -> str:
    if not len(ids) or (well is not None and str(well) not in ids):
        raise InputError(
            f"There is no such result for {well or 'any well'}; the wells that have one are "
            f"{listed(ids) or 'none'}. The model's `scores` tell each well's status."
        )
    return ids[0] if well is None else str(well)


def _axes(ax: "Axes | None", title: str, label: str) -> "Axes":
    import matplotlib.pyplot as plt  # slow to load

    ax = ax or plt.subplots(figsize=(8, 3.5), layout="constrained")[1]
    ax.set_title(title, parse_math=False)
    ax.set_ylabel(label)
    return ax
