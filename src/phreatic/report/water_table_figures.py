"""Figures of the water table: its maps, its storage and its scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from phreatic.report.maps import colour_bars, draw_field, map_panels
from phreatic.report.outlines import Outlines
from phreatic.report.style import ORANGE, PAGE_IN, coverage_axis, legend_below, notice, panels, set_titles
from phreatic.report.water_table_gis import by_aquifer, contour_levels
from phreatic.water_table.step1_networks import WellNetwork
from phreatic.water_table.step4_scores import OURS, WITHOUT_GROUND
from phreatic.water_table.step5_grid import HeadMaps, RiseMaps
from phreatic.water_table.step6_storage import WellStorage

MAX_ROWS, MAX_AREAS = 4, 9
USUAL_YIELD = 0.05  # only to draw the wells where no yield is given or found
MODELS = {
    OURS: "This map",
    WITHOUT_GROUND: "This map, ground unknown",
    "kriged_heads": "Kriged heads",
    "kriged_depths": "Kriged depths",
}


def water_table_maps(
    maps: HeadMaps, changes: RiseMaps, networks: list[WellNetwork], outlines: Outlines | None
) -> Figure:
    """The last month with its interval's width, and the first period's change. A row for each aquifer."""
    last, name = maps.isel(time=-1), "head" if "head" in maps else "depth"
    month, change = f"{maps.indexes['time'][-1]:%Y-%m}", changes.isel(period=0)
    fields = {f"{one.capitalize()}, {month}": last[one] for one in ("head", "depth") if one in maps}
    fields["Width of the interval"] = last[f"{name}_upper"] - last[f"{name}_lower"]
    if (first := change["first"].item()) != (end := change["last"].item()):
        fields[f"Rise since {first}" if end == month else f"Rise, {first} to {end}"] = change["change"]
    rows = [row for row in by_aquifer(xr.Dataset(fields)) if next(iter(row[1].values())).notnull().any()][
        :MAX_ROWS
    ]
    lon, lat = maps["lon"].values, maps["lat"].values
    figure, axes = map_panels(
        len(rows) * len(fields), len(fields), np.array([lon[0], lat[0], lon[-1], lat[-1]])
    )
    outlines = outlines or Outlines(np.empty((0, 2)), np.empty((0, 2)), {})
    images, titles, remaining = {}, [], iter(axes)
    for aquifer, own in rows:
        points = next(network.points for network in networks if network.name == aquifer)
        for column, (title, field) in enumerate(own.items()):
            ax, (label, scale) = next(remaining), _scale(str(title), fields)
            images[label] = draw_field(ax, field, outlines, **scale)
            if column == 0 and len(levels_m := contour_levels(field.values)) > 1:
                ax.contour(lon, lat, field, levels_m, colors="white", linewidths=0.3, linestyles="-")
            if str(title).startswith("Width"):
                ax.plot(*points.T, "k.", markersize=1.5, markeredgewidth=0)
            titles.append(f"{aquifer}\n{title}" if aquifer else str(title))
    set_titles(axes, titles)
    colour_bars(figure, images)
    return figure


def _scale(title: str, fields: Mapping[str, xr.DataArray]) -> tuple[str, dict[str, Any]]:
    low_m, high_m = np.nanpercentile(fields[title], [2, 98])
    kind = title.replace(",", " ").split()[0]
    if kind == "Rise":
        reach_m = max(-low_m, high_m, 0.01)
        return "Rise (m)", {"cmap": "RdBu", "vmin": -reach_m, "vmax": reach_m}
    colours = {"Head": "viridis", "Depth": "YlOrBr", "Width": "Purples"}[kind]
    return f"{kind} (m)", {
        "cmap": colours,
        "vmin": low_m if kind == "Head" else min(low_m, 0),
        "vmax": high_m,
    }


def well_storage(storage: WellStorage) -> Figure:
    if len(storage.level.time) < 2:
        return notice("The readings are of one month, so they show no change in storage.")
    areas = storage.areas["area"].unique()[:MAX_AREAS]
    figure, axes = panels(len(areas), 2, PAGE_IN, 1.9)
    set_titles(axes, [storage.plot(area, ax).get_title("left") for area, ax in zip(areas, axes, strict=True)])
    return figure


def wells_and_grace(beside_grace: pd.DataFrame, yields: pd.DataFrame) -> Figure:
    if yields.empty:
        return notice("The region is too small for GRACE, or shares under three years with it.")
    figure, axes = panels(min(len(yields), MAX_AREAS), 2, PAGE_IN, 1.9)
    titles = []
    for row, ax in zip(yields.itertuples(), axes, strict=False):
        both = beside_grace[beside_grace["area"] == row.area]
        both = both.set_index(pd.to_datetime(both["month"])).asfreq("MS")
        given = both["wells_mm"].notna().any()
        shown = row.specific_yield if row.lower > 0 else USUAL_YIELD
        wells_mm = both["wells_mm"] if given else 1000 * shown * both["level_m"]
        ax.plot(wells_mm, label="Wells" if given else f"Wells, at a yield of {shown:.2g}")
        ax.plot(both["grace_mm"], color=ORANGE, label="GRACE")
        ax.set_ylabel("Groundwater (mm)")
        ax.legend()
        verdict = f"a yield of {row.specific_yield:.2g} ({row.lower:.2g} to {row.upper:.2g}) fits best"
        titles.append(f"{row.area}: {verdict if row.lower > 0 else 'no yield reconciles them'}")
    set_titles(axes, titles)
    return figure


def water_table_skill(scores: pd.DataFrame) -> Figure:
    """Errors and coverage at hidden wells, by distance to the nearest well that was given."""
    groups = list(scores[scores["distance"] != "all"].groupby("aquifer", sort=False, dropna=False))[:MAX_ROWS]
    if not groups:
        return notice("The water table was not scored at hidden wells.")
    figure, axes = panels(3 * len(groups), 3, PAGE_IN, 2)
    titles = []
    for number, (aquifer, own) in enumerate(groups):
        row = axes[3 * number : 3 * number + 3]
        classes = own.groupby("distance").agg({"from_km": "min", "to_km": "max"})
        for ax, column in zip(row, ("median_error_m", "mean_error_m", "coverage"), strict=True):
            table = own.pivot(index="distance", columns="model", values=column) * (
                100 if column == "coverage" else 1
            )
            for colour, (model, label) in enumerate(MODELS.items()):
                if model in table:
                    ax.plot(table[model].to_numpy(), "o-", color=f"C{colour}", label=label)
            spans = [
                f"{low:.2g}–\n{high:.2g}" if high < 100 else f"{low:.0f}–\n{high:.0f}"
                for low, high in classes.to_numpy()
            ]
            ax.set_xticks(range(len(spans)), spans)
            ax.set(xlabel="Distance to the nearest well (km)", ylabel="Error (m)")
        row[0].set_ylim(0)
        row[1].set_ylim(0)
        coverage_axis(row[2])
        prefix = f"{aquifer}: " if isinstance(aquifer, str) and aquifer else ""
        titles += [prefix + title for title in ("Median error", "Mean error", "Coverage")]
    set_titles(axes, titles)
    legend_below(figure)
    return figure
