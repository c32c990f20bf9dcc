"""Checks of the forecast."""

from typing import Any

from phreatic.forecast.step1_prepare import prepare_record
from phreatic.weather.record import Weather
from phreatic.wells.observations import Wells
from phreatic.wells.weekly import screened_weeks


def check_forecast(study: Any, wells: Wells, weather: Weather | None) -> None:
    weekly, _ = screened_weeks(wells.readings, wells.sites, study.wells.screen, study.forecast.test)
    prepare_record(weekly, weather, **study.forecast.record_settings, seed=study.seed)
