"""The page's script, and the data that it draws."""

from importlib.resources import files
from typing import Any

import pandas as pd

from phreatic.report.names import area_label
from phreatic.report.page.classes import CLASSES, NOT_JUDGED
from phreatic.report.page.geography import geography
from phreatic.report.page.layers import grid_layers
from phreatic.report.page.register import register, register_data
from phreatic.report.page.results import Results
from phreatic.report.page.series import PLACES_PER_BLOCK, area_series, packed_series, well_series
from phreatic.report.page.trends import in_order, trends_of
from phreatic.report.page.trust import FAIR_SKILL, GOOD_COVERAGE, GOOD_SKILL
from phreatic.report.page.words import UNITS

# The files share one scope, and each uses only those before it.
PARTS = "data state words drawing saving chart colours layers cartography map well place table search main"


def script() -> str:
    folder = files("phreatic.report.page") / "script"
    return "\n".join((folder / f"{part}.js").read_text("utf-8") for part in PARTS.split())


def _first_layer(results: Results) -> str:
    """The map that bears out the headline."""
    regional = {trend.quantity: trend for trend in trends_of(results.trends) if trend.area == "region"}
    levels = in_order(regional.get("measured_level"), regional.get("level"))
    if "level" in regional and (levels[0] is regional["level"] or regional["level"].is_clear):
        return "level_trend"
    return "well_trend" if results.wells else "gws_trend"


def script_data(results: Results) -> dict[str, Any]:
    wells = register(results, results.wells) if results.wells else None
    of_areas = [series for series in area_series(results) if series.rows["day"].nunique() > 1]
    areas = pd.Index(dict.fromkeys(area for series in of_areas for area in series.rows["place"].unique()))
    return {
        "units": {name: units._asdict() for name, units in UNITS.items()},
        "classes": {name: (*classes, NOT_JUDGED) for name, classes in CLASSES.items()},
        "grades": {"goodSkill": GOOD_SKILL, "fairSkill": FAIR_SKILL, "goodCoverage": GOOD_COVERAGE},
        "geography": geography(results, wells),
        "grids": grid_layers(results),
        "firstLayer": _first_layer(results),
        "placesPerBlock": PLACES_PER_BLOCK,
        "areas": [area_label(area).replace("region (", "Whole region (", 1) for area in areas],
        "areaSeries": packed_series(of_areas, areas),
        "wells": {"id": []} if wells is None else register_data(wells),
        "wellSeries": {} if wells is None else packed_series(list(well_series(results, wells)), wells.index),
    }
