"""The daily water balance from snow to aquifer, run for many parameter sets at once.

The last axis of every array holds up to `MAX_LANES` parameter sets, which are run side by side.
"""

from typing import Any

import numpy as np

from phreatic.compiled import compiled, inlined, single
from phreatic.hydrology.aquifer import drained_day, reservoir_day, uptake_day
from phreatic.hydrology.snow import ONE, ZERO, snow_day
from phreatic.hydrology.soil import recharge_day, soil_day

MAX_LANES = 64

PARAMETERS = (
    "melt_point_c",  # at the station, for the middle one of three bands of height
    "band_step_c",
    "melt_mm_per_degree",
    "soil_mm",
    "crop_factor",  # multiplies the potential evaporation
    "leakiness",
    "bypass",
    "stress_wetness",
    "runoff_per_mm",
    "uptake",  # the share of the evaporation that a dry soil leaves unmet which groundwater supplies
    "uptake_fading",
    "lag",  # the share of recharge that shows a day later, as gauges and wells are read at different hours
    "delay_days",  # the residence time of each of two reservoirs in the unsaturated zone
    "second_delay",  # the share of recharge that passes through the second of them too
    "aquifer_days",
    "drain_level",  # above the aquifer's usual content, in its usual swings
    "drain_speed",  # as a multiple of the aquifer's own drainage
    "layer_level",  # where the storage coefficient may change, given as the drain level is
    "fast_days",  # local flow, and
    "slow_days",  # regional flow: two more reservoirs that the same recharge may be felt through
)
_TOTALS = ("evaporated_mm", "run_off_mm", "recharged_mm", "demanded_mm")
_LAND = ("snow_low", "snow_middle", "snow_high", *_TOTALS, "wetness")
_AQUIFER = ("aquifer", "above_layer", "below_layer", "fast", "slow", "taken_up_mm")
_UNSATURATED = ("yesterday", "first_delay", "second_delay", "usual_recharge", "usual_demand")
STORES = _LAND + _AQUIFER + _UNSATURATED
"""What a run carries from day to day. The names that end in `_mm` are running totals."""

HEAD_STORES = slice(STORES.index("wetness"), STORES.index("slow") + 1)
"""A head is a weighted sum of these."""

_DERIVED = ("rate", "drain_rate", "delay_rate", "fast_rate", "slow_rate", "usual", "drain", "layer", "fading")
_PARAMETER_RECORD, _STORE_RECORD, _AQUIFER_RECORD = (
    np.dtype([(name, "float32", MAX_LANES) for name in names]) for names in (PARAMETERS, STORES, _DERIVED)
)
_LAND_ROWS, _PARAMETER_CELLS, _STORE_CELLS = len(_LAND), len(PARAMETERS) * MAX_LANES, len(STORES) * MAX_LANES
_DERIVED_CELLS = len(_DERIVED) * MAX_LANES
_THIRD, _DRIZZLE_MM, _WET_SPELL_DAYS, _LAYER_SWING = single(1 / 3, 0.02, 40, 0.6)


def run_stores(
    weather: np.ndarray,
    parameters: np.ndarray,
    days: np.ndarray,
    start: np.ndarray | None = None,
    every_store: bool = False,
) -> np.ndarray:
    """The `HEAD_STORES`, or every store, at the end of the rising `days`, shaped (run, day, store, lane).

    `weather` is (run, 3, day): precipitation, temperature and potential evaporation. `parameters` are
    (run, parameter, lane) and `start` is (run, store, lane). Any of them may have a single run, which then
    serves all. Without `start`, the aquifer begins in balance with the run's mean recharge.
    """
    if days[0] < 0 or days[-1] >= weather.shape[-1]:
        raise IndexError("The days must lie within the weather.")
    settle = start is None
    if start is None:
        start = np.zeros((1, len(STORES), parameters.shape[2]))
        start[:, STORES.index("wetness")] = 0.7
    weather, parameters, start = (
        np.require(part, "float32", ["C", "W"]) for part in (weather, parameters, start)
    )
    stores = slice(0, len(STORES)) if every_store else HEAD_STORES
    runs = max(len(weather), len(parameters), len(start))
    kept = np.empty((runs, len(days), stores.stop - stores.start, parameters.shape[2]), "float32")
    _run(weather, parameters, start, np.require(days, "int64", ["C", "W"]), settle, stores.start, kept)
    return kept


