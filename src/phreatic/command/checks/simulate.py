"""Checks of the simulation."""

import logging
from typing import Any

from phreatic.simulate.chain import plan_simulation
from phreatic.simulate.scenario_files import read_scenarios
from phreatic.simulate.step3_validate import earlier_years
from phreatic.weather.record import Weather
from phreatic.wells.hindsight.chain import screen_with_hindsight
from phreatic.wells.observations import Wells

log = logging.getLogger(__name__)


def check_simulation(study: Any, wells: Wells, weather: Weather) -> None:
    library = logging.getLogger("phreatic.wells")
    library.setLevel(logging.ERROR)  # the screening has told its findings already
    try:
        wells = screen_with_hindsight(
            wells, study.reconstruct and study.reconstruct.training, study.wells.screen
        )
    finally:
        library.setLevel(logging.NOTSET)
    plan = plan_simulation(wells, weather, **study.simulate.plan_settings)
    network = plan.network
    tested = sum(earlier_years(network, well) is not None for well in range(len(network.records)))
    log.info(
        "%d wells will be simulated, and %d have enough readings for a test", len(network.records), tested
    )
    for name in weather.predictors:
        log.info("The effect of %s is: %s", name, plan.shared.effects[name])
    read_scenarios(study.simulate.scenario_settings, network.weather, network.sites)
