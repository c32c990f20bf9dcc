"""The page's tables, as text cells under readable headings."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from phreatic.report.names import TESTS, area_label, label
from phreatic.report.page.results import Forecast, Reconstruction, Results, Wells
from phreatic.report.page.trends import OF_LEVELS, Trend, trends_of
from phreatic.report.page.trust import mapping_model
from phreatic.report.page.words import Unit, Units, day, numbers

MAX_ROWS = 500
JOBS = {"all": "Every job", "reconstruct": "All but the forecast", "forecast": "The forecast"}


class Column(NamedTuple):
    heading: str
    style: str | Callable[[Any], str] = str
    """A format for numbers, or a function that gives text."""
    unit: Unit | None = None


class Table(NamedTuple):
    title: str
    note: str
    headings: list[str]
    numeric: list[bool]
    rows: list[tuple[bool, list[str]]]
    """Whether each row is the selected one, and its cells."""
    left_out: int


MODEL = {"model": Column("Model", label), "interpolation": Column("Interpolation", label)}
WELLS, SKILL, HELD = Column("Wells", ",.0f"), Column("Skill", "z.2f"), Column("Inside 90% interval", ".0%")


def _cell(value: Any, column: Column) -> str:
    if pd.isna(value):
        return ""
    if callable(column.style):
        return column.style(value)
    return format(value * (column.unit.factor if column.unit else 1), column.style).replace("-", "−")


def _table(title: str, frame: pd.DataFrame, columns: Mapping[str, Column], note: str = "") -> Table:
    rows = [
        (bool(row.get("selected")), [_cell(row[name], column) for name, column in columns.items()])
        for row in frame.head(MAX_ROWS).to_dict("records")
    ]
    headings = [x.heading + (f" ({x.unit.symbol})" if x.unit else "") for x in columns.values()]
    numeric = [isinstance(column.style, str) for column in columns.values()]
    return Table(title, note, headings, numeric, rows, len(frame) - len(rows))


def _trend_row(trend: Trend, units: Units) -> dict[str, Any]:
    def with_interval(unit: Unit, *values: float) -> str:
        largest = max(map(abs, values))
        _, value, lower, upper = numbers(*(unit.factor * x for x in (largest, *values)), sign="+")
        return f"{value}\u00a0{unit.symbol} ({lower} to {upper})"

    rates, km3 = (trend.rate, trend.lower, trend.upper), trend.row.get("change_km3")
    unit = units.length if trend.quantity in OF_LEVELS else units.water
    change = with_interval(unit, *(rate * trend.years for rate in rates))
    if pd.notna(km3):
        change = with_interval(units.volume(km3), km3, *trend.row[["change_lower_km3", "change_upper_km3"]])
    return {
        "Area": f"Aquifer {trend.aquifer}" if trend.aquifer and trend.is_regional else area_label(trend.area),
        "Of": "Level in the model" if trend.quantity == "level" else label(trend.quantity),
        "Months": f"{trend.first.strftime('%b %Y')} to {trend.last.strftime('%b %Y')}",
        "Finding": trend.verb.capitalize() if trend.is_clear else "No clear change",
        "A year": with_interval(unit, *rates),
        "In all": change,
        "p": "" if pd.isna(p := trend.row["p_value"]) else "under 0.001" if p < 0.001 else f"{p:.3f}",
    }


def trend_table(results: Results, units: Units) -> Table:
    order = (*OF_LEVELS, "gws", "tws")
    trends = sorted(trends_of(results.trends), key=lambda trend: order.index(trend.quantity))
    frame = pd.DataFrame([_trend_row(trend, units) for trend in trends])
    note = "Up is positive, and 90% intervals are in brackets."
    if trends and frame["p"].any():
        note += " p is the chance that groundwater's natural swings alone would give so steep a trend."
    else:
        frame = frame.drop(columns="p", errors="ignore")
    return _table("Trends by area", frame, {name: Column(name) for name in frame}, note)


def low_wells(forecast: Forecast, units: Units) -> Table:
    low = forecast.heading_low.reset_index()
    columns = {
        "well_id": Column("Well"),
        "low_from": Column("Low from", day),
        "date": Column("Worst week", day),
        "shortfall_m": Column("Under the usual low by", "z.2f", units.length),
        "dry": Column("Dry now", lambda dry: "Yes" if dry else "No"),
    }
    shown = low.assign(shortfall_m=low["shortfall_m"].where(low["low_from"].notna()))
    return _table("Wells heading low", shown, columns)


def track_record(scores: pd.DataFrame, units: Units) -> Table:
    columns = {
        "horizon": Column("Weeks ahead", "d"),
        "forecasts": Column("Forecasts", ",d"),
        "skill": SKILL,
        "rmse_m": Column("Typical error", ".2f", units.length),
        "coverage": HELD,
    }
    note = (
        "Every forecast issued here, against the readings that have come since. "
        "A skill of 1 is perfect, and 0 "
        "is no better than assuming that levels stay put. A few weeks say little."
    )
    return _table("How earlier forecasts fared", scores, columns, note)


def _reconstruction(reconstruction: Reconstruction, units: Units) -> list[Table]:
    rmse = Column("RMSE", ".2f", units.length)
    scores = {
        **MODEL,
        "wells": WELLS,
        "skill": SKILL,
        "rmse_m": rmse,
        "share_worse_than_climatology": Column("Wells worse than climatology", ".0%"),
        "coverage": HELD,
    }
    ranked = reconstruction.scores.query("area == 'region'").sort_values("skill", ascending=False)
    tables = [
        _table(f"Map of levels against climatology: {title.lower()}", ranked[ranked["test"] == test], scores)
        for test, title in TESTS.items()
    ]
    own = reconstruction.selected_scores.query("area == 'region'")
    at_wells = own.assign(test=own["test"].map({f"{test}_at_wells": title for test, title in TESTS.items()}))
    by_test = {"test": Column("Test")} | {name: x for name, x in scores.items() if name not in MODEL}
    tables.insert(0, _table("The selected model at the wells", at_wells.dropna(subset="test"), by_test))
    zones = reconstruction.selected_scores.query("area != 'region'").assign(selected=False)
    by_zone = {"area": Column("Zone"), "test": Column("Test", label), "wells": WELLS, "skill": SKILL}
    paper = {
        "area": Column("Area", area_label),
        **MODEL,
        "r2_valid": Column("R²", "z.2f"),
        "rmse_m_valid": rmse,
        "share_r2_below_0": Column("Cells with R² < 0", ".0%"),
    }
    note = (
        "As in that paper, these scores are against a map interpolated from the wells, not against readings, "
        "and leave out the cells whose R² is below 0. They play no part in choosing the model."
    )
    return [
        *tables,
        _table("The selected model by zone", zones, by_zone | {"rmse_m": rmse, "coverage": HELD}),
        _table(
            "The Yellow River paper's protocol",
            reconstruction.paper_scores.query("area == 'region'"),
            paper,
            note,
        ),
    ]


def _forecast(forecast: Forecast) -> Table:
    skill = forecast.test_scores.pivot_table("skill", "model", "horizon", sort=False)
    # Six weeks fit across a printed page.
    weeks = sorted({*skill.columns[:: -(-len(skill.columns) // 5) or 1], *skill.columns[-1:]})
    columns = {"model": Column("Model", label)} | {
        str(week): Column(f"Week {week}", "z.2f") for week in weeks
    }
    skill = skill.rename(columns=str).assign(selected=skill.index == "blend").reset_index()
    return _table("Forecast skill over persistence, in the test period", skill, columns)


def model_tables(results: Results, units: Units) -> list[Table]:
    tables = _reconstruction(results.reconstruction, units) if results.reconstruction else []
    if results.water_table and (scores := results.water_table.scores) is not None:
        columns = {"aquifer": Column("Aquifer")} if scores["aquifer"].notna().any() else {}
        columns |= {"model": MODEL["model"], "wells": WELLS}
        columns |= {
            f"{x}_error_m": Column(f"{x.title()} error", ".2f", units.length) for x in ("median", "mean")
        }
        hidden = scores.query("distance == 'all'").assign(selected=False)
        for _, rows in hidden.groupby("aquifer", dropna=False):
            hidden.loc[rows.index, "selected"] = rows["model"] == mapping_model(rows)
        tables.append(_table("The water table at hidden wells", hidden, columns | {"coverage": HELD}))
    if results.forecast:
        tables.append(_forecast(results.forecast))
    if results.simulation:
        columns = {"months_ahead": Column("Months ahead", ".0f"), "wells": WELLS}
        columns |= {
            f"skill_over_{x}": Column(f"Skill over {x}", "z.2f") for x in ("climatology", "persistence")
        }
        note = "Skill here is by the continuous ranked probability score, which judges the whole range given."
        tables.append(
            _table("Past outlooks", results.simulation.outlook_scores, columns | {"coverage": HELD}, note)
        )
    if results.storage:
        columns = {"method": Column("Method", label), "gap_months": Column("Gap (months)", "d")}
        columns["rmse_mm"] = Column("RMSE", ".2f", units.water)
        tables.append(_table("Filling GRACE's gaps, on hidden months", results.storage.gap_scores, columns))
    return [table for table in tables if table.rows]


def decisions(wells: Wells) -> list[Table]:
    """A count of what the screening did, and each decision."""
    counts = wells.quality.groupby(["action", "reason", "job"], as_index=False).agg(
        readings=("readings", "sum"), wells=("well_id", "nunique")
    )
    job = Column("For", lambda name: JOBS.get(name, label(name)))
    words = {"action": Column("Action", label), "reason": Column("Reason"), "job": job}
    each = {"well_id": Column("Well"), "date": Column("Date"), **words, "detail": Column("Detail")}
    return [
        _table("By reason", counts, {**words, "wells": WELLS, "readings": Column("Readings", ",d")}),
        _table("Each reading and well", wells.quality, each),
    ]


def sources(inputs: list[dict[str, str]]) -> Table:
    """A row per product, which may be hundreds of monthly files."""
    products = pd.DataFrame(inputs, columns=["role", "version", "citation", "name"])
    products = products.groupby(["role", "version", "citation"], as_index=False, sort=False)["name"].agg(
        lambda names: ", ".join(names) if len(names) < 4 else f"{names.iloc[0]} and {len(names) - 1:,} more"
    )
    headings = {"role": "Input", "name": "Files", "version": "Version", "citation": "Cite"}
    columns = {name: Column(heading) for name, heading in headings.items()}
    return _table("Input files", products, columns, "Each file's checksum is in provenance.json.")
