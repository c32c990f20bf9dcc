"""Storage through time, and how well its gaps are filled."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from phreatic.report import style
from phreatic.report.names import label

MAX_ZONES = 12


def storage_series(series: pd.DataFrame) -> Figure:
    areas = dict(list(series.set_index(pd.to_datetime(series["month"])).groupby("area", sort=False)))
    region = areas.pop("region")
    figure, axes = style.panels(2 + bool(areas), 1, style.PAGE_IN, 1.5, sharex=True)
    for ax, name, filled in zip(axes, ("tws", "gws"), ("tws_filled", "filled"), strict=False):
        mean_mm = region[f"{name}_mm"]
        ax.plot(mean_mm, color="black")
        style.shade(ax, region[filled] & mean_mm.notna(), "Filled month: an estimate")
        if (sigma_mm := region.get(f"{name}_uncertainty_mm")) is not None:
            style.band(ax, mean_mm - sigma_mm, mean_mm + sigma_mm, "One standard deviation")
    zones = list(areas)[:MAX_ZONES]
    for zone in zones:
        axes[2].plot(areas[zone]["gws_mm"], label=zone)
    for ax in axes:
        ax.set_ylabel("Anomaly (mm)")
        ax.margins(x=0.01)
    some = f", the first {MAX_ZONES} of {len(areas)}" if len(areas) > MAX_ZONES else ""
    style.set_titles(axes, [label("tws"), label("gws"), f"{label('gws')} by zone{some}"][: len(axes)])
    style.legend_below(figure, 5)
    return figure


def gap_filling(scores: pd.DataFrame) -> Figure:
    if scores.empty:
        return style.notice("The record is too short to hide months from the gap filler.")
    figure, (ax,) = style.panels(1, 1, style.COLUMN_IN, 1.9)
    lengths, methods = np.unique(scores["gap_months"]), scores.groupby("method", sort=False)
    width = 0.8 / len(methods)
    for index, (method, rows) in enumerate(methods):
        text = label(str(method)) + " (used)" * int(rows["selected"].any())
        place = np.searchsorted(lengths, rows["gap_months"]) - 0.4 + (index + 0.5) * width
        ax.bar_label(
            ax.bar(place, rows["rmse_mm"], width, label=text, color=style.PALETTE[index]), fmt="%.0f"
        )
    ax.set_xticks(range(lengths.size), lengths)
    ax.set(xlabel="Length of the hidden gap (months)", ylabel="RMSE of total water storage (mm)")
    style.legend_below(figure, 3)
    return figure
