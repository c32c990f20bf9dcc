"""The weekly heads that forecasts start from."""

import pandas as pd

from phreatic.wells.resample import WeeklyMeans, weekly_means
from phreatic.wells.screen import screen_for_forecasts


def screened_weeks(
    readings: pd.DataFrame, sites: pd.DataFrame, screen: bool
) -> tuple[WeeklyMeans, pd.DataFrame]:
    """The weekly means of the readings that pass the screening, and the decisions on the others."""
    readings, decisions = screen_for_forecasts(readings, sites, screen)
    return weekly_means(readings, sites), decisions
