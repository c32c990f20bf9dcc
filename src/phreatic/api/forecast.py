"""Weekly forecasts in memory."""

from datetime import date
from typing import Any

from pydantic import Field

from phreatic.api.settings import checked
from phreatic.config.forecast import Forecast
from phreatic.forecast.chain import fit_forecaster
from phreatic.forecast.fitted import FittedForecaster
from phreatic.forecast.models.catalogue import make_methods
from phreatic.weather.record import Weather
from phreatic.wells.observations import Wells
from phreatic.wells.weekly import screened_weeks


class _Settings(Forecast):
    test: tuple[date, date] | None = None  # type: ignore[assignment]
    seed: int = Field(0, ge=0, lt=2**31)
    screen: bool = True


class Forecaster:
    """Forecasts of weekly mean heads, 1 to 12 weeks ahead, with 90% intervals.

    The settings are the keys of the config's `forecast` section, with `seed` and `screen`. Without `test`,
    the models are scored on the last year, or on the last fifth of a record under five years.
    """

    def __init__(self, **settings: Any) -> None:
        self._settings = checked(_Settings, settings)

    def fit(self, wells: Any, weather: Any = None) -> FittedForecaster:
        """Score the models on the test period, refit them on all readings, and return them.

        `wells` come from `read_wells`, or are heads in metres by date: a Series, or a table with a column
        for each well. `weather` comes from `read_weather`, or is a table by date.
        """
        chosen = self._settings
        settings = chosen.fitted_settings
        screen = settings.pop("screen")
        gpus = int(chosen.network.device != "cpu")
        methods = make_methods(chosen.candidates, chosen.network_settings, chosen.seed, gpus)
        wells = Wells.of(wells)
        weekly, _ = screened_weeks(wells.readings, wells.sites, screen, settings["test"])
        weather = None if weather is None else Weather.of(weather)
        return fit_forecaster(weekly, weather, methods, settings, screen)

    def __repr__(self) -> str:
        given = self._settings.model_dump(mode="json", exclude_defaults=True)
        return f"Forecaster({', '.join(f'{key}={value!r}' for key, value in given.items())})"
