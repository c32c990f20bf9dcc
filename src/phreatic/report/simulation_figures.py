"""Figures of the simulation, from the files under `results/simulate/`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.dates import date2num
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from phreatic.report.lettering import counted, number, shorten
from phreatic.report.maps import NO_VALUE
from phreatic.report.plate import Plate
from phreatic.report.style import (
    BLUE,
    GREY,
    ORANGE,
    PALETTE,
    READINGS,
    RED,
    SKY,
    band,
    colours,
    draw_cells,
    line,
    notice,
    set_titles,
)
from phreatic.simulate.products import DailyHeads, DroughtIndex

EXAMPLES, MOST_NAMED = 6, 45
ONLY_EXPLAINED = "Only the wells that their drivers explain are shown."
NONE_EXPLAINED = "The drivers explain no well, so there is nothing to draw."


def simulated_heads(heads: DailyHeads, scores: pd.DataFrame) -> Plate:
    """Wells evenly spaced from the best score to the worst."""
    ranked = scores.sort_values("nse", ascending=False).index
    chosen = ranked[np.unique(np.linspace(0, len(ranked) - 1, EXAMPLES).round().astype(int))]
    plate = Plate("heads simulated from their drivers")
    axes = plate.panels(len(chosen), 1, 0.9)
    if len(chosen) < len(ranked):
        plate.notes.append(
            f"{len(chosen)} of {len(ranked):,} wells, evenly spaced from the best test score to the worst."
        )
    plate.notes.append(
        "NSE is from a fit to earlier years alone: 1 is perfect, and 0 no better than the test's mean."
    )
    titles = []
    for ax, at in zip(axes, chosen, strict=True):
        well, score = _well(heads, at), scores.loc[at]
        band(ax, well["head_lower"], well["head_upper"])
        line(ax, well["filled"], color=ORANGE, linewidth=0.6, label="Filled, given all readings")
        line(ax, well["head"], color=BLUE, linewidth=0.6, label="From the drivers alone")
        _readings(ax, well)
        ax.set(xlim=well.index[[0, -1]], ylabel=_level(heads, at))
        tested = (
            f"; NSE {number(score['nse'], 2)} in the test from {score['test_from'][:4]}"
            if pd.notna(score["nse"])
            else ""
        )
        titles.append(f"{shorten(score['well_id'])}: {score['status']}{tested}")
    set_titles(axes, titles)
    return plate


def simulation_skill(scores: pd.DataFrame, outlook_scores: pd.DataFrame, reliability: pd.DataFrame) -> Plate:
    subject = "the simulator in years that it did not see"
    if scores["nse"].isna().all():
        return notice(subject, "No record is long enough for a test.")
    plate = Plate(subject)
    wells, leads, chances = plate.panels(3, 3, 1.7)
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
        ylim=(0, None),
        xlabel="Months ahead",
        ylabel="Mean CRPS (m); lower is better",
    )
    leads.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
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
    return plate


def attribution(shares: pd.DataFrame, recharge: pd.DataFrame) -> Plate:
    subject = "what moves the heads"
    if shares.empty:
        return notice(subject, NONE_EXPLAINED)
    table = shares.pivot(index="well_id", columns="driver", values="share").fillna(0)
    drivers = [name for name in shares["driver"].unique() if name != "unexplained" and table[name].any()]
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
    plate, axes = _well_panels(subject, 1 + len(ranges), table.index)
    right, left = np.zeros((2, len(table)))
    rows, half = np.arange(len(table))[:, None], 0.4 if len(table) <= MOST_NAMED else 0.5
    for at, (driver, share) in enumerate(zip(table, 100 * table.to_numpy().T, strict=True)):
        look: dict[str, Any] = {
            "facecolor": "0.85" if driver == "unexplained" else PALETTE[at % len(PALETTE)]
        }
        look["hatch"] = "////" * (at >= len(PALETTE) and driver != "unexplained")
        x = np.where(share > 0, right, left)[:, None] + share[:, None] * [0, 1, 1, 0]
        bars = np.stack([x, rows + half * np.array([-1, -1, 1, 1])], axis=-1)
        plate.key[shorten(driver)] = axes[0].add_collection(PolyCollection(list(bars), linewidth=0, **look))
        right, left = right + share.clip(0), left + share.clip(max=0)
    axes[0].autoscale(axis="x")
    plate.notes.append(ONLY_EXPLAINED)
    if left.min() < -1:
        plate.notes.append("A share is negative where that driver offsets the others.")
    axes[0].set_xlabel("Share of the readings' variance (%)")
    for ax, (_, label, values) in zip(axes[1:], ranges, strict=True):
        _ranges(ax, values.reindex(table.index), label)
    set_titles(axes, ["Each driver's share", *(entry[0] for entry in ranges)])
    return plate


def drought(index: DroughtIndex) -> Plate:
    sgi = index["sgi"].to_pandas().set_axis(index["well_id"].values, axis=1)
    subject = "groundwater drought"
    if sgi.isna().all(axis=None):
        return notice(
            subject, "A drought index needs five years of readings, or of weather that explains them."
        )
    sgi = sgi.loc[sgi.first_valid_index() : sgi.last_valid_index()]
    plate, (wells,) = _well_panels(subject, 1, sgi.columns)
    (share,) = plate.panels(1, 1, 0.7)
    edges = pd.date_range(sgi.index[0], periods=len(sgi) + 1, freq="MS")
    extent = (*date2num(edges[[0, -1]]), -0.5, sgi.shape[1] - 0.5)
    image = draw_cells(wells, sgi.to_numpy().T, extent, cmap=colours("RdBu"), vmin=-2, vmax=2)
    wells.patch.set(**NO_VALUE)
    wells.set_ylim(extent[3], extent[2])
    wells.xaxis_date()
    plate.key["Not known"] = Patch(**NO_VALUE)
    plate.colour_bar(image, "Index; below 0 is lower than usual for the season", sgi.to_numpy())
    share.stairs((100 * (sgi <= -1).sum(axis=1) / sgi.count(axis=1)), edges, fill=True, color=RED)
    share.set(xlim=edges[[0, -1]], ylim=(0, 100), ylabel="Wells (%)")
    set_titles([wells, share], ["Standardised Groundwater Index", "Wells in drought: at or below −1"])
    return plate


def seasonal_outlook(outlook: pd.DataFrame, heads: DailyHeads) -> Plate:
    """The wells most likely to fall below their trigger or their usual range."""
    chances = outlook.groupby("well_id", sort=False)[["chance_below_usual", "chance_below_trigger"]].max()
    chosen = chances.max(axis=1).sort_values(ascending=False, kind="stable").index[:EXAMPLES]
    issued = pd.Timestamp(outlook["issued"].iloc[0])
    plate = Plate(f"outlook from {issued:%Y-%m-%d}")
    axes = plate.panels(len(chosen), 2, 1.3, share="x")
    plate.notes.append(
        "A low month lies below the usual low, which is the tenth percentile for that calendar month."
    )
    if len(chosen) < len(chances):
        plate.notes.append(
            f"{len(chosen)} of {len(chances):,} wells: those most likely to fall below their usual low or "
            "their trigger."
        )
    for ax, name in zip(axes, chosen, strict=True):
        own, at = outlook[outlook["well_id"] == name], chances.index.get_loc(name)
        own = own.set_axis(pd.to_datetime(own["month"]) + pd.Timedelta(days=14))
        past = _well(heads, at).loc[issued - pd.Timedelta(days=540) : issued]
        line(ax, past["filled"], color=GREY, linewidth=0.8, label="Filled record")
        _readings(ax, past)
        ax.vlines(own.index, own["q05_m"], own["q95_m"], SKY, linewidth=3, label="90% interval")
        ax.vlines(own.index, own["q25_m"], own["q75_m"], BLUE, linewidth=3, label="50% interval")
        for column, colour, text in (("usual_low_m", ORANGE, "Usual low"), ("trigger_m", RED, "Trigger")):
            if own[column].notna().any():
                ax.plot(own[column], "_-", color=colour, label=text)
        ax.set_ylabel(_level(heads, at))
    risks = chances["chance_below_usual"][chosen]
    set_titles(axes, [shorten(name) + _risk(risk) for name, risk in risks.items()])
    return plate


def _risk(chance: float) -> str:
    words = "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"up to {chance:.0%}"
    return f": {words} chance of a low month" if pd.notna(chance) else ""


def scenarios(summary: pd.DataFrame) -> Plate:
    subject = "change of head in each scenario"
    if (summary := summary.dropna(subset="change_m")).empty:
        return notice(subject, NONE_EXPLAINED)
    each = [rows.set_index("well_id") for _, rows in summary.groupby("scenario", sort=False)]
    wells = each[0].sort_values("change_m").index
    plate, axes = _well_panels(subject, len(each), wells)
    plate.notes.append(ONLY_EXPLAINED)
    for ax, rows in zip(axes, each, strict=True):
        label = f"Mean change, {rows['first'].iloc[0][:4]} to {rows['last'].iloc[0][:4]} (m)"
        _ranges(ax, rows.reindex(wells)[["change_m", "lower_m", "upper_m"]], label)
    set_titles(axes, [shorten(rows["scenario"].iloc[0]) for rows in each])
    return plate


def _well(heads: DailyHeads, at: int) -> pd.DataFrame:
    return heads.isel(well=at).reset_coords(drop=True).to_dataframe()


def _level(heads: DailyHeads, at: int) -> str:
    return "Head (m)" if heads["measure"].values[at] == "head" else "Level from ground (m)"


def _readings(ax: Axes, well: pd.DataFrame) -> None:
    """The filled record's interval closes on the days that were read."""
    if len(read := well["filled"][well["filled_lower"] == well["filled_upper"]]):
        line(
            ax,
            read,
            **READINGS,
            markersize=0.8 if len(read) > 400 else 2,
            label="Readings",
            rasterized=len(read) > 2000,
        )


def _well_panels(subject: str, count: int, wells: pd.Index) -> tuple[Plate, list[Axes]]:
    """With a row for each well."""
    plate, named = Plate(subject), wells if len(wells) <= MOST_NAMED else wells[:0]
    axes = plate.panels(count, 3, 0.4 + 0.1 * min(len(wells), MOST_NAMED), share="y")
    for ax in axes[::3]:
        ax.set_yticks(range(len(named)), [shorten(well, 20) for well in named], fontsize=6)
        ax.set_ylabel("" if len(named) else counted(len(wells), "well"))
    axes[0].set_ylim(-0.8, len(wells) - 0.2)
    return plate, axes


def _ranges(ax: Axes, values: pd.DataFrame, label: str) -> None:
    """The columns are the estimate and its lower and upper bound."""
    estimate, lower, upper = values.to_numpy(float).T
    ax.axvline(0, color="0.8", linewidth=0.6, zorder=0)
    ax.hlines(range(len(values)), lower, upper, SKY, label="90% interval")
    ax.plot(estimate, range(len(values)), "o", color=BLUE, markersize=2)
    ax.set_xlabel(label)
