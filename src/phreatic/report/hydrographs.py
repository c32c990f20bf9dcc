"""Sheets of wells: each one's forecast fan, or its reconstructed levels.

By default, those most worth a look.
"""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from phreatic.reconstruct.level_maps import LevelMaps
from phreatic.report import style
from phreatic.report.lettering import counted, number, shorten
from phreatic.report.level_figures import draw_estimate, with_verdict
from phreatic.report.plate import Plate
from phreatic.wells.resample import WeeklyMeans

FANS_PER_SHEET, LEVELS_PER_SHEET = 15, 12
LEAST_READINGS = 3
HISTORY = pd.Timedelta(weeks=78)
Most = int | Literal["all"]


def _say_which(plate: Plate, shown: int, wells: int, which: str) -> None:
    plate.notes.append(
        f"{shown:,} of {counted(wells, 'well')}: {which}. "
        "For every well, open report.html or set report.hydrographs to all."
    )


def _lowest_first(forecast: pd.DataFrame) -> pd.Index:
    """Dry wells, then by how far each falls below its usual low or, without one, by its forecast fall."""
    shortfall_m = forecast["usual_low_m"] - forecast["head_m"]
    wells = forecast.assign(shortfall_m=shortfall_m).groupby("well_id", sort=False)
    table = wells.agg({"stale": "any", "dry": "any", "shortfall_m": "max"})
    table["fall_m"] = wells["head_m"].first() - wells["head_m"].min()
    return table.sort_values(list(table), ascending=[True, False, False, False]).index


def _draw_fan(ax: Axes, heads_m: pd.Series, fan: pd.DataFrame) -> None:
    origin = pd.Timestamp(fan["origin"].iloc[0])
    past_m = heads_m.loc[origin - HISTORY :]
    style.line(ax, past_m, ".-", color="black", linewidth=0.6, markersize=1, label="Weekly mean of readings")
    style.line(ax, fan["head_m"], ".-", color=style.BLUE, markersize=2, label="Forecast")
    style.band(ax, fan["lower_m"], fan["upper_m"])
    if fan["usual_low_m"].notna().any():
        style.line(ax, fan["usual_low_m"], ":", color=style.RED, label="Usual low for the season")
    ax.set_xlim(origin - HISTORY, fan.index[-1] + pd.Timedelta(weeks=2))


def forecast_hydrographs(
    forecast: pd.DataFrame, weekly: WeeklyMeans, scores: pd.DataFrame, most: Most
) -> Iterator[Plate]:
    """The tables are `forecast.csv` and `well_scores.csv`."""
    plate = Plate(f"forecasts from the week of {str(forecast['origin'].max())[:10]}")
    fans = forecast.set_index(pd.to_datetime(forecast["date"])).groupby("well_id", sort=False)
    wells = list(forecast["well_id"].unique())
    if most != "all" and most < len(wells):
        _say_which(plate, most, len(wells), "those forecast lowest against their usual low for the season")
        wells = list(_lowest_first(forecast)[:most])
    plate.notes.append(
        "“Held” is the share of that well's readings in the test period that its intervals held."
    )
    tested = scores.assign(held=scores["coverage"] * scores["forecasts"]).groupby("well_id")
    held = (tested["held"].sum(min_count=1) / tested["forecasts"].sum()).dropna()
    heads_m, measure = weekly["head_m"].to_pandas(), weekly["measure"].to_series()
    for sheet, some in style.sheets_of(wells, FANS_PER_SHEET, "wells", plate):
        for ax, well in zip(sheet.panels(len(some), 3, 1.05), some, strict=True):
            _draw_fan(ax, heads_m[well], fan := fans.get_group(well))
            facts = [f"held {held[well]:.0%}" if well in held else "not tested"]
            facts += ["no recent reading"] * bool(fan["stale"].any()) + ["dry"] * bool(fan["dry"].any())
            ax.set_title(f"{shorten(well)}: {', '.join(facts)}")
            ax.set_ylabel("Head (m)" if measure[well] == "head" else "Level from ground (m)")
        yield sheet


