"""What is happening: one account that relates the wells, the model and GRACE."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from phreatic.evaluation.trends import TrendMaps, disagreement
from phreatic.report.page.results import Results, Simulation, Wells
from phreatic.report.page.trends import OF_LEVELS, SPANNING_SHARE, Trend, in_order, trends_of
from phreatic.report.page.words import Unit, Units, count, day, listed, month, percent, sentence, share

# The wells' own change from the first year to the last is told where this share of them moved one way.
LOPSIDED = 0.8
LEAST_WELLS = 3
# A driver is named if it accounts for this share of the variance at the mean well.
LEAST_SHARE = 0.1
WANDERING_P = 0.05
STORAGE_NAMES = {"gws": "groundwater storage", "tws": "total water storage"}


class Paragraph(NamedTuple):
    topic: str
    text: str


class Account(NamedTuple):
    headline: str
    conflict: str
    """Where wells and GRACE moved opposite ways. It comes first."""
    paragraphs: list[Paragraph]


def account(results: Results, units: Units) -> Account:
    trends = trends_of(results.trends)
    regional = {trend.quantity: trend for trend in trends if trend.area == "region"}
    aquifers = [trend for trend in trends if trend.aquifer and trend.is_regional]
    levels = in_order(regional.get("measured_level"), regional.get("level"))
    grace = regional.get("gws") or regional.get("tws")
    conflict = _conflict(regional)
    wells = Paragraph(
        "Wells", " ".join(_wells(results, regional.get("measured_level"), bool(aquifers), units))
    )
    model = Paragraph("Model", " ".join(_model(results, regional, units)))
    paragraphs = [
        *_aquifers(results, aquifers, units),
        *([model, wells] if levels and levels[0].quantity == "level" else [wells, model]),
        Paragraph("Zones", _zones(trends, levels[0] if levels else grace, units)),
        Paragraph("Satellites", " ".join(_grace(results, regional, [] if conflict else levels, units))),
        Paragraph("Volume", " ".join(_volume(results, "", units))),
        Paragraph("Cause", " ".join(_cause(results.simulation, units)) if results.simulation else ""),
        Paragraph("Natural?", _wandering(regional, ("level",) if conflict else ("level", "gws"))),
    ]
    headline = _headline(results, levels, aquifers, grace, units)
    return Account(headline, conflict, [paragraph for paragraph in paragraphs if paragraph.text])


def _aquifers(results: Results, trends: list[Trend], units: Units) -> Iterator[Paragraph]:
    measured = {trend.aquifer: [_measured(trend, units)] for trend in trends}
    mapped = results.water_table.storage_changes["aquifer"].dropna() if results.water_table else []
    for name in dict.fromkeys([*measured, *mapped]):
        yield Paragraph(
            f"Aquifer {name}", " ".join([*measured.get(name, []), *_volume(results, name, units)])
        )


def _headline(
    results: Results, levels: list[Trend], aquifers: list[Trend], grace: Trend | None, units: Units
) -> str:
    if levels and (lead := levels[0]).is_clear:
        estimated = "an estimated " * (lead.quantity == "level")
        return (
            f"Groundwater levels {lead.verb} {estimated}{units.length.size(lead.rate)} a year {lead.period}"
        )
    if levels:
        return f"Groundwater levels show no clear overall rise or fall {levels[0].period}"
    if aquifers:
        moved = {verb: sum(x.is_clear and x.verb == verb for x in aquifers) for verb in ("fell", "rose")}
        parts = [f"{verb} in {share(n, len(aquifers), 'aquifer')}" for verb, n in moved.items() if n]
        found = listed(parts) if parts else "show no clear rise or fall in any aquifer"
        rest = ", with no clear trend elsewhere" if 0 < sum(moved.values()) < len(aquifers) else ""
        return f"Groundwater levels {found} up to {max(x.last.year for x in aquifers)}{rest}"
    if grace and not grace.is_clear:
        return f"{sentence(STORAGE_NAMES[grace.quantity])} shows no clear gain or loss {grace.period}"
    if grace:
        name = sentence(STORAGE_NAMES[grace.quantity])
        if np.isfinite(km3 := grace.row["change_km3"]):
            return f"{name} {grace.verb} by {units.volume(km3).size(km3)} {grace.period}"
        return f"{name} around the region {grace.verb} {units.water.size(grace.rate)} a year {grace.period}"
    if results.forecast:
        return f"Groundwater levels are forecast to the week of {day(results.forecast.latest['date'].max())}"
    if results.water_table and "depth" in (maps := results.water_table.maps):
        typical = units.length.size(float(maps["depth"].isel(time=-1).median()))
        return f"In {month(maps['time'].values[-1])} the water table typically lay {typical} below the ground"
    if results.water_table:
        return f"The water table is mapped for {month(results.water_table.maps['time'].values[-1])}"
    return "The record is too short to show a rise or fall"


def _conflict(regional: dict[str, Trend]) -> str:
    if not regional or not disagreement(pd.DataFrame([trend.row for trend in regional.values()])):
        return ""
    level, grace = (
        next(regional[name] for name in names if name in regional and regional[name].is_clear)
        for names in (OF_LEVELS, STORAGE_NAMES)
    )
    return (
        f"The wells and the GRACE satellites disagree. Levels {level.verb} {level.period}, while GRACE's "
        f"{STORAGE_NAMES[grace.quantity]} {grace.verb} {grace.period}. "
        "GRACE also feels ice, reservoirs, deep "
        "aquifers, earthquakes and the land around, so trust the wells for the aquifer that they tap."
    )


def _moved(trend: Trend, unit: Unit, of: str = "") -> str:
    """The rest of a sentence whose subject is a level or a storage."""
    if trend.is_clear:
        interval = unit.span(trend.lower, trend.upper)
        return f"{trend.verb} {unit.size(trend.rate)}{of} a year {trend.period} (90% interval {interval})"
    return (
        f"showed no clear change {trend.period}: the trend lies between a fall of {unit.size(trend.lower)} "
        f"and a rise of {unit.size(trend.upper)}{of} a year"
    )


def _in_all(trend: Trend, unit: Unit) -> str:
    return f", or {unit.size(trend.rate * trend.years)} in all" * bool(trend.is_clear)


def _measured(trend: Trend, units: Units) -> str:
    wells = count(int(trend.row["wells"]), "well")
    return (
        f"At the {wells} read throughout, "
        f"the level {_moved(trend, units.length)}{_in_all(trend, units.length)}."
    )


def _wells(results: Results, measured: Trend | None, by_aquifer: bool, units: Units) -> Iterator[str]:
    if not (wells := results.wells):
        return
    if measured:
        yield _measured(measured, units)
    elif not by_aquifer and wells.trends is not None:
        yield "Too few wells were read over the same two years or more to measure a trend for the region."
    if measured and (plain := _first_to_last(results, wells, measured, units)):
        yield plain
    if wells.trends is not None and len(own := wells.trends.dropna(subset="lower_m_per_year")) > 1:
        fell, rose = int((own["upper_m_per_year"] < 0).sum()), int((own["lower_m_per_year"] > 0).sum())
        rising = "" if fell == len(own) else f", and {f'{rose:,}' if rose else 'none'} clearly rose"
        yield f"Each over its own years of record, {share(fell, len(own))} clearly fell{rising}."
        if others := len(wells.sites) - len(own):
            yield f"At {count(others, 'other well')}, the readings are too few for a trend."


def _first_to_last(results: Results, wells: Wells, trend: Trend, units: Units) -> str:
    """What needs no statistics: the wells that were read at both ends nearly all moved one way."""
    sites, years = wells.sites, (trend.first.year, trend.last.year)
    if results.outlines:
        sites = sites[results.outlines.holds("region", sites["lon"], sites["lat"])]
    ends = []
    for year in years:
        read = wells.readings[wells.readings["date"].between(f"{year}-01-01", f"{year}-12-31 23:59:59")]
        read = read[read["well_id"].isin(sites["well_id"])]
        ends.append(read.groupby([read["well_id"].astype("str"), read["date"].dt.month])["level_m"].mean())
    change_m = (ends[1] - ends[0]).dropna().groupby("well_id").mean()
    moved = int((np.sign(change_m) == np.sign(change_m.mean())).sum())
    if len(change_m) < LEAST_WELLS or moved < LOPSIDED * len(change_m) or not change_m.mean():
        return ""
    read = f"{count(len(change_m), 'well')} read in the same month of both years"
    subject = f"All {read}" if moved == len(change_m) else f"Of the {read}, {moved:,}"
    stood, change = ("lower", "fall") if change_m.mean() < 0 else ("higher", "rise")
    of_all = f" of all {len(change_m):,}" * (moved < len(change_m))
    return (
        f"{subject} stood {stood} in {years[1]} than in {years[0]}, "
        f"and the mean {change}{of_all} was {units.length.size(change_m.mean())}."
    )


def _model(results: Results, regional: dict[str, Trend], units: Units) -> Iterator[str]:
    if not results.reconstruction:
        return
    if not results.reconstruction.has_skill:
        yield (
            "The model gives no trend. On readings hidden from it, it did no better than assuming each "
            "well's usual level for the month, so the change in the years without readings is unknown."
        )
    elif model := regional.get("level"):
        yield (
            "The model fills in the years and places without readings. Over its whole map, the level "
            f"{_moved(model, units.length)}{_in_all(model, units.length)}."
        )
        measured = regional.get("measured_level")
        if measured and measured.years >= SPANNING_SHARE * model.years:
            yield _beside_wells(model, measured)
        if results.storage:
            yield _cells(results.storage.trends)
    else:
        yield "The model covers under two years, which is too short for a trend."


def _beside_wells(model: Trend, measured: Trend) -> str:
    if model.lower > measured.upper or measured.lower > model.upper:
        return "That differs from the wells, which are the safer guide."
    if model.is_clear == measured.is_clear:
        return "That fits the wells."
    return "That range overlaps the wells' own, and they are the safer guide."


def _cells(trends: TrendMaps) -> str:
    """What the trend map shows, by the same standard."""
    lower, upper = trends["level_trend_lower"].values, trends["level_trend_upper"].values
    mapped = max(np.isfinite(lower).sum(), 1)
    parts = [
        f"{verb} in {percent(cells.sum() / mapped)}"
        for verb, cells in (("fell", upper < 0), ("rose", lower > 0))
        if cells.any()
    ]
    return (
        f"The level clearly {listed(parts)} of the map's cells."
        if parts
        else "No single cell shows a clear change."
    )


def _zones(trends: list[Trend], lead: Trend | None, units: Units) -> str:
    """By the measure that leads, where the zones have it for the same years."""
    zones = [
        x for x in trends if lead and x.quantity == lead.quantity and not x.is_regional and not x.aquifer
    ]
    if not lead or len(zones) < 2:
        return ""
    unit = units.length if lead.quantity in OF_LEVELS else units.water
    parts = []
    for verb in ("fell", "rose"):
        if clear := [zone for zone in zones if zone.is_clear and zone.verb == verb]:
            most = max(clear, key=lambda zone: abs(zone.rate))
            parts.append(
                f"clearly {verb} in {share(len(clear), len(zones), 'zone')} "
                f"({'fastest in ' * (len(clear) > 1)}{most.area}, "
                f"{unit.size(most.rate)} a year {most.period})"
            )
    subject = "The level" if lead.quantity in OF_LEVELS else sentence(STORAGE_NAMES[lead.quantity])
    return f"{subject} {listed(parts) if parts else 'shows no clear change in any zone'}."


def _grace(results: Results, regional: dict[str, Trend], levels: list[Trend], units: Units) -> Iterator[str]:
    if not results.storage:
        return
    if not (grace := regional.get("gws") or regional.get("tws")):
        yield "GRACE's record here is too short for a trend."
        return
    km3 = grace.row["change_km3"]
    yield (
        f"The GRACE satellites weigh the water {'under' if np.isfinite(km3) else 'in and far around'} the "
        f"region. By them, {STORAGE_NAMES[grace.quantity]} {_moved(grace, units.water, ' of water')}."
    )
    if levels and grace.is_clear and levels[0].is_clear and grace.verb == levels[0].verb:
        yield "The levels moved the same way."
    if np.isnan(km3):
        yield "The region is too small for GRACE to give it a volume."
    elif grace.is_clear:
        unit = units.volume(km3)
        interval = unit.span(grace.row["change_lower_km3"], grace.row["change_upper_km3"])
        yield f"That comes to {unit.size(km3)} {'lost' if km3 < 0 else 'gained'} ({interval})."
    if levels and grace.is_clear != levels[0].is_clear:
        yield (
            "Storage and levels need not match, as GRACE also feels ice, reservoirs and aquifers that the "
            "wells do not tap. "
            "For the water that wells draw on, go by the levels."
        )


def _volume(results: Results, aquifer: str, units: Units) -> Iterator[str]:
    if not results.water_table:
        return
    changes = results.water_table.storage_changes.query("area == 'region' and first != last").dropna(
        subset="level_m"
    )
    for _, row in changes[changes["aquifer"].fillna("") == aquifer].tail(1).iterrows():
        lower, upper, km3 = row["level_lower_m"], row["level_upper_m"], row["storage_km3"]
        text = (
            f"Between {month(row['first'])} and {month(row['last'])}, the water table under "
            f"{units.area.size(row['area_km2'])}"
        )
        if row["share_counted"] < 0.995:
            text += f" ({percent(row['share_counted'])} of the region)"
        if lower * upper <= 0:
            yield f"{text} did not clearly change."
            continue
        text += f" {'fell' if lower < 0 else 'rose'} {units.length.size(row['level_m'])}"
        yield f"{text} ({units.length.span(lower, upper)})."
        if np.isfinite(km3):
            unit = units.volume(km3)
            yields = " to ".join(dict.fromkeys(f"{row[end]:.2g}" for end in ("yield_low", "yield_high")))
            yield (
                f"With a specific yield (the share of the ground that drains) of {yields}, "
                f"{unit.size(km3)} was "
                f"{'lost' if km3 < 0 else 'gained'} "
                f"({unit.span(row['storage_lower_km3'], row['storage_upper_km3'])})."
            )


def _cause(simulation: Simulation, units: Units) -> Iterator[str]:
    explained = simulation.scores.loc[simulation.scores["status"] == "explained", "well_id"]
    parts = simulation.attribution[simulation.attribution["well_id"].isin(explained)]
    if parts.empty:
        yield "At no well could the simulation show what drives the level."
        return
    # A driver has no row at a well that lacks it, where its share is zero.
    totals = parts.query("driver != 'unexplained'").groupby("driver")["share"].sum()
    shares = totals.sort_values()[::-1] / parts["well_id"].nunique()
    yield f"The simulation explains the level at {share(len(explained), len(simulation.scores))}."
    if drivers := shares.index[shares >= LEAST_SHARE].tolist():
        others = f", and then from {listed(drivers[1:])}" if drivers[1:] else ""
        yield f"Its ups and downs there come most from {drivers[0]}{others}."
    if len(pumped_m := parts.dropna(subset="mean_m").groupby("well_id")["mean_m"].sum()):
        wells = "the typical well"
        if len(pumped_m) < len(explained):
            wells = f"{wells} that it reaches" if len(pumped_m) > 1 else "one well"
        yield (
            f"On average over the years read, pumping held {wells} "
            f"{units.length.size(pumped_m.median())} below its natural level."
        )


def _wandering(regional: dict[str, Trend], quantities: tuple[str, ...]) -> str:
    """A second question, asked only of a change that is clear."""
    tested = [regional[name] for name in quantities if name in regional and regional[name].is_clear]
    if not tested or np.isnan(p_value := tested[0].row["p_value"]):
        return ""
    change = "fall" if tested[0].rate < 0 else "rise"
    change = f"{change} in {'level' if tested[0].quantity == 'level' else 'storage'}"
    if p_value < WANDERING_P:
        return f"The {change} is too steady to be one of groundwater's natural swings."
    return f"The record is too short to tell whether the {change} is more than a long natural swing."
