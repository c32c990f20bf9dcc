"""Storage through time, and how well its gaps are filled."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from phreatic.evaluation.intervals import LEVEL
from phreatic.report import style
from phreatic.report.lettering import number
from phreatic.report.names import label
from phreatic.report.plate import COLUMN_IN, Plate


def _draw_storage(ax: Axes, rows: pd.DataFrame, name: str = "gws") -> None:
    rows = style.by_month(rows)
    mean_mm, filled = rows[f"{name}_mm"], rows["tws_filled" if name == "tws" else "filled"]
    style.line(ax, mean_mm, color="black", linewidth=0.8)
    style.shade(ax, filled & mean_mm.notna(), "Filled month: an estimate")
    if (sigma_mm := rows.get(f"{name}_uncertainty_mm")) is not None:
        reach_mm = NormalDist().inv_cdf((1 + LEVEL) / 2) * sigma_mm
        style.band(ax, mean_mm - reach_mm, mean_mm + reach_mm)
    ax.set(ylabel="Anomaly (mm)", xmargin=0.01)


def storage_series(series: pd.DataFrame) -> Iterator[Plate]:
    region, zones = style.split_areas(series)
    plate = Plate("water storage")
    if zones:
        plate.notes.append("The small panels show each zone's groundwater storage.")
    if not series.filter(like="uncertainty").notna().any(axis=None):
        plate.notes.append("The input files state no uncertainty, so no interval is drawn.")
    axes = plate.panels(2, 1, 1.1, share="x")
    for ax, name in zip(axes, ("tws", "gws"), strict=True):
        _draw_storage(ax, region, name)
    style.set_titles(axes, [label("tws"), label("gws")])
    return style.with_zones(plate, zones, _draw_storage)


def gap_filling(scores: pd.DataFrame) -> Plate:
    subject = "filling GRACE's gaps"
    if scores.empty:
        return style.notice(subject, "The record is too short to hide months from the gap filler.")
    plate = Plate(subject, COLUMN_IN)
    (ax,) = plate.panels(1, 1, 1.7)
    lengths, methods = np.unique(scores["gap_months"]), scores.groupby("method", sort=False)
    width = 0.8 / len(methods)
    for index, (method, rows) in enumerate(methods):
        text = label(str(method)) + " (used)" * int(rows["selected"].any())
        place = np.searchsorted(lengths, rows["gap_months"]) - 0.4 + (index + 0.5) * width
        ax.bar(place, rows["rmse_mm"].to_numpy(), width, label=text, color=style.PALETTE[index])
        for at, rmse_mm in zip(place, rows["rmse_mm"], strict=True):
            ax.text(at, rmse_mm, number(rmse_mm), ha="center", va="bottom")
    ax.set_xticks(range(lengths.size), lengths)
    ax.set(xlabel="Length of the hidden gap (months)", ylabel="RMSE of total water storage (mm)", ymargin=0.1)
    return plate
