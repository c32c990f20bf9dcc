"""Which station serves each well, and how a nearby station fills another's gaps."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from phreatic.tables.cells import match_ids
from phreatic.weather.daily import DailyValues, Serves
from phreatic.weather.rows import Station
from phreatic.weather.variables import TOTALS, WEATHER

log = logging.getLogger(__name__)

ALL_WELLS = "all wells"
REACH_KM = 500
"""About the width of a weather system. A station further away says nothing about a single day."""
_KM_PER_RADIAN = 6371
# How a station compares with its lender is drawn toward "alike" by this much made-up evidence.
_ALIKE_MM, _ALIKE_DAYS = 50, 3
_FIRST_SHARED_DAYS = 730


class Network(NamedTuple):
    """One variable at the stations that give it."""

    stations: Sequence[Station]
    daily: DailyValues


class Served(NamedTuple):
    variables: dict[str, DailyValues]
    stations: pd.DataFrame
    well_station: pd.Series


def serve_wells(networks: Mapping[str, Network], sites: pd.DataFrame) -> Served:
    """Wells that draw every variable from the same places share one station."""
    ids, points = pd.Index(sites["well_id"], dtype="str"), sites[["lon", "lat"]].to_numpy(float)
    chosen, filled, positions = {}, {}, {}
    for name, network in networks.items():
        own = _own_stations(network.stations, ids)
        positions[name] = _positions(network.stations, own, points)
        chosen[name] = _choose(name, network, own, points, positions[name])
        filled[name] = (
            _fill_gaps(name, network, np.unique(chosen[name][chosen[name] >= 0]), positions[name])
            if name in WEATHER
            else network.daily
        )
    station = pd.DataFrame(chosen).groupby(list(chosen), sort=False).ngroup().to_numpy()
    firsts = np.unique(station, return_index=True)[1]

    stations = pd.DataFrame(points, columns=["lon", "lat"]).groupby(station).mean().reset_index(drop=True)
    names: list[dict[str, None]] = [{} for _ in firsts]
    variables = {}
    for name, network in reversed(list(networks.items())):
        used = chosen[name][firsts]
        for number, source in enumerate(used):
            if source >= 0 and (given := network.stations[source]).name:
                names[number] = {given.name: None, **names[number]}
                stations.iloc[number] = given.position or stations.iloc[number]
        kinds = {network.stations[source].serves for source in used if source >= 0}
        serves: Serves = "named" if "named" in kinds else "all" if kinds == {"all"} else "nearest"
        variables[name] = replace(filled[name].take(used, axis=1), serves=serves)
    stations.insert(0, "name", [" + ".join(parts) or ALL_WELLS for parts in names])
    variables = {name: variables[name] for name in networks}
    return Served(variables, stations, pd.Series(station, ids.rename("well_id"), name="station"))


def _own_stations(stations: Sequence[Station], ids: pd.Index) -> np.ndarray:
    """The station that names each well, or -1."""
    named = {well: number for number, station in enumerate(stations) for well in station.wells}
    return np.array([*named.values(), -1])[match_ids(ids, pd.Index(list(named), dtype="str"))]


def _positions(stations: Sequence[Station], own: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A station without coordinates lies at its well."""
    positions = np.full((len(stations), 2), np.nan)
    positions[own[own >= 0]] = points[own >= 0]
    for number, station in enumerate(stations):
        positions[number] = station.position or positions[number]
    return positions


def distances_km(point: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Infinite where a position is unknown."""
    (lon, lat), (lons, lats) = np.radians(point), np.radians(others).T
    cosine = np.sin(lat) * np.sin(lats) + np.cos(lat) * np.cos(lats) * np.cos(lons - lon)
    return np.nan_to_num(_KM_PER_RADIAN * np.arccos(cosine.clip(-1, 1)), nan=np.inf, posinf=np.inf)


def _choose(
    name: str, network: Network, own: np.ndarray, points: np.ndarray, positions: np.ndarray
) -> np.ndarray:
    """A well takes its own values, or else the nearest station's, or else those given for all wells.

    Failing these, it takes the nearest well's weather, but never another well's pumping or river stage.
    """
    serves = np.array([station.serves for station in network.stations])
    usable = ~np.isnan(network.daily.values).all(axis=0)
    if name not in WEATHER:  # a well whose nearest station has no river has none
        usable |= (serves == "nearest") & np.isfinite(positions[:, 0])
    chosen = np.where((own >= 0) & usable[own], own, -1)
    for kind in ("nearest", "all", "named")[: 3 if name in WEATHER else 2]:
        candidates = np.flatnonzero(usable & (serves == kind))
        if len(candidates) == 1:
            chosen[chosen < 0] = candidates[0]
        elif len(candidates):
            for well in np.flatnonzero(chosen < 0):
                if np.isfinite(away_km := distances_km(points[well], positions[candidates])).any():
                    chosen[well] = candidates[away_km.argmin()]
    return chosen


def _fill_gaps(name: str, network: Network, used: np.ndarray, positions: np.ndarray) -> DailyValues:
    """Each missing day takes the value of the nearest station that has one."""
    daily = network.daily
    measured = ~np.isnan(daily.values) & ~daily.borrowed
    lacking = np.isnan(daily.values[:, used]) & measured.any(axis=1)[:, None]
    if not lacking.any():
        return daily
    filled = daily.take(np.arange(len(positions)), axis=1)
    for_all = np.array([station.serves == "all" for station in network.stations])
    packed = np.packbits(measured, axis=0).T.copy()  # eight days a byte, to search many stations at once
    for station, needed in zip(used, lacking.T.copy(), strict=True):
        if not needed.any():
            continue
        away_km = np.where(for_all, 0, distances_km(positions[station], positions))
        near = np.argsort(away_km, kind="stable")[: np.count_nonzero(away_km <= REACH_KM)]
        for group in np.split(near, [8, 64]):
            while len(group := group[(packed[group] & np.packbits(needed)).any(axis=1)]):
                lender, days = group[0], needed & measured[:, group[0]]
                filled.values[days, station] = _adjusted(name, daily.values, measured, station, lender)[days]
                filled.step_days[days, station] = daily.step_days[days, lender]
                filled.wait_days[days, station] = daily.wait_days[days, lender]
                filled.borrowed[days, station], needed[days] = True, False
    return filled


def _adjusted(name: str, values: np.ndarray, measured: np.ndarray, station: int, lender: int) -> np.ndarray:
    """The lender's values, corrected for how much wetter or colder the station had been until each day.

    Days before the station began are corrected by the first two years that both have.
    """
    both = measured[:, station] & measured[:, lender]
    own, lent = (np.where(both, values[:, column], 0).cumsum() for column in (station, lender))
    shared, until = both.cumsum(), np.arange(len(both))
    until[: measured[:, station].argmax()] = np.searchsorted(shared[:-1], _FIRST_SHARED_DAYS)
    if name in TOTALS:
        return values[:, lender] * ((own.clip(0) + _ALIKE_MM) / (lent.clip(0) + _ALIKE_MM))[until]
    return values[:, lender] + ((own - lent) / (shared + _ALIKE_DAYS))[until]
