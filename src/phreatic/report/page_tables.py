"""The page's tables, as text cells under readable headings."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from phreatic.report.names import TESTS, area_label, label
from phreatic.report.results import Forecast, Reconstruction, Results, Storage, Wells

MAX_ROWS = 500

Columns = Mapping[str, tuple[str, str | Callable[[Any], str]]]
"""For each column, its heading, and a format for numbers or a function that gives text."""

MODEL: Columns = {"model": ("Model", label), "interpolation": ("Interpolation", label)}


class Table(NamedTuple):
    headings: list[str]
    numeric: list[bool]
    rows: list[tuple[bool, list[str]]]
    """Whether each row is the selected one, and its cells."""
    left_out: int


def _cell(value: Any, style: str | Callable[[Any], str]) -> str:
    if pd.isna(value):
        return ""
    return format(value, style).replace("-", "−") if isinstance(style, str) else style(value)


def _table(frame: pd.DataFrame, columns: Columns) -> Table:
    rows = [
        (bool(row.get("selected")), [_cell(row[name], style) for name, (_, style) in columns.items()])
        for row in frame.head(MAX_ROWS).to_dict("records")
    ]
    numeric = [isinstance(style, str) for _, style in columns.values()]
    return Table([heading for heading, _ in columns.values()], numeric, rows, len(frame) - len(rows))


def _storage(storage: Storage) -> dict[str, Table]:
    trends: Columns = {
        "area": ("Area", area_label),
        "quantity": ("Quantity", label),
        "first_month": ("From", str),
        "last_month": ("To", str),
        "trend_mm_per_month": ("Trend (mm/month)", "+z.2f"),
        "lower_mm_per_month": ("90% from", "+z.2f"),
        "upper_mm_per_month": ("to", "+z.2f"),
        "p_value": ("p", ".3f"),
        "change_km3": ("Change (km³)", "+z,.1f"),
    }
    gaps: Columns = {
        "method": ("Method", label),
        "gap_months": ("Gap (months)", "d"),
        "trials": ("Gaps hidden", "d"),
        "rmse_mm": ("RMSE (mm)", ".1f"),
    }
    return {"trends": _table(storage.trend_table, trends), "gaps": _table(storage.gap_scores, gaps)}


def _reconstruction(reconstruction: Reconstruction) -> dict[str, Any]:
    scores: Columns = {
        **MODEL,
        "wells": ("Wells", ",d"),
        "skill": ("Skill", "z.2f"),
        "median_nse": ("Median NSE", "z.2f"),
        "rmse_m": ("RMSE (m)", ".2f"),
        "share_worse_than_climatology": ("Wells worse than climatology", ".0%"),
        "coverage": ("Inside 90% interval", ".0%"),
    }
    paper: Columns = {
        "area": ("Area", area_label),
        **MODEL,
        "r2_valid": ("R²", ".2f"),
        "rmse_m_valid": ("RMSE (m)", ".2f"),
        "mae_m_valid": ("MAE (m)", ".2f"),
        "share_r2_below_0": ("R² < 0", ".0%"),
        "share_r2_above_0_7": ("R² > 0.7", ".0%"),
    }
    ranked = reconstruction.scores.query("area == 'region'").sort_values("skill", ascending=False)
    tests = {title: _table(ranked[ranked["test"] == test], scores) for test, title in TESTS.items()}
    return {"tests": tests, "paper": _table(reconstruction.paper_scores, paper)}


def _forecast(forecast: Forecast) -> dict[str, Table]:
    low: Columns = {
        "well_id": ("Well", str),
        "from_week": ("Low from", str),
        "date": ("Worst week", str),
        "dry": ("Dry now", lambda dry: "yes" * dry),
        "head_m": ("Head (m)", ".2f"),
        "lower_m": ("90% from", ".2f"),
        "upper_m": ("to", ".2f"),
        "usual_low_m": ("Usual low (m)", ".2f"),
        "shortfall_m": ("Below by (m)", ".2f"),
    }
    skill = forecast.test_scores.pivot_table("skill", "model", "horizon", sort=False).rename(columns=str)
    weeks = {week: (f"Week {week}", "z.2f") for week in skill}
    skill = skill.assign(selected=skill.index == "blend").reset_index()
    track: Columns = {
        "horizon": ("Weeks ahead", "d"),
        "forecasts": ("Forecasts", ",d"),
        "skill": ("Skill", "z.2f"),
        "rmse_m": ("RMSE (m)", ".2f"),
        "coverage": ("Inside 90% interval", ".0%"),
    }
    return {
        "track": _table(pd.DataFrame() if forecast.track_scores is None else forecast.track_scores, track),
        "low": _table(forecast.heading_low, low),
        "skill": _table(skill, {"model": ("Model", label), **weeks}),
    }


def _wells(wells: Wells) -> dict[str, Table]:
    counts = wells.quality.groupby(["action", "reason", "job"], as_index=False).agg(
        readings=("readings", "sum"), wells=("well_id", "nunique")
    )
    words: Columns = {"action": ("Action", label), "reason": ("Reason", str), "job": ("Job", label)}
    each: Columns = {
        "well_id": ("Well", str),
        "date": ("Date", str),
        "level_m": ("Level (m)", ",.2f"),
        **words,
    }
    return {
        "decision_counts": _table(
            counts, {**words, "wells": ("Wells", ",d"), "readings": ("Readings", ",d")}
        ),
        "decisions": _table(wells.quality, {**each, "detail": ("Detail", str)}),
    }


def _sources(inputs: list[dict[str, str]]) -> Table:
    """A row per product, which may be hundreds of monthly files."""
    products = pd.DataFrame(inputs, columns=["role", "version", "citation", "name"])
    products = products.groupby(["role", "version", "citation"], as_index=False, sort=False)["name"].agg(
        lambda names: ", ".join(names) if len(names) < 4 else f"{names.iloc[0]} and {len(names) - 1:,} more"
    )
    headings = {"role": "Input", "name": "Files", "version": "Version", "citation": "Cite"}
    return _table(products, {name: (heading, str) for name, heading in headings.items()})


def tables(results: Results) -> dict[str, Any]:
    found: dict[str, Any] = {"sources": _sources(results.provenance["inputs"])}
    found |= _storage(results.storage) if results.storage else {}
    found |= _reconstruction(results.reconstruction) if results.reconstruction else {}
    found |= _forecast(results.forecast) if results.forecast else {}
    return found | (_wells(results.wells) if results.wells else {})
