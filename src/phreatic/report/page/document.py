"""One HTML page that holds its own data, script and styles, and so works offline."""

from collections.abc import Iterator
from typing import Any

import jinja2
import pandas as pd
import yaml

from phreatic.files.netcdf import SYNTHETIC_NOTICE
from phreatic.report.page import tables
from phreatic.report.page.account import account
from phreatic.report.page.bundle import script, script_data
from phreatic.report.page.cautions import cautions
from phreatic.report.page.methods import methods
from phreatic.report.page.prospects import prospects, scenarios
from phreatic.report.page.results import Results
from phreatic.report.page.trust import grades
from phreatic.report.page.words import UNITS, Units, count, day, month
from phreatic.report.surroundings import CREDIT


def render_page(results: Results, synthetic: bool = False) -> str:
    # Autoescaping keeps a well named <script> text, and `tojson` does the same for the script's data.
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("phreatic.report.page", ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    name, notice = results.config["name"], SYNTHETIC_NOTICE if synthetic else None
    return environment.get_template("document.html").render(
        name=name,
        notice=notice,
        as_of=month(_last_date(results)),
        texts={system: _texts(results, units) for system, units in UNITS.items()},
        updated=results.forecast and results.forecast.track_scores is not None,
        has_wells=bool(results.wells),
        cautions=cautions(results),
        methods=methods(results),
        decisions=results.wells and tables.decisions(results.wells),
        sources=tables.sources(results.provenance["inputs"]),
        credit=CREDIT,
        config=yaml.safe_dump(results.config, sort_keys=False, allow_unicode=True, default_flow_style=None),
        software=results.provenance["software"],
        data=script_data(results) | {"name": name, "notice": notice, "credit": CREDIT},
        script=script(),
    )


def _texts(results: Results, units: Units) -> dict[str, Any]:
    """All that is worded in units. The page holds it in each system, and shows one."""
    forecast = results.forecast
    track = forecast.track_scores if forecast else None
    return {
        "facts": list(_facts(results, units)),
        "account": account(results, units),
        "trends": tables.trend_table(results, units),
        "prospects": prospects(results, units),
        "low_wells": forecast and tables.low_wells(forecast, units),
        "scenarios": list(scenarios(results, units)),
        "grades": grades(results, units),
        "track_record": track is not None and len(track) and tables.track_record(track, units),
        "models": tables.model_tables(results, units),
    }


def _last_date(results: Results) -> pd.Timestamp:
    """The page is dated by its data, so that the same study always gives the same page."""
    dates = [results.wells.readings["date"].max()] if results.wells else []
    dates += [results.storage.series["month"].max()] if results.storage else []
    dates += [results.simulation.status["date"].max()] if results.simulation else []
    return max(map(pd.Timestamp, dates))


def _facts(results: Results, units: Units) -> Iterator[str]:
    if results.trends is not None and (area_km2 := results.trends["area_km2"].dropna()).size:
        yield units.area.size(area_km2.iloc[0])
    if results.wells:
        yield count(len(results.wells.sites), "well")
        if results.water_table and (unread := results.wells.unread_sites) is not None and len(unread):
            yield f"{len(unread):,} more without readings"
        if len(dates := results.wells.readings["date"]):
            yield f"Readings to {day(dates.max())}"
    if results.storage:
        yield f"GRACE to {month(results.storage.series['month'].max())}"
