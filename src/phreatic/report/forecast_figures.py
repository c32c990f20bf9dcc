"""The well graph, and how good the forecasts were."""

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from phreatic.longitudes import contiguous
from phreatic.report import style
from phreatic.report.lettering import number, shorten
from phreatic.report.maps import Maps
from phreatic.report.names import label
from phreatic.report.plate import COLUMN_IN, PAGE_IN, Plate

MAX_NAMED_WELLS = 45
WELL_MARKERS = {
    "forecast": ("o", style.BLUE, "Forecast"),
    "unseen": ("^", style.ORANGE, "Held out of training"),
    "set_aside": ("x", style.RED, "Set aside"),
}
BASELINE_DASHES = {"persistence": "-", "climatology": ":", "autoregression": "--"}


def well_graph(wells: pd.DataFrame, graph: pd.DataFrame) -> Maps:
    places = wells.set_index("well_id")[["lon", "lat"]].assign(lon=contiguous(wells["lon"]))
    plate = Maps(
        "the wells and their neighbours", 1, 1, np.concatenate([places.min(), places.max()]), 1.5 * COLUMN_IN
    )
    (ax,) = plate.maps
    if not graph.empty:
        links = np.stack([places.loc[graph[end]] for end in ("well_id", "neighbour_id")], axis=1)
        # One line for each width, as thousands of lines are slow to write.
        widths = (0.2 + 2 * graph["weight"].to_numpy(float)).round(1)
        paths = np.concatenate([links, np.full((len(links), 1, 2), np.nan)], axis=1)
        for width in np.unique(widths):
            ax.plot(*paths[widths == width].reshape(-1, 2).T, "-", color="0.6", linewidth=width, zorder=1)
        plate.key["Link, thicker with more weight"] = Line2D([], [], color="0.6")
    size = np.clip(50 / len(places) ** 0.5, 1, 3)
    for status, group in places.groupby(wells["status"].to_numpy()):
        marker, colour, text = WELL_MARKERS[str(status)]
        ax.plot(
            group["lon"],
            group["lat"],
            marker,
            color=colour,
            markersize=size,
            label=f"{text} ({len(group):,})",
        )
    if len(places) <= MAX_NAMED_WELLS:
        names = plate.fitting_names(
            {shorten(name, 20): (lon, lat) for name, lon, lat in places.itertuples()}, True
        )
        plate.write_names(ax, names)
        plate.notes += ["Wells are named where there is room."] * (len(names) < len(places))
    return plate


def _line_style(model: str) -> dict:
    if model == "blend":
        return {"color": "black", "linestyle": "-", "linewidth": 1.8, "zorder": 3}
    return {"color": style.GREY, "linestyle": BASELINE_DASHES[model]} if model in BASELINE_DASHES else {}


def skill_by_horizon(scores: pd.DataFrame) -> Plate:
    tested = scores[(scores["test"] == "test") & scores["ablation_of"].isna()]
    subject = "forecasts in the test period"
    if tested["skill"].isna().all():
        return style.notice(subject, "The test period has no reading to score a forecast on.")
    plate = Plate(subject)
    axes = plate.panels(3, 3, 1.7, share="x")
    for model, rows in tested.groupby("model", sort=False):
        for ax, values in zip(axes, (rows["skill"], rows["rmse_m"], 100 * rows["coverage"]), strict=True):
            style.line(
                ax,
                values.set_axis(rows["horizon"]),
                marker=".",
                label=label(str(model)),
                **_line_style(str(model)),
            )
            ax.set_xlabel("Horizon (weeks)")
    style.set_titles(axes, ["Skill over persistence", "Error", "Coverage"])
    # Climatology's skill at one week can be -50, which would flatten every other line.
    lowest = tested.loc[tested["model"] != "climatology", "skill"].min()
    axes[0].set_ylim(np.clip(lowest - 0.1, -1, -0.2), min(tested["skill"].max() + 0.1, 1))
    if (worst := tested["skill"].min()) < axes[0].get_ylim()[0]:
        plate.notes.append(f"The skill axis is cut off: the lowest skill is {number(worst)}.")
    axes[0].set_ylabel("Median over wells (1 is perfect)")
    axes[1].set(ylim=(0, None), ylabel="RMSE (m)")
    style.coverage_axis(axes[2])
    axes[0].xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return plate


def predicted_against_observed(hindcast: pd.DataFrame, heads_m: pd.DataFrame) -> Plate:
    """Raw heads lie on the diagonal for any model, so the change since the origin is shown too."""
    scored = hindcast.dropna(subset=["head_m", "observed_m"])
    subject = "forecasts against readings"
    if scored.empty:
        return style.notice(subject, "The test period has no reading to compare a forecast with.")
    origins = pd.MultiIndex.from_arrays([pd.to_datetime(scored["origin"]), scored["well_id"]])
    heads = scored[["observed_m", "head_m"]]
    changes = heads.sub(heads_m.stack().reindex(origins).to_numpy(), axis=0)
    first, last = scored["horizon"].agg(["min", "max"])
    views = [("head", heads, first), *(("change", changes, weeks) for weeks in sorted({first, last}))]
    plate = Plate(subject, PAGE_IN * len(views) / 3)
    axes = plate.panels(len(views), 3, 1.8)
    for ax, (quantity, values, weeks) in zip(axes, views, strict=True):
        pairs = values[scored["horizon"] == weeks].dropna().to_numpy()
        ax.plot(*pairs.T, ".", markersize=2.5, markeredgewidth=0, alpha=0.4, rasterized=True)
        limits = np.min([ax.get_xlim(), ax.get_ylim()]), np.max([ax.get_xlim(), ax.get_ylim()])
        ax.plot(limits, limits, color="black", linewidth=0.5)
        ax.set(xlim=limits, ylim=limits, xlabel=f"Observed {quantity} (m)")
        ax.set_ylabel(f"Predicted {quantity} (m)")
        ax.text(0.04, 0.96, f"n = {len(pairs):,}", transform=ax.transAxes, va="top")
    style.set_titles(axes, [f"{quantity.capitalize()}, week {weeks}" for quantity, _, weeks in views])
    return plate
