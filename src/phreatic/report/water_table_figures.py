"""Figures of the water table: its maps, its storage and its scores."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from phreatic.report import style
from phreatic.report.lettering import number, shorten
from phreatic.report.maps import Maps
from phreatic.report.names import area_label
from phreatic.report.outlines import Outlines
from phreatic.report.plate import Plate
from phreatic.report.water_table_gis import by_aquifer, contour_levels
from phreatic.water_table.head_maps import HeadMaps, RiseMaps
from phreatic.water_table.step1_networks import WellNetwork
from phreatic.water_table.step4_scores import OURS, WITHOUT_GROUND
from phreatic.water_table.step6_storage import WellStorage

AQUIFERS_PER_SHEET = 4
USUAL_YIELD = 0.05  # only to draw the wells where no yield is given or found
MODELS = {
    OURS: "This map",
    WITHOUT_GROUND: "This map, ground unknown",
    "kriged_heads": "Kriged heads",
    "kriged_depths": "Kriged depths",
}


def water_table_maps(
    maps: HeadMaps, changes: RiseMaps, networks: list[WellNetwork], outlines: Outlines | None
) -> Iterator[Plate]:
    """The last month with its interval's width, and the first period's change. A row for each aquifer."""
    last, name = maps.isel(time=-1), "head" if "head" in maps else "depth"
    month, change = f"{maps.indexes['time'][-1]:%Y-%m}", changes.isel(period=0)
    fields = {f"{one.capitalize()}, {month}": last[one] for one in ("head", "depth") if one in maps}
    fields[f"Width of the {style.INTERVAL}"] = last[f"{name}_upper"] - last[f"{name}_lower"]
    if (first := change["first"].item()) != (end := change["last"].item()):
        fields[f"Change since {first}" if end == month else f"Change, {first} to {end}"] = change["change"]
    lon, lat = maps["lon"].values, maps["lat"].values
    bounds = outlines.bounds if outlines else np.array([lon[0], lat[0], lon[-1], lat[-1]])
    outlines = outlines or Outlines(np.empty((0, 2)), np.empty((0, 2)), {})
    aquifers = dict(by_aquifer(xr.Dataset(fields)))
    mapped = [name for name, own in aquifers.items() if next(iter(own.values())).notnull().any()]
    notes = ["Dots are wells. White lines are contours."]
    if blank := [shorten(name) for name in aquifers if name and name not in mapped]:
        notes.append(f"Not mapped in {month}: {'; '.join(blank)}.")
    if not mapped:
        yield style.notice("the water table", f"No well informs the map in {month}.")
    for some, note in style.in_sheets(mapped, AQUIFERS_PER_SHEET, "aquifers") if mapped else ():
        plate = Maps("the water table", len(some) * len(fields), len(fields), bounds)
        plate.notes += notes + note
        for column, title in enumerate(fields):
            values = np.stack([aquifers[aquifer][title].values for aquifer in some])
            text, scale = _scale(title, values)
            for ax, aquifer in zip(plate.maps[column :: len(fields)], some, strict=True):
                field = aquifers[aquifer][title]
                image = plate.draw_field(ax, field, outlines, "No well informs it", **scale)
                if column == 0 and len(levels_m := contour_levels(field.values)) > 1:
                    ax.contour(lon, lat, field, levels_m, colors="white", linewidths=0.3, linestyles="-")
                if title.startswith("Width"):
                    points = next(network.points for network in networks if network.name == aquifer)
                    ax.plot(*points.T, "k.", markersize=2, markeredgewidth=0)
                style.set_titles([ax], [f"{shorten(aquifer)}\n{title}".strip()])
            if np.isfinite(values).any():
                plate.colour_bar(image, text, values)
        yield plate


def _scale(title: str, values_m: np.ndarray) -> tuple[str, dict[str, Any]]:
    kind = title.replace(",", " ").split()[0]
    # Intervals widen so fast at the map's edge that they would leave one colour for all the rest.
    ends = [2, 80 if kind == "Width" else 98]
    low_m, high_m = np.nanpercentile(values_m, ends) if np.isfinite(values_m).any() else (0, 1)
    if kind == "Change":
        reach_m = max(-low_m, high_m, 0.01)
        return "Change (m); red is a fall", {"cmap": style.colours("RdBu"), "vmin": -reach_m, "vmax": reach_m}
    colours = style.colours({"Head": "viridis", "Depth": "YlOrBr", "Width": "Purples"}[kind])
    return f"{kind} (m)", {
        "cmap": colours,
        "vmin": low_m if kind == "Head" else min(low_m, 0),
        "vmax": high_m,
    }


def _region_and_zones(
    plate: Plate, areas: Mapping[str, tuple[str, pd.DataFrame]], draw: Any
) -> Iterator[Plate]:
    """`areas` holds what each title adds to the area's name, and its rows."""
    titled = [(f"{shorten(area_label(area))}: {fact}", rows) for area, (fact, rows) in areas.items()]
    (title, rows), *others = titled
    draw(ax := plate.panels(1, 1, 1.6)[0], rows)
    ax.set_title(f"{'(a) ' * bool(others)}{title}")
    return style.with_zones(plate, others, draw, share="x")