def _worth_a_look(well_levels: pd.DataFrame, skill: pd.Series, has_trends: bool) -> dict[str, str]:
    """Every well and why it might be shown. The reasons take turns, each from its plainest case down."""
    scored = skill.dropna()
    rankings = {
        "typical": (scored - scored.median()).abs().sort_values(kind="stable").index,
        "among the poorest": scored[scored < scored.median()].sort_values(kind="stable").index,
    }
    if has_trends:
        # The wildest estimates are at wells that were hardly read, and say little of the aquifer.
        read = well_levels.groupby("well_id")["observed_m"].transform("count") >= LEAST_READINGS
        levels_m = well_levels[read].pivot(index="month", columns="well_id", values="anomaly_m")
        rise_m = (levels_m.tail(12).mean() - levels_m.head(12).mean()).sort_values(kind="stable")
        moved = {"falling": rise_m.index[rise_m < 0], "rising": rise_m.index[rise_m > 0][::-1]}
        rankings = moved | rankings
    reasons: dict[str, str] = {}
    for wells in zip_longest(*rankings.values()):
        for well, reason in zip(wells, rankings, strict=True):
            if well is not None:
                reasons.setdefault(well, reason)
    return reasons | {well: "" for well in well_levels["well_id"].unique() if well not in reasons}


def _draw_well(ax: Axes, rows: pd.DataFrame) -> None:
    """As head where the well's elevation is known, and otherwise as depth, on an axis that points down."""
    rows = style.by_month(rows)
    is_head = rows["head_m"].notna().any()
    level_m, up = (rows["head_m"], 1) if is_head else (rows["depth_m"], -1)
    lower_m, upper_m, read_m = (
        level_m + up * (rows[column] - rows["anomaly_m"]) for column in ("lower_m", "upper_m", "observed_m")
    )
    style.band(ax, lower_m, upper_m)
    draw_estimate(ax, level_m, (rows["validated"] == 1) & (rows["season_read"] == 1), "Estimate")
    style.line(ax, read_m.dropna(), markersize=2, label="Monthly mean of readings", **style.READINGS)
    ax.set(ylabel="Head (m)" if is_head else "Depth (m)", xmargin=0.01)
    ax.yaxis.set_inverted(not is_head)


def level_hydrographs(
    well_levels: pd.DataFrame, scores: pd.DataFrame, levels: LevelMaps, most: Most
) -> Iterator[Plate]:
    """The tables are `well_levels.csv` and `wells/scores.csv`."""
    plate, skill = with_verdict(Plate("reconstructed wells"), levels), scores.set_index("well_id")["skill"]
    reasons = dict.fromkeys(well_levels["well_id"].unique(), "")
    if most != "all" and most < len(reasons):
        has_trends = bool(levels.attrs["beats_climatology"])
        which = "in turn, the largest falls and rises at wells that were read, and " * has_trends
        _say_which(plate, most, len(reasons), f"{which}the most typical and the poorest in skill")
        reasons = dict(list(_worth_a_look(well_levels, skill, has_trends).items())[:most])
    plate.notes.append(
        "The model drawn has seen these readings. Skill is from a fit that had not: "
        "1 is perfect, and 0 no better than the well's monthly means."
    )
    wells = well_levels[well_levels["well_id"].isin(reasons)].groupby("well_id", sort=False)
    for sheet, some in style.sheets_of(list(reasons), LEVELS_PER_SHEET, "wells", plate):
        for ax, well in zip(sheet.panels(len(some), 2, 0.95, share="x"), some, strict=True):
            _draw_well(ax, wells.get_group(well))
            own = skill.get(well, np.nan)
            score = f"skill {number(own, 2)}" if np.isfinite(own) else "not scored"
            ax.set_title(f"{shorten(well)}: {', '.join(filter(None, [reasons[well], score]))}")
        yield sheet
