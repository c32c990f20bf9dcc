"""The weekly heads that forecasts start from."""

from datetime import date, timedelta

import pandas as pd

from phreatic.arrays import day_numbers
from phreatic.wells.decisions import decide, log_decisions, stack
from phreatic.wells.hindsight.misread import without_misread_wells
from phreatic.wells.resample import WeeklyMeans, weekly_means
from phreatic.wells.screen import DRY, screen_for_forecasts
from phreatic.wells.span import ahead_of_network


def screened_weeks(
    readings: pd.DataFrame, sites: pd.DataFrame, screen: bool, test: tuple[date, date] | None = None
) -> tuple[WeeklyMeans, pd.DataFrame]:
    """The weekly means of the readings that pass the screening, and the decisions on the others.

    Whether a whole well is misread is judged by the readings before the week in which `test` begins.
    """
    misread = decide(readings[:0], "")
    if screen:
        monday = pd.Timestamp(test[0] - timedelta(test[0].weekday())) if test else None
        readings, misread = without_misread_wells(readings, sites, "forecast", monday)
    well = readings["well_id"].astype("category").cat.codes.to_numpy()
    ahead = ahead_of_network(well, day_numbers(readings["date"]))
    kept, faults = screen_for_forecasts(readings[~ahead] if ahead.any() else readings, sites, screen)
    weekly = weekly_means(kept, sites)
    early = kept[kept["date"] < weekly.indexes["time"][0]]
    unused = stack(
        [
            decide(readings[ahead], "ahead of the other wells", "unused", job="forecast"),
            decide(early, "long before the other wells", "unused", job="forecast"),
        ]
    )
    log_decisions(unused)

    lasts = kept[kept["well_id"].ne(kept["well_id"].shift(-1))]
    dry = lasts.merge(faults.loc[faults["reason"] == DRY, ["well_id", "date"]])["well_id"]
    weekly["dry"] = "well", weekly.indexes["well"].isin(dry), {"long_name": "dry at its last reading"}
    return weekly, stack([misread, faults, unused])