def well_storage(storage: WellStorage, zones: Iterable[str] = ()) -> Iterator[Plate]:
    plate, series = Plate("storage from wells"), storage.series
    if len(storage.level.time) < 2:
        return iter(
            [style.notice(plate.subject, "The readings are of one month, so they show no change in storage.")]
        )
    name, unit = ("storage", "km3") if series["storage_km3"].notna().any() else ("level", "m")
    aquifers = list(series["aquifer"].unique())

    def draw(ax: Axes, area: pd.DataFrame) -> None:
        for aquifer, rows in area.groupby("aquifer", sort=False):
            rows, (dashes, at) = (
                rows.set_index(pd.to_datetime(rows["month"])),
                divmod(aquifers.index(aquifer), 6),
            )
            colour, text = style.PALETTE[at], shorten(aquifer) or "Estimate"
            style.band(
                ax, rows[f"{name}_lower_{unit}"], rows[f"{name}_upper_{unit}"], colour=colour, alpha=0.25
            )
            style.line(ax, rows[f"{name}_{unit}"], ("-", "--", ":")[dashes % 3], color=colour, linewidth=0.8)
            cast(Plate, ax.figure).key[text] = ax.lines[-1]
        ax.set(ylabel=f"{name.capitalize()} anomaly ({unit.replace('3', '³')})", xmargin=0.01)

    plate.notes.append("Areas are those near enough to a well to be counted. Each panel has its own scale.")
    plate.notes += ["Without a specific yield there is no volume, so the mean level is shown."] * (
        name == "level"
    )
    areas = series.groupby("area", sort=False)
    if far := [shorten(zone) for zone in zones if zone not in areas.groups]:
        plate.notes.append(f"No cell is counted in: {'; '.join(far)}.")
    return _region_and_zones(
        plate, {str(x): (f"{number(rows['area_km2'].max())} km²", rows) for x, rows in areas}, draw
    )


def _draw_beside_grace(ax: Axes, both: pd.DataFrame) -> None:
    style.line(ax, both["wells_mm"], ".-", markersize=1.5, color=style.BLUE, label="Wells")
    style.line(ax, both["grace_mm"], ".-", markersize=1.5, color=style.ORANGE, label="GRACE")
    ax.set(ylabel="Groundwater (mm)", xmargin=0.01)


def wells_and_grace(beside_grace: pd.DataFrame, yields: pd.DataFrame) -> Iterator[Plate]:
    plate, areas = Plate("groundwater from wells and from GRACE"), {}
    if yields.empty:
        text = "The region is too small for GRACE, or shares under three years with it."
        return iter([style.notice(plate.subject, text)])
    for area, best, lower, upper in yields[["area", "specific_yield", "lower", "upper"]].to_numpy():
        both = style.by_month(beside_grace[beside_grace["area"] == area])
        fact = f"a specific yield of {number(best)} ({number(lower)} to {number(upper)}) fits best"
        fact = fact if lower > 0 else "no specific yield reconciles them"
        if both["wells_mm"].isna().all():
            both["wells_mm"] = 1000 * (shown := best if lower > 0 else USUAL_YIELD) * both["level_m"]
            fact += f"; drawn at {number(shown)}"
        areas[area] = (fact, both)
    plate.notes.append(
        "Only areas that are large enough for GRACE, and share three years with it, are shown."
    )
    return _region_and_zones(plate, areas, _draw_beside_grace)


def water_table_skill(scores: pd.DataFrame) -> Iterator[Plate]:
    """Errors and coverage at hidden wells, by distance to the nearest well that was given."""
    subject = "the water table at hidden wells"
    groups = list(scores[scores["distance"] != "all"].groupby("aquifer", sort=False, dropna=False))
    if not groups:
        yield style.notice(subject, "The water table was not scored at hidden wells.")
        return
    for plate, some in style.sheets_of(groups, AQUIFERS_PER_SHEET, "aquifers", Plate(subject)):
        for aquifer, own in some:
            _draw_errors(plate.panels(3, 3, 1.4), own, shorten(aquifer) if isinstance(aquifer, str) else "")
        yield plate


def _draw_errors(row: list[Axes], own: pd.DataFrame, aquifer: str) -> None:
    classes = own.groupby("distance").agg({"from_km": "min", "to_km": "max"})
    for ax, column in zip(row, ("median_error_m", "mean_error_m", "coverage"), strict=True):
        table = own.pivot(index="distance", columns="model", values=column) * (
            100 if column == "coverage" else 1
        )
        for colour, (model, label) in enumerate(MODELS.items()):
            if model in table:
                look = {"linewidth": 1.8, "markersize": 4.5} if model == OURS else {"linewidth": 0.8}
                style.line(
                    ax, table[model].reset_index(drop=True), "o-", color=f"C{colour}", label=label, **look
                )
        spans = [f"{number(low)}–\n{number(high)}" for low, high in classes.to_numpy()]
        ax.set_xticks(range(len(spans)), spans)
        ax.set(xlabel="Distance to the nearest well (km)", ylabel="Error (m)")
    row[0].set_ylim(0)
    row[1].set_ylim(0)
    style.coverage_axis(row[2])
    prefix = f"{aquifer}: " * bool(aquifer)
    style.set_titles(row, [prefix + title for title in ("Median error", "Mean error", "Coverage")])
