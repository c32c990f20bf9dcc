"""Checks of the forecast."""

from typing import Any

from phreatic.forecast.record import prepare_record
from phreatic.wells.resample import weekly_means
from phreatic.wells.screen import screen_for_forecasts


def check_forecast(study: Any, wells: Any, weather: Any) -> None:
    readings, _ = screen_for_forecasts(wells.readings, wells.sites, study.wells.screen)
    settings = study.forecast.record_settings
    prepare_record(weekly_means(readings, wells.sites), weather, **settings, seed=study.seed)
