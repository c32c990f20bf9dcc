"""The classes that wells are sorted into. Maps, bars and tables share their names and colours."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from phreatic.report.page.results import Results


class Class(NamedTuple):
    name: str
    colour: str
    """Empty for a hollow mark."""


NOT_JUDGED = Class("Not judged", "")
DROUGHT = (
    Class("Much below normal", "#9e2a1f"),
    Class("Below normal", "#eda15f"),
    Class("Normal", "#c9d3cf"),
    Class("Above normal", "#7db4d8"),
    Class("Much above normal", "#1f5c99"),
)
FORECAST = (Class("Dry", "#4a1610"), Class("Heading low", "#cf5a32"), Class("Not low", "#7db4d8"))
OUTLOOK = (Class("Likely low", "#9e2a1f"), Class("May be low", "#eda15f"), Class("Unlikely low", "#7db4d8"))
OUTLOOK_CHANCES = (0.5, 0.2, 0)
"""The least chance of lying under the usual low that each class of `OUTLOOK` takes."""
CLASSES = {"drought": DROUGHT, "forecast": FORECAST, "outlook": OUTLOOK}


def classes_of_wells(results: Results) -> dict[str, pd.Series]:
    """For those of `CLASSES` that the study has, the name of each well's class, by its id."""
    found = {}
    if simulation := results.simulation:
        wells = simulation.status["well_id"]
        found["drought"] = simulation.present.set_index("well_id")["class"].str.capitalize().reindex(wells)
        chance = simulation.last_outlook.set_index("well_id")["chance_below_usual"].reindex(wells)
        names = np.select([chance >= least for least in OUTLOOK_CHANCES], [x.name for x in OUTLOOK], "")
        found["outlook"] = pd.Series(names, chance.index).where(chance.notna())
    if results.forecast:
        names_of = {
            verdict: kind.name for verdict, kind in zip(("dry", "low", "not low"), FORECAST, strict=True)
        }
        found["forecast"] = results.forecast.by_well["verdict"].map(names_of)
    return {name: classes.astype(object).fillna(NOT_JUDGED.name) for name, classes in found.items()}
