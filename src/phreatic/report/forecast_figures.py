"""The well graph, and how good the forecasts were."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from phreatic.longitudes import contiguous
from phreatic.report import style
from phreatic.report.fonts import cover_scripts
from phreatic.report.maps import map_panels
from phreatic.report.names import label

MAX_NAMED_WELLS = 45
WELL_MARKERS = {
    "forecast": ("o", style.BLUE, "Forecast"),
    "unseen": ("^", style.ORANGE, "Held out of training"),
    "set_aside": ("x", style.RED, "Set aside"),
}
BASELINE_DASHES = {"persistence": "-", "climatology": ":", "autoregression": "--"}


def _name_wells(ax: Axes, places: pd.DataFrame) -> None:
    """Names point toward the middle of the map, and one that would cover another is left out."""
    ax.apply_aspect()
    taken: list[Bbox] = []
    for name, lon, lat in places.itertuples():
        side, align = (1, "left") if lon < np.mean(ax.get_xlim()) else (-1, "right")
        text = ax.annotate(name, (lon, lat), (2 * side, 2), textcoords="offset points", size=6, ha=align)
        cover_scripts(text)
        if (box := text.get_window_extent()).count_overlaps(taken):
            text.remove()
        else:
            taken.append(box)


def well_graph(wells: pd.DataFrame, graph: pd.DataFrame) -> Figure:
    places = wells.set_index("well_id")[["lon", "lat"]].assign(lon=contiguous(wells["lon"]))
    figure, (ax,) = map_panels(1, 1, np.concatenate([places.min(), places.max()]), 1.5 * style.COLUMN_IN)
    if not graph.empty:
        links = np.stack([places.loc[graph[end]] for end in ("well_id", "neighbour_id")], axis=1)
        widths = 0.2 + 2 * graph["weight"].to_numpy(float)
        ax.add_collection(
            LineCollection(list(links), colors="0.6", linewidths=widths, label="Link, by weight")
        )
    for status, group in places.groupby(wells["status"].to_numpy()):
        marker, colour, text = WELL_MARKERS[str(status)]
        ax.plot(group["lon"], group["lat"], marker, color=colour, label=f"{text} ({len(group)})")
    if len(places) <= MAX_NAMED_WELLS:
        _name_wells(ax, places)
    style.legend_below(figure)
    return figure


def _line_style(model: str) -> dict:
    if model == "blend":
        return {"color": "black", "linestyle": "-", "linewidth": 1.8, "zorder": 3}
    return {"color": style.GREY, "linestyle": BASELINE_DASHES[model]} if model in BASELINE_DASHES else {}


def skill_by_horizon(scores: pd.DataFrame) -> Figure:
    tested = scores[(scores["test"] == "test") & scores["ablation_of"].isna()]
    if tested["skill"].isna().all():
        return style.notice("The test period has no reading to score a forecast on.")
    figure, axes = style.panels(3, 3, style.PAGE_IN, 2.1, sharex=True)
    for model, rows in tested.groupby("model", sort=False):
        for ax, values in zip(axes, (rows["skill"], rows["rmse_m"], 100 * rows["coverage"]), strict=True):
            ax.plot(rows["horizon"], values, marker=".", label=label(str(model)), **_line_style(str(model)))
            ax.set_xlabel("Horizon (weeks)")
    style.set_titles(axes, ["Skill over persistence", "Error", "Coverage"])
    # Climatology's skill at one week can be -50, which would flatten every other line.
    lowest = tested.loc[tested["model"] != "climatology", "skill"].min()
    axes[0].set_ylim(np.clip(lowest - 0.1, -1, -0.2), min(tested["skill"].max() + 0.1, 1))
    axes[0].set_ylabel("Median over wells (1 is perfect)")
    axes[1].set(ylim=(0, None), ylabel="RMSE (m)")
    style.coverage_axis(axes[2])
    axes[0].xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    style.legend_below(figure, 5)
    return figure


def predicted_against_observed(hindcast: pd.DataFrame, heads_m: pd.DataFrame) -> Figure:
    """Raw heads lie on the diagonal for any model, so the change since the origin is shown too."""
    scored = hindcast.dropna(subset=["head_m", "observed_m"])
    if scored.empty:
        return style.notice("The test period has no reading to compare a forecast with.")
    origins = pd.MultiIndex.from_arrays([pd.to_datetime(scored["origin"]), scored["well_id"]])
    heads = scored[["observed_m", "head_m"]]
    changes = heads.sub(heads_m.stack().reindex(origins).to_numpy(), axis=0)
    first, last = scored["horizon"].agg(["min", "max"])
    views = [("head", heads, first), *(("change", changes, weeks) for weeks in sorted({first, last}))]
    figure, axes = style.panels(len(views), 3, style.PAGE_IN * len(views) / 3, 1.75)
    for ax, (quantity, values, weeks) in zip(axes, views, strict=True):
        pairs = values[scored["horizon"] == weeks].dropna().to_numpy()
        ax.plot(*pairs.T, ".", markersize=2.5, markeredgewidth=0, alpha=0.4, rasterized=True)
        limits = np.min([ax.get_xlim(), ax.get_ylim()]), np.max([ax.get_xlim(), ax.get_ylim()])
        ax.plot(limits, limits, color="black", linewidth=0.5)
        ax.set(xlim=limits, ylim=limits, xlabel=f"Observed {quantity} (m)")
        ax.set_ylabel(f"Predicted {quantity} (m)")
        ax.locator_params(nbins=4)
        ax.text(0.04, 0.96, f"n = {len(pairs):,}", transform=ax.transAxes, va="top")
    style.set_titles(axes, [f"{quantity.capitalize()}, week {weeks}" for quantity, _, weeks in views])
    return figure
