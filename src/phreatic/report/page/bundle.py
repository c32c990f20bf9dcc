"""The page's script, and the data that it draws."""

from importlib.resources import files
from typing import Any

import pandas as pd

from phreatic.report.names import area_label
from phreatic.report.page.classes import CLASSES, NOT_JUDGED, OUTLOOK_CHANCES
from phreatic.report.page.geography import geography
from phreatic.report.page.layers import grid_layers
from phreatic.report.page.register import register, register_data
from phreatic.report.page.results import Results
from phreatic.report.page.series import PLACES_PER_BLOCK, area_series, packed_series, well_series
from phreatic.report.page.trends import trends_of
from phreatic.report.page.trust import BETWEEN_WELLS, GOOD_SKILL, POOR, WATER_TABLE, grades
from phreatic.report.page.words import UNITS

# The files share one scope, and load in this order.
PARTS = """data state words drawing saving chart colours grids layers cartography map facts well place table
search main"""


def script() -> str:
    folder = files("phreatic.report.page") / "script"
    return "\n".join((folder / f"{part}.js").read_text("utf-8") for part in PARTS.split())


def _first_layer(results: Results) -> str:
    """The model's trends where it has a clear one for the region, and otherwise the measured ones."""
    model = [
        trend for trend in trends_of(results.trends) if (trend.area, trend.quantity) == ("region", "level")
    ]
    if model and model[0].is_clear and results.storage:
        maps = results.storage.trends
        if (maps["level_trend_lower"] * maps["level_trend_upper"] > 0).any():
            return "level_trend"
    return "well_trend" if results.wells else "gws_trend"


def script_data(results: Results) -> dict[str, Any]:
    wells = register(results, results.wells) if results.wells else None
    of_areas = [series for series in area_series(results) if series.rows["day"].nunique() > 1]
    areas = pd.Index(dict.fromkeys(area for series in of_areas for area in series.rows["place"].unique()))
    poor = [grade.subject for grade in grades(results, UNITS["metric"]) if grade.grade == POOR]
    return {
        "units": {name: units._asdict() for name, units in UNITS.items()},
        "classes": {name: (*classes, NOT_JUDGED) for name, classes in CLASSES.items()},
        "outlookChances": OUTLOOK_CHANCES,
        "goodSkill": GOOD_SKILL,
        "withoutSkill": bool(results.reconstruction and not results.reconstruction.has_skill),
        "poorBetweenWells": BETWEEN_WELLS in poor,
        "poorWaterTables": [
            name.removeprefix(WATER_TABLE).removeprefix(", ") for name in poor if name.startswith(WATER_TABLE)
        ],
        "geography": geography(results, wells),
        "grids": grid_layers(results),
        "firstLayer": _first_layer(results),
        "placesPerBlock": PLACES_PER_BLOCK,
        "areas": [area_label(area).replace("region (", "Whole region (", 1) for area in areas],
        "areaSeries": packed_series(of_areas, areas),
        "wells": {"id": []} if wells is None else register_data(wells),
        "wellSeries": {} if wells is None else packed_series(list(well_series(results, wells)), wells.index),
    }
