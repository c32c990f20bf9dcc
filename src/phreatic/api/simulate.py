"""Heads simulated from weather and pumping, in memory."""

from typing import Any

from pydantic import Field

from phreatic.api.settings import checked
from phreatic.config.simulate import SimulatorSettings
from phreatic.simulate.chain import fit_wells, join_fits, plan_simulation
from phreatic.simulate.fitted import FittedSimulator
from phreatic.weather.record import Weather
from phreatic.wells.hindsight.chain import screen_with_hindsight
from phreatic.wells.observations import Wells


class _Settings(SimulatorSettings):
    seed: int = Field(0, ge=0, lt=2**31)
    screen: bool = True


class Simulator:
    """Daily heads from rain, temperature, evaporation, pumping and river stage, with 90% intervals.

    The settings are the keys of the config's `simulate` section, with `seed` and `screen`. Scenarios are
    asked of the fitted model.
    """

    def __init__(self, **settings: Any) -> None:
        self._settings = checked(_Settings, settings)

    def fit(self, wells: Any, weather: Any) -> FittedSimulator:
        """Score each well on its later years, fit it to all of them, and return the model.

        `wells` come from `read_wells`, or are heads in metres by date: a Series, or a table with a column
        for each well. `weather` comes from `read_weather`, or is a table by date.
        """
        chosen = self._settings
        wells = screen_with_hindsight(Wells.of(wells), find_faults=chosen.screen)
        plan = plan_simulation(wells, Weather.of(weather), **chosen.plan_settings)
        return join_fits(plan.network, [fit_wells(plan)], chosen.outlook_months, chosen.seed)

    def __repr__(self) -> str:
        given = self._settings.model_dump(mode="json", exclude_defaults=True)
        return f"Simulator({', '.join(f'{key}={value!r}' for key, value in given.items())})"
