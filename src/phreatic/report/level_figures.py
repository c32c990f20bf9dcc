"""The reconstruction: where the wells are, the region's level, and how well it validated."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from phreatic.reconstruct.level_maps import LevelMaps
from phreatic.report import maps, style
from phreatic.report.lettering import counted, number, shorten
from phreatic.report.names import TESTS, area_label, label
from phreatic.report.outlines import Outlines
from phreatic.report.plate import COLUMN_IN, PAGE_IN, Plate

NO_SKILL = "No model beat climatology, so no trend or change should be read from these levels"
LONGEST_ON_MAP, MOST_ZONES_NAMED = 22, 60


def _marker_area(wells: int) -> float:
    return float(np.clip(4000 / wells, 1, 14))


def _name_zones(plate: maps.Maps, centres: dict[str, tuple[float, float]]) -> None:
    """By name where all names fit. Otherwise by number, with a key below the map."""
    if len(centres) > MOST_ZONES_NAMED:
        plate.notes.append(
            f"The {len(centres):,} zones are too many to name here; region.geojson names them."
        )
        return
    boxes = plate.fitting_names(centres)
    if len(boxes) < len(centres) or any(len(zone) > LONGEST_ON_MAP for zone in centres):
        numbered = {str(at): zone for at, zone in enumerate(centres, 1)}
        boxes = plate.fitting_names({at: centres[zone] for at, zone in numbered.items()})
        key = (
            f"({at}) {shorten(zone)}{' [no room on the map]' * (at not in boxes)}"
            for at, zone in numbered.items()
        )
        plate.notes.append(f"Zones: {'; '.join(key)}.")
    plate.write_names(plate.maps[0], boxes)


def study_area(levels: LevelMaps, sites: pd.DataFrame, outlines: Outlines) -> maps.Maps:
    plate = maps.Maps("the region and its wells", 1, 1, outlines.bounds, 1.5 * COLUMN_IN)
    (ax,) = plate.maps
    # The darkest blues are left out, as they would hide the outlines.
    scale = {
        "cmap": style.colours("YlGnBu"),
        "vmin": 0,
        "vmax": 1.15 * float(levels["well_distance_km"].max()),
    }
    image = plate.draw_field(ax, levels["well_distance_km"], outlines, "No estimate", **scale)
    size, text = _marker_area(len(sites)) ** 0.5, counted(len(sites), "well")
    ax.plot(outlines.near(sites["lon"]), sites["lat"], "ko", markersize=size, markeredgewidth=0, label=text)
    _name_zones(plate, outlines.zone_centres)
    plate.colour_bar(image, "Distance to the nearest well (km)")
    return plate


def draw_estimate(ax: Axes, level_m: pd.Series, tested: pd.Series, text: str) -> None:
    """Dashed through the months that nothing tests. A tested month between two others is a ring."""
    known = tested.reindex(level_m.index, fill_value=False).to_numpy(bool)
    beside = np.pad(known, 1)
    alone = known & ~beside[:-2] & ~beside[2:]
    look = {"color": style.BLUE, "linewidth": 0.8}
    ring = {
        "marker": "o",
        "markevery": alone,
        "markersize": 2,
        "markerfacecolor": "white",
        "markeredgewidth": 0.5,
    }
    style.line(ax, level_m.where(known), "-", label=text, **look, **(ring if alone.any() else {}))
    if (~known & level_m.notna()).any():
        untested = ~known | ~beside[:-2] | ~beside[2:]
        look |= {"linewidth": 0.5, "dashes": (3, 2), "label": "The same, in months that no reading tests"}
        style.line(ax, level_m.where(untested), **look)


def _draw_area(ax: Axes, rows: pd.DataFrame, tested: pd.Series, training: list[str]) -> None:
    rows = style.by_month(rows)
    style.band(ax, rows["lower_m"], rows["upper_m"])
    draw_estimate(ax, rows["anomaly_m"], tested, "Estimate, whole area")
    look = {"color": style.ORANGE, "markeredgewidth": 0.6, "label": "Estimate at the wells read"}
    style.line(ax, rows["estimate_at_wells_m"].dropna(), "+", **look)
    style.line(ax, rows["wells_m"].dropna(), label="Mean of the wells read", markersize=2, **style.READINGS)
    style.shade(ax, rows["month"].between(*training), "Training period")
    ax.set(ylabel="Level anomaly (m)", xmargin=0.01)


def with_verdict(plate: Plate, levels: LevelMaps) -> Plate:
    """The warning goes on the figure, from which it cannot be parted as a caption can."""
    plate.warnings += [NO_SKILL] * (not levels.attrs["beats_climatology"])
    return plate


def level_series(series: pd.DataFrame, levels: LevelMaps) -> Iterator[Plate]:
    region, zones = style.split_areas(series)
    tested = ((levels["validated"] == 1) & (levels["season_read"] == 1)).to_series()
    draw = partial(_draw_area, tested=tested, training=levels.attrs["training"].split("/"))
    plate = with_verdict(Plate("groundwater level"), levels)
    first, last = levels.attrs["reference"].split("/")
    plate.notes.append(f"Zero is the mean of {first} to {last}. The wells need not cover an area evenly.")
    draw(ax := plate.panels(1, 1, 1.6)[0], region)
    ax.set_title(f"{'(a) ' * bool(zones)}{area_label('region')}")
    return style.with_zones(plate, zones, draw)


def skill_map(levels: LevelMaps, wells: pd.DataFrame, outlines: Outlines) -> Plate:
    plate = maps.Maps("skill of the reconstruction", 1, 1, outlines.bounds, 1.5 * COLUMN_IN)
    (ax,) = plate.maps
    image = plate.draw_field(ax, levels["skill"], outlines, **maps.SKILL_SCALE)
    lon, lat, skill = outlines.near(wells["lon"]), wells["lat"].to_numpy(), wells["skill"].to_numpy(float)
    size, scored = (2 * _marker_area(len(wells))) ** 0.5, np.isfinite(skill)
    ring = {"markersize": size, "markeredgecolor": "0.15", "markeredgewidth": min(size / 12, 0.5)}
    # Markers of one colour are written to a PDF many times faster than a scatter.
    fills, fill = np.unique(image.to_rgba(skill[scored]).reshape(-1, 4), axis=0, return_inverse=True)
    for at, colour in enumerate(fills):
        ax.plot(lon[scored][fill == at], lat[scored][fill == at], "o", color=colour, **ring)
    (plate.key[f"{counted(scored.sum(), 'well')}, each with its own skill"],) = ax.plot([], "wo", **ring)
    if not scored.all():
        text = f"{counted((~scored).sum(), 'well')} not scored"
        ax.plot(lon[~scored], lat[~scored], "kx", markersize=0.7 * size, markeredgewidth=0.5, label=text)
    plate.colour_bar(image, "Skill over climatology at hidden readings; orange is worse", skill)
    return plate


def model_skill(scores: pd.DataFrame) -> Plate:
    subject = "each model at hidden readings"
    scores = scores[(scores["area"] == "region") & scores["test"].isin(TESTS)].dropna(subset="skill")
    if scores.empty:
        return style.notice(subject, "No reading could be hidden to score a model on.")
    scores = scores.assign(interpolation=scores["interpolation"].map(label))
    tests = dict(list(scores.groupby("test", sort=False)))
    models = pd.Index(scores["model"].unique()[::-1])
    colours = dict(
        zip(scores["interpolation"].unique(), (style.SKY, style.ORANGE, style.GREEN), strict=False)
    )
    plate = Plate(subject, PAGE_IN if len(tests) > 1 else 1.5 * COLUMN_IN)
    axes = plate.panels(len(tests), 2 if len(tests) == 4 else 3, 0.1 + 0.25 * len(models), share="xy")
    for ax, rows in zip(axes, tests.values(), strict=True):
        rows = rows.assign(
            place=models.get_indexer(rows["model"]) + 0.21 - 0.42 * rows.groupby("model").cumcount()
        )
        for method, bars in rows.groupby("interpolation", sort=False):
            look: dict[str, Any] = {"linewidth": 6, "label": method}
            ax.hlines(bars["place"].values, 0, bars["skill"].values.clip(-1), colours[method], **look)
        for place, skill, selected in rows[["place", "skill", "selected"]].to_numpy():
            text = f" {number(skill, 2)}{' selected' * selected}"
            ax.text(max(skill, 0), place, text, va="center", size=6, color="black" if selected else "0.35")
        for place in np.flatnonzero(~models.isin(rows["model"])).tolist():
            ax.text(0, place, " not scored", va="center", size=6, color="0.35")
        ax.axvline(0, color="black", linewidth=0.6)
    for ax in axes[-2 if len(tests) == 4 else -3 :]:
        ax.set_xlabel("Skill over climatology")
    left, right = np.clip([scores["skill"].min(), scores["skill"].max()], [-1, 0.1], [0, 1])
    axes[0].set(xlim=(left - 0.02, right + 0.6 * (right - left)), ylim=(-0.6, len(models) - 0.4))
    ticks = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(*axes[0].get_xlim()))
    axes[0].set_xticks(ticks[(ticks >= left) & (ticks <= min(axes[0].get_xlim()[1], 1))])
    axes[0].set_yticks(range(len(models)), [label(model).replace(" + ", "\n+ ") for model in models])
    style.set_titles(axes, [TESTS[str(test)] for test in tests])
    cut = " Bars stop at −1; the numbers do not." * bool(scores["skill"].min() < -1)
    plate.notes.append(
        f"Median over wells: 1 is perfect, and 0 no better than each well's monthly means.{cut}"
    )
    return plate


def skill_by_year(scores: pd.DataFrame) -> Plate:
    subject = "skill by distance in time"
    if (scores := scores[scores["test"].isin(TESTS)]).empty:
        return style.notice(subject, "No reading could be hidden to score a model on.")
    plate = Plate(subject)
    axes = plate.panels(2, 2, 1.7, share="x")
    years = "Years before the training data" + " (negative: after)" * bool(
        scores["years_before_training"].min() < 0
    )
    for test, rows in scores.groupby("test", sort=False):
        for ax, values in zip(axes, (rows["skill"], 100 * rows["coverage"]), strict=True):
            ax.plot(rows["years_before_training"].values, values.values, marker="o", label=TESTS[str(test)])
            ax.set_xlabel(years)
    axes[0].axhline(0, color="0.8", linewidth=2, zorder=0)
    axes[0].set_ylabel("Median over wells (1 is perfect)")
    style.coverage_axis(axes[1])
    axes[0].xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
    style.set_titles(axes, ["Skill over climatology", "Coverage"])
    return plate
