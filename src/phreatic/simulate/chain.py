"""The simulation's steps in their order. The library runs them on all wells, and the rules on batches."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from phreatic.errors import InputError
from phreatic.files.stored import Stored
from phreatic.simulate.drivers import PUMPING, Effect
from phreatic.simulate.effects import Shared, learn_shared
from phreatic.simulate.fitted import FittedSimulator
from phreatic.simulate.results import SimulatedWells, results_of
from phreatic.simulate.step1_records import Network, gather_network
from phreatic.simulate.step3_validate import EXPLAINED, WellFit, calibrate_intervals, earlier_years, fit_well
from phreatic.simulate.triggers import trigger_levels_m
from phreatic.tables.headings import plain
from phreatic.tables.layout import listed
from phreatic.weather.record import Weather
from phreatic.wells.observations import Wells

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SimulationPlan(Stored):
    network: Network
    before_tests: Shared
    """Learnt without the readings that wells are tested on."""
    shared: Shared


@dataclass(frozen=True)
class WellFits(Stored):
    by_position: dict[int, WellFit]


def plan_simulation(
    wells: Wells,
    weather: Weather,
    effects: Mapping[str, Effect],
    trigger_head: str | None = None,
    trigger_depth: str | None = None,
) -> SimulationPlan:
    """Step 1, and what all wells share. `wells` are screened."""
    network = gather_network(wells, weather, trigger_levels_m(wells, trigger_head, trigger_depth))
    predictors = {plain(name): name for name in network.weather.predictors}
    if unknown := [name for name in effects if plain(name) not in predictors]:
        raise InputError(
            f"effects: the weather has no predictor {unknown[0]}. "
            f"It has {listed(predictors.values()) or 'none'}."
        )
    stated = {predictors[plain(name)]: effect for name, effect in effects.items()}
    for name in (name for key, name in predictors.items() if stated.get(name, key) in PUMPING):
        if np.nansum(network.weather.variables[name].values) < 0:
            raise InputError(
                f"{name} is mostly negative. Give what is pumped out as positive numbers or, if a "
                f"higher value raises heads, set effects to {{{name}: raises}}."
            )
    earlier = {
        well: record for well in range(len(network.records)) if (record := earlier_years(network, well))
    }
    before_tests, shared = (
        learn_shared(network, records, stated) for records in (earlier, dict(enumerate(network.records)))
    )
    return SimulationPlan(network, before_tests, shared)


def batch_of(network: Network, batch: str) -> np.ndarray:
    """The wells of a batch such as `2-of-8`. They lie close together, as neighbours help to fill gaps."""
    number, count = map(int, batch.split("-of-"))
    order = KDTree(network.sites[["lon", "lat"]].fillna(0)).indices
    return np.sort(np.array_split(order, count)[number - 1])


def fit_wells(plan: SimulationPlan, batch: str = "1-of-1") -> WellFits:
    """Steps 2 and 3. No well's fit depends on the batches."""
    with threadpool_limits(1):  # the matrices are too small for threads to pay
        wells = batch_of(plan.network, batch).tolist()
        return WellFits(
            {well: fit_well(plan.network, well, plan.before_tests, plan.shared) for well in wells}
        )


def join_fits(
    network: Network, batches: Sequence[WellFits], outlook_months: int, seed: int
) -> FittedSimulator:
    fits = {well: fit for batch in batches for well, fit in batch.by_position.items()}
    wells = np.arange(len(network.records))
    return FittedSimulator(
        network, calibrate_intervals([fits[well] for well in sorted(fits)]), wells, outlook_months, seed
    )


def simulate_wells(
    model: FittedSimulator, scenarios: Mapping[str, dict[str, Any]], batch: str = "1-of-1"
) -> SimulatedWells:
    """Steps 4 to 9. Each scenario is the keywords of the model's `scenario`."""
    if not len(wells := batch_of(model.network, batch)):
        return SimulatedWells([])
    with threadpool_limits(1):
        return SimulatedWells([results_of(replace(model, wells=wells), scenarios)])


def tell(model: FittedSimulator) -> None:
    for line in repr(model).splitlines():
        log.info("%s", line.strip())
    scores = model.scores
    for status, wells in scores[scores["status"] != EXPLAINED].groupby("status")["well_id"]:
        log.warning(
            "%d of %d wells get heads, but no attribution or scenario (%s): %s",
            len(wells),
            len(scores),
            status,
            listed(wells),
        )
