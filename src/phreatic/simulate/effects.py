"""What the wells of a network share: what each predictor does, and how far a head usually moves."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from phreatic.files.stored import Stored
from phreatic.simulate.drivers import Effect
from phreatic.simulate.step1_records import Network, Record
from phreatic.simulate.step2_calibrate import calibrate
from phreatic.tables.headings import plain
from phreatic.weather.variables import WEATHER

USUAL_SPREAD_M = 1.0
"""For a network in which no well was read for two years."""
LEAST_SPREAD_M = 0.005
STRONG_EVIDENCE = 7.0
"""Odds of about 30 to 1. On less, pumping acts in proportion."""
_VOTERS, _STEPS, _LOUDEST = 9, 4, 30.0


@dataclass(frozen=True)
class Shared(Stored):
    effects: dict[str, Effect]
    """Of every variable. The weather's act through recharge, which raises heads."""
    spread_m: float

    def spread_of_m(self, record: Record) -> float:
        """The standard deviation of a well's head. A brief record borrows from the network's."""
        unseen = max(1 - np.ptp(record.day) / 730, 0) ** 2 + 1 / len(record.day) ** 2
        return max(float(np.sqrt(record.head_m.var() + min(unseen, 1) * self.spread_m**2)), LEAST_SPREAD_M)


def learn_shared(network: Network, records: dict[int, Record], stated: dict[str, Effect]) -> Shared:
    """From the `records`, by the position of their wells. A predictor called pumping is known to be that."""
    spreads_m = [record.head_m.std() for record in records.values() if np.ptp(record.day) >= 730]
    effects: dict[str, Effect] = dict.fromkeys(WEATHER, "raises")
    shared = Shared(effects | stated, float(np.median(spreads_m)) if spreads_m else USUAL_SPREAD_M)
    read = slice(
        max((record.day[-1] for record in records.values()), default=network.day[0]) - network.day[0] + 1
    )
    for name in (name for name in network.weather.predictors if name not in stated):
        evidence, values = (
            partial(_evidence, network, records, shared, name),
            network.weather.variables[name].values[read],
        )
        if plain(name) != "pumping" and evidence("lowers", "raises").clip(-_LOUDEST, _LOUDEST).sum() <= 0:
            shared.effects[name] = "raises"
        elif plain(name) != "pumping" and not 0 <= np.nanmin(values) <= np.nanmax(values) / 2:
            shared.effects[name] = "lowers"  # it never comes near 0, so that is no natural state
        else:
            # Pumps that are often off show the natural head, and cannot show a curve.
            runs_on = np.mean(values > 0) > 0.9 * np.mean(np.isfinite(values))
            levels_off = runs_on and np.median(evidence("basin_pumping", "pumping")) > STRONG_EVIDENCE
            shared.effects[name] = "basin_pumping" if levels_off else "pumping"
    return shared


def _evidence(
    network: Network, records: dict[int, Record], shared: Shared, name: str, effect: Effect, rival: Effect
) -> np.ndarray:
    """At some of the wells, twice the log of how much more probable the readings are under `effect`."""
    voters = [well for well, record in records.items() if name in network.known_at(well, record)]
    evidence = []
    for well in voters[:: -(-len(voters) // _VOTERS) or 1]:
        record, spread_m = records[well], shared.spread_of_m(records[well])
        # A deep head is no sign of pumping, unless it lies below the sea, where nature cannot put it.
        if not record.head_m.mean() < 0 < record.ground_m:
            record = replace(record, ground_m=np.nan)
        others = {
            other: shared.effects[other]
            for other in network.known_at(well, record)
            if other in shared.effects
        }
        drivers = network.drivers(well, others | {name: rival}, record.day[-1], stand_ins=1)
        # Both searches go on from the same place, so that neither wins by a luckier path.
        start = calibrate(record, drivers, others | {name: rival}, spread_m, steps=_STEPS).position
        own, other = (
            calibrate(record, drivers, others | {name: one}, spread_m, start, 1).cost
            for one in (effect, rival)
        )
        evidence.append(other - own)
    return np.array(evidence or [0.0])
