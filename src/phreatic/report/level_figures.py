"""The reconstruction: where the wells are, the region's level, and how well it validated."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from phreatic.report import maps, style
from phreatic.report.names import TESTS, area_label, label
from phreatic.report.outlines import Outlines

MAX_AREAS = 7


def _marker_area(wells: int) -> float:
    return float(np.clip(4000 / wells, 1, 14))


def study_area(levels: xr.Dataset, sites: pd.DataFrame, outlines: Outlines) -> Figure:
    figure, (ax,) = maps.map_panels(1, 1, outlines.bounds, 1.5 * style.COLUMN_IN)
    image = maps.draw_field(ax, levels["well_distance_km"], outlines, cmap="YlGnBu", vmin=0)
    size = _marker_area(len(sites))
    ax.scatter(
        outlines.near(sites["lon"]),
        sites["lat"],
        size,
        "black",
        linewidths=0,
        label=f"Wells ({len(sites):,})",
        zorder=3,
    )
    for zone, centre in outlines.zone_centres.items():
        halo = [withStroke(linewidth=2, foreground="white")]
        ax.text(*centre, zone, ha="center", va="center", path_effects=halo, zorder=4, clip_on=True)
    maps.colour_bars(figure, {"Distance to the nearest well (km)": image}, "neither")
    style.legend_below(figure)
    return figure


def level_series(series: pd.DataFrame, training: tuple[str, str]) -> Figure:
    areas = list(series.set_index(pd.to_datetime(series["month"])).groupby("area", sort=False))[:MAX_AREAS]
    figure, axes = style.panels(
        len(areas), 1, style.PAGE_IN, 1.2 if len(areas) > 1 else 2, sharex=True, sharey=True
    )
    for ax, (_, rows) in zip(axes, areas, strict=True):
        rows = rows.asfreq("MS")
        ax.plot(rows["anomaly_m"], color=style.BLUE, label="Estimate, whole area")
        ax.plot(rows["estimate_at_wells_m"], "+", color=style.ORANGE, label="Estimate at the wells read")
        ax.plot(rows["wells_m"], label="Mean of the wells read", **style.READINGS)
        style.shade(ax, rows["month"].between(*training), "Training period")
        ax.set_ylabel("Level anomaly (m)")
        ax.margins(x=0.01)
    style.set_titles(axes, [area_label(str(area)) for area, _ in areas])
    style.legend_below(figure)
    return figure


def skill_map(levels: xr.Dataset, wells: pd.DataFrame, outlines: Outlines) -> Figure:
    figure, (ax,) = maps.map_panels(1, 1, outlines.bounds, 1.5 * style.COLUMN_IN)
    image = maps.draw_field(ax, levels["skill"], outlines, **maps.SKILL_SCALE)
    scored = wells.dropna(subset="skill")
    size = 2 * _marker_area(len(wells))
    ring = {**maps.SKILL_SCALE, "edgecolors": "0.55", "linewidths": min(size / 28, 0.5), "zorder": 3}
    ax.scatter(outlines.near(scored["lon"]), scored["lat"], size, scored["skill"], **ring)
    maps.colour_bars(figure, {"Skill over climatology at hidden readings (dots: wells)": image}, "min")
    return figure


def model_skill(scores: pd.DataFrame) -> Figure:
    scores = scores[(scores["area"] == "region") & scores["test"].isin(TESTS)].dropna(subset="skill")
    scores = scores.assign(interpolation=scores["interpolation"].map(label))
    tests = dict(list(scores.groupby("test", sort=False)))
    models = pd.Index(scores["model"].unique()[::-1])
    colours = dict(
        zip(scores["interpolation"].unique(), (style.SKY, style.ORANGE, style.GREEN), strict=False)
    )
    figure, axes = style.panels(
        len(tests), 3, style.PAGE_IN, 0.5 + 0.25 * len(models), sharex=True, sharey=True
    )
    for ax, rows in zip(axes, tests.values(), strict=True):
        rows = rows.assign(
            place=models.get_indexer(rows["model"]) + 0.2 - 0.4 * rows.groupby("model").cumcount()
        )
        for method, bars in rows.groupby("interpolation", sort=False):
            ax.barh(bars["place"], bars["skill"].clip(-1), 0.4, color=colours[method], label=method)
        for place, skill, selected in rows[["place", "skill", "selected"]].to_numpy():
            text = f" {skill:z.2f}{' selected' * selected}".replace("-", "−")
            ax.text(
                max(skill, 0),
                place,
                text,
                va="center",
                size=6,
                weight="bold" if selected else None,
                in_layout=False,
            )
        ax.axvline(0, color="black", linewidth=0.6)
        ax.set_xlabel("Skill over climatology")
    left, right = np.clip([scores["skill"].min(), scores["skill"].max()], [-1, 0.1], [0, 1])
    axes[0].set_xlim(left - 0.02, right + 0.6 * (right - left))
    axes[0].set_xticks(
        [tick for tick in axes[0].get_xticks() if left <= tick <= min(axes[0].get_xlim()[1], 1)]
    )
    axes[0].set_yticks(range(len(models)), [label(model).replace(" + ", "\n+ ") for model in models])
    style.set_titles(axes, [TESTS[str(test)] for test in tests])
    style.legend_below(figure)
    return figure


def skill_by_year(scores: pd.DataFrame) -> Figure:
    figure, axes = style.panels(2, 2, style.PAGE_IN, 2.1, sharex=True)
    for test, rows in scores[scores["test"].isin(TESTS)].groupby("test", sort=False):
        for ax, values in zip(axes, (rows["skill"], 100 * rows["coverage"]), strict=True):
            ax.plot(rows["years_before_training"], values, marker="o", label=TESTS[str(test)])
            ax.set_xlabel("Years before the training data")
    axes[0].axhline(0, color="0.8", linewidth=2, zorder=0)
    axes[0].set_ylabel("Median over wells (1 is perfect)")
    style.coverage_axis(axes[1])
    axes[0].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    style.set_titles(axes, ["Skill over climatology", "Coverage"])
    style.legend_below(figure)
    return figure