def settled_stores(weather: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """The `start` (store, lane) in balance with one run's `weather`, for `parameters` (parameter, lane)."""
    return run_stores(weather, parameters[None], np.array([0, weather.shape[-1] - 1]), every_store=True)[0, 0]


@compiled
def _run(
    weather: np.ndarray,
    parameters: np.ndarray,
    start: np.ndarray,
    days: np.ndarray,
    settle: bool,
    first: int,
    kept: np.ndarray,
) -> None:
    # Local arrays of a fixed size let the compiler prove that the lanes are independent.
    values, state = np.empty(_PARAMETER_CELLS, np.float32), np.empty(_STORE_CELLS, np.float32)
    derived, lanes = np.empty(_DERIVED_CELLS, np.float32), min(parameters.shape[2], MAX_LANES)
    flows = np.empty((days[-1] + 1, 2, lanes), np.float32)
    for run in range(len(kept)):
        p, s = values.view(_PARAMETER_RECORD)[0], state.view(_STORE_RECORD)[0]
        aquifer, station = derived.view(_AQUIFER_RECORD)[0], run % len(weather)
        _fill(values, parameters, run % len(parameters))
        _fill(state, start, run % len(start))
        at = 0
        for day in range(len(flows)):
            rain_mm, air_c = weather[station, 0, day], weather[station, 1, day]
            pet_mm = weather[station, 2, day]
            for lane in range(lanes):
                flows[day, 0, lane], flows[day, 1, lane] = _land_day(p, s, lane, rain_mm, air_c, pet_mm)
            if day == days[at]:
                _keep(state, first, _LAND_ROWS, first, kept, run, at)
                at += 1
        for lane in range(lanes):
            if settle:
                s.usual_recharge[lane] = s.recharged_mm[lane] / len(flows)
                s.usual_demand[lane] = s.demanded_mm[lane] / len(flows)
            _shape_aquifer(p, s, aquifer, lane, settle)
        at = 0
        for day in range(len(flows)):
            for lane in range(lanes):
                _aquifer_day(p, s, aquifer, lane, flows[day, 0, lane], flows[day, 1, lane])
            if day == days[at]:
                _keep(state, _LAND_ROWS, first + kept.shape[2], first, kept, run, at)
                at += 1


@inlined
def _fill(cells: np.ndarray, given: np.ndarray, run: int) -> None:
    for row in range(given.shape[1]):
        for lane in range(given.shape[2]):
            cells[row * MAX_LANES + lane] = given[run, row, lane]


@inlined
def _keep(state: np.ndarray, low: int, high: int, first: int, kept: np.ndarray, run: int, at: int) -> None:
    for row in range(low, high):
        for lane in range(kept.shape[3]):
            kept[run, at, np.uint64(row - first), lane] = state[np.uint64(row * MAX_LANES + lane)]


@inlined
def _land_day(p: Any, s: Any, lane: int, rain_mm: float, air_c: float, pet_mm: float) -> tuple[float, float]:
    """The day's recharge, and the demand that roots put on groundwater."""
    warmth_c, step_c, melt = air_c - p.melt_point_c[lane], p.band_step_c[lane], p.melt_mm_per_degree[lane]
    s.snow_low[lane], low_mm = snow_day(s.snow_low[lane], rain_mm, warmth_c + step_c, melt)
    s.snow_middle[lane], middle_mm = snow_day(s.snow_middle[lane], rain_mm, warmth_c, melt)
    s.snow_high[lane], high_mm = snow_day(s.snow_high[lane], rain_mm, warmth_c - step_c, melt)
    demand_mm = pet_mm * p.crop_factor[lane]
    s.wetness[lane], drained_mm, evaporation_mm = soil_day(
        s.wetness[lane],
        (low_mm + middle_mm + high_mm) * _THIRD,
        demand_mm,
        p.soil_mm[lane],
        p.leakiness[lane],
        p.bypass[lane],
        p.stress_wetness[lane],
    )
    recharge_mm = recharge_day(drained_mm, p.runoff_per_mm[lane])
    s.evaporated_mm[lane] += evaporation_mm
    s.run_off_mm[lane] += drained_mm - recharge_mm
    s.recharged_mm[lane] += recharge_mm
    unmet_mm = p.uptake[lane] * (demand_mm - evaporation_mm)
    s.demanded_mm[lane] += unmet_mm
    return recharge_mm, unmet_mm


@inlined
def _rate(residence_days: float) -> float:
    return ONE - np.exp(-ONE / residence_days)


@inlined
def _shape_aquifer(p: Any, s: Any, aquifer: Any, lane: int, settle: bool) -> None:
    """Levels are set by the usual recharge, so that one range of parameters suits every climate."""
    recharge, demand, days = s.usual_recharge[lane], s.usual_demand[lane], p.aquifer_days[lane]
    swing = (recharge + demand + _DRIZZLE_MM) / np.sqrt(ONE + days / _WET_SPELL_DAYS)
    rate, drain_rate = _rate(days), _rate(days / p.drain_speed[lane])
    drained = drain_rate / (drain_rate + rate) * max(-p.drain_level[lane] * swing, ZERO)
    aquifer.rate[lane], aquifer.drain_rate[lane] = rate, drain_rate
    aquifer.usual[lane] = recharge - demand - drained
    aquifer.drain[lane] = recharge - demand + p.drain_level[lane] * swing
    aquifer.layer[lane] = aquifer.usual[lane] + p.layer_level[lane] * swing * _LAYER_SWING
    aquifer.fading[lane] = p.uptake_fading[lane] / swing
    aquifer.delay_rate[lane] = _rate(p.delay_days[lane])
    aquifer.fast_rate[lane], aquifer.slow_rate[lane] = _rate(p.fast_days[lane]), _rate(p.slow_days[lane])
    if settle:
        s.yesterday[lane] = s.first_delay[lane] = s.second_delay[lane] = s.fast[lane] = recharge
        s.aquifer[lane], s.slow[lane] = aquifer.usual[lane], recharge - demand


@inlined
def _aquifer_day(p: Any, s: Any, aquifer: Any, lane: int, recharge_mm: float, demand_mm: float) -> None:
    arriving_mm = recharge_mm + p.lag[lane] * (s.yesterday[lane] - recharge_mm)
    uptake_mm = uptake_day(demand_mm, aquifer.usual[lane] - s.aquifer[lane], aquifer.fading[lane])
    first = reservoir_day(s.first_delay[lane], arriving_mm, aquifer.delay_rate[lane])
    second = reservoir_day(s.second_delay[lane], first, aquifer.delay_rate[lane])
    inflow_mm = first + p.second_delay[lane] * (second - first) - uptake_mm
    content = drained_day(
        s.aquifer[lane], inflow_mm, aquifer.rate[lane], aquifer.drain[lane], aquifer.drain_rate[lane]
    )
    s.yesterday[lane], s.first_delay[lane], s.second_delay[lane] = recharge_mm, first, second
    s.aquifer[lane] = content
    s.above_layer[lane] = max(content - aquifer.layer[lane], ZERO)
    s.below_layer[lane] = min(content - aquifer.layer[lane], ZERO)
    s.fast[lane] = reservoir_day(s.fast[lane], arriving_mm, aquifer.fast_rate[lane])
    s.slow[lane] = reservoir_day(s.slow[lane], second - uptake_mm, aquifer.slow_rate[lane])
    s.taken_up_mm[lane] += uptake_mm
