"""Figures of the simulation, from the files under `results/simulate/`."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.dates import date2num
from matplotlib.figure import Figure

from phreatic.report.style import (
    BLUE,
    GREY,
    ORANGE,
    PAGE_IN,
    READINGS,
    RED,
    SKY,
    band,
    legend_below,
    notice,
    panels,
    set_titles,
)

EXAMPLES, MOST_NAMED = 6, 45
NONE_EXPLAINED = "The drivers explain no well, so there is nothing to draw."


def simulated_heads(heads: xr.Dataset, scores: pd.DataFrame) -> Figure:
    """Wells evenly spaced from the best score to the worst."""
    ranked = scores.sort_values("nse", ascending=False).index
    chosen = ranked[np.unique(np.linspace(0, len(ranked) - 1, EXAMPLES).round().astype(int))]
    figure, axes = panels(len(chosen), 1, PAGE_IN, 1.25)
    titles = []
    for ax, at in zip(axes, chosen, strict=True):
        well, score = _well(heads, at), scores.loc[at]
        band(ax, well["head_lower"], well["head_upper"], "90% interval")
        ax.plot(well["filled"], color=ORANGE, linewidth=0.6, label="Filled, given all readings")
        ax.plot(well["head"], color=BLUE, linewidth=0.6, label="From the drivers alone")
        _readings(ax, well)
        ax.set(xlim=well.index[[0, -1]], ylabel=_level(heads, at))
        tested = (
            f"; NSE {score['nse']:.2f} in the test from {score['test_from'][:4]}"
            if pd.notna(score["nse"])
            else ""
        )
        titles.append(f"{score['well_id']}: {score['status']}{tested}")
    set_titles(axes, titles)
    legend_below(figure)
    return figure


def simulation_skill(scores: pd.DataFrame, outlook_scores: pd.DataFrame, reliability: pd.DataFrame) -> Figure:
    if scores["nse"].isna().all():
        return notice("No record is long enough for a test.")
    figure, (wells, leads, chances) = panels(3, 3, PAGE_IN, 2.1)
    for column, colour, text in (("nse", BLUE, "Simulator"), ("climatology_nse", GREY, "Climatology")):
        nse = scores[column].dropna().clip(lower=-1).sort_values()
        wells.step(
            nse, 100 * np.arange(len(nse), 0, -1) / len(nse), "o-", markersize=1.5, color=colour, label=text
        )
    wells.set(
        xlim=(-1.05, 1),
        ylim=(0, 103),
        xlabel="NSE in the test years (cut at −1)",
        ylabel="Wells that reach it (%)",
    )
    for model, colour, text in (
        ("outlook", BLUE, "Simulator"),
        ("climatology", GREY, "Climatology"),
        ("persistence", ORANGE, "Damped persistence"),
    ):
        leads.plot(
            outlook_scores["months_ahead"], outlook_scores[f"{model}_crps_m"], "o-", color=colour, label=text
        )
    leads.set(
        xticks=outlook_scores["months_ahead"],
        ylim=(0, None),
        xlabel="Months ahead",
        ylabel="Mean CRPS (m); lower is better",
    )
    chances.plot([0, 100], [0, 100], color="0.8", zorder=0)
    common = reliability[reliability["outlooks"] >= 10]
    chances.scatter(
        100 * common["mean_chance"],
        100 * common["happened"],
        1.5 * np.sqrt(common["outlooks"].to_numpy(float)).clip(max=50),
        BLUE,
    )
    if common.empty:
        chances.text(50, 75, "Too few years were read\nto tell a usual range", ha="center", color=GREY)
    chances.set(xlabel="Chance given (%)", ylabel="How often it happened (%)")
    set_titles([wells, leads, chances], ["Heads from drivers", "Seasonal outlook", "Below the usual range"])
    legend_below(figure)
    return figure


def attribution(shares: pd.DataFrame, recharge: pd.DataFrame) -> Figure:
    if shares.empty:
        return notice(NONE_EXPLAINED)
    table = shares.pivot(index="well_id", columns="driver", values="share").fillna(0)
    drivers = [name for name in shares["driver"].unique() if name != "unexplained"]
    table = table[[*drivers, "unexplained"]].sort_values("unexplained", ascending=False)
    pumping = (
        shares.dropna(subset="mean_m").groupby("well_id")[["mean_m", "mean_upper_m", "mean_lower_m"]].sum()
    )
    yearly = recharge.groupby("well_id")[["recharge_mm", "lower_mm", "upper_mm"]].mean()
    ranges = [
        ("Drawdown by pumping", "Mean over the years read (m)", -pumping),
        ("Recharge, loosely fixed by heads", "Mean (mm a year)", yearly),
    ]
    ranges = [entry for entry in ranges if len(entry[2])]
    figure, axes = _well_panels(1 + len(ranges), table.index)
    right, left = np.zeros((2, len(table)))
    for driver, share in zip(table, 100 * table.to_numpy().T, strict=True):
        colour: dict[str, Any] = {"color": "0.85"} if driver == "unexplained" else {}
        axes[0].barh(
            range(len(table)),
            share,
            0.8 if len(table) <= MOST_NAMED else 1,
            np.where(share > 0, right, left),
            label=driver,
            **colour,
        )
        right, left = right + share.clip(0), left + share.clip(max=0)
    axes[0].set_xlabel("Share of the readings' variance (%)")
    for ax, (_, label, values) in zip(axes[1:], ranges, strict=True):
        _ranges(ax, values.reindex(table.index), label)
    set_titles(axes, ["What moves the head", *(entry[0] for entry in ranges)])
    legend_below(figure, 7)
    return figure


def drought(index: xr.Dataset) -> Figure:
    sgi = index["sgi"].to_pandas().set_axis(index["well_id"].values, axis=1)
    if sgi.isna().all(axis=None):
        return notice("A drought index needs five years of readings, or of weather that explains them.")
    sgi = sgi.loc[sgi.first_valid_index() : sgi.last_valid_index()]
    height_in = _height_in(sgi.columns)
    figure = Figure((PAGE_IN, height_in + 1.6), layout="constrained")
    wells, share = figure.subplots(2, sharex=True, height_ratios=[height_in, 1])
    edges = pd.date_range(sgi.index[0], periods=len(sgi) + 1, freq="MS")
    extent = (*date2num(edges[[0, -1]]), sgi.shape[1] - 0.5, -0.5)
    image = wells.imshow(
        sgi.T, "RdBu", vmin=-2, vmax=2, aspect="auto", interpolation="nearest", extent=extent
    )
    wells.set_facecolor("0.8")
    _name_wells(wells, sgi.columns)
    figure.colorbar(image, ax=wells, label="Index; below 0 is drier than usual", aspect=30)
    share.stairs((100 * (sgi <= -1).sum(axis=1) / sgi.count(axis=1)).fillna(0), edges, fill=True, color=RED)
    share.set(ylim=(0, 100), ylabel="Wells (%)")
    set_titles([wells, share], ["Standardised Groundwater Index (grey: not known)", "Wells at or below −1"])
    return figure


def seasonal_outlook(outlook: pd.DataFrame, heads: xr.Dataset) -> Figure:
    """The wells most likely to fall below their trigger or their usual range."""
    chances = outlook.groupby("well_id", sort=False)[["chance_below_usual", "chance_below_trigger"]].max()
    chosen = chances.max(axis=1).sort_values(ascending=False, kind="stable").index[:EXAMPLES]
    figure, axes = panels(len(chosen), 2, PAGE_IN, 1.7, sharex=True)
    issued = pd.Timestamp(outlook["issued"].iloc[0])
    for ax, name in zip(axes, chosen, strict=True):
        own, at = outlook[outlook["well_id"] == name], chances.index.get_loc(name)
        own = own.set_axis(pd.to_datetime(own["month"]) + pd.Timedelta(days=14))
        past = _well(heads, at).loc[issued - pd.Timedelta(days=540) : issued]
        ax.plot(past["filled"], color=GREY, linewidth=0.8, label="Filled record")
        _readings(ax, past)
        ax.vlines(own.index, own["q05_m"], own["q95_m"], SKY, linewidth=3, label="90% interval")
        ax.vlines(own.index, own["q25_m"], own["q75_m"], BLUE, linewidth=3, label="50% interval")
        for column, colour, text in (("usual_low_m", ORANGE, "Usual low"), ("trigger_m", RED, "Trigger")):
            if own[column].notna().any():
                ax.plot(own[column], "_-", color=colour, label=text)
        ax.set_ylabel(_level(heads, at))
    risks = chances["chance_below_usual"][chosen]
    set_titles(
        axes,
        [
            name + (f": chance of passing the usual low up to {risk:.0%}" if pd.notna(risk) else "")
            for name, risk in risks.items()
        ],
    )
    legend_below(figure, 6)
    return figure


def scenarios(summary: pd.DataFrame) -> Figure:
    if (summary := summary.dropna(subset="change_m")).empty:
        return notice(NONE_EXPLAINED)
    each = [rows.set_index("well_id") for _, rows in summary.groupby("scenario", sort=False)]
    wells = each[0].sort_values("change_m").index
    figure, axes = _well_panels(len(each), wells)
    for ax, rows in zip(axes, each, strict=True):
        label = f"Mean change, {rows['first'].iloc[0][:4]} to {rows['last'].iloc[0][:4]} (m)"
        _ranges(ax, rows.loc[wells, ["change_m", "lower_m", "upper_m"]], label)
    set_titles(axes, [str(rows["scenario"].iloc[0]) for rows in each])
    legend_below(figure)
    return figure


def _well(heads: xr.Dataset, at: int) -> pd.DataFrame:
    return heads.isel(well=at).reset_coords(drop=True).to_dataframe()


def _level(heads: xr.Dataset, at: int) -> str:
    return "Head (m)" if heads["measure"].values[at] == "head" else "Level from ground (m)"


def _readings(ax: Axes, well: pd.DataFrame) -> None:
    """The filled record's interval closes on the days that were read."""
    if len(read := well["filled"][well["filled_lower"] == well["filled_upper"]]):
        ax.plot(
            read,
            **READINGS,
            markersize=0.8 if len(read) > 400 else 2,
            label="Readings",
            rasterized=len(read) > 2000,
        )


def _height_in(wells: pd.Index) -> float:
    return 0.8 + 0.1 * min(len(wells), MOST_NAMED)


def _name_wells(ax: Axes, wells: pd.Index) -> None:
    named = wells if len(wells) <= MOST_NAMED else wells[:0]
    ax.set_yticks(range(len(named)), named, fontsize=6)
    ax.set_ylabel("" if len(named) else f"{len(wells):,} wells")


def _well_panels(count: int, wells: pd.Index) -> tuple[Figure, list[Axes]]:
    figure, axes = panels(count, 3, PAGE_IN, _height_in(wells), sharey=True)
    _name_wells(axes[0], wells)
    axes[0].set_ylim(-0.8, len(wells) - 0.2)
    return figure, axes


def _ranges(ax: Axes, values: pd.DataFrame, label: str) -> None:
    """The columns are the estimate and its lower and upper bound."""
    estimate, lower, upper = values.to_numpy(float).T
    ax.axvline(0, color="0.8", linewidth=0.6, zorder=0)
    ax.hlines(range(len(values)), lower, upper, SKY, label="90% interval")
    ax.plot(estimate, range(len(values)), "o", color=BLUE, markersize=2)
    ax.set_xlabel(label)
