"""Whose weather a table holds: a well's, a station's with coordinates, or everyone's."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import join_cells, match_ids, parse_ids
from phreatic.tables.headings import Headings
from phreatic.tables.layout import Layout, Sheet, listed
from phreatic.weather.rows import Given, Rows, Station
from phreatic.weather.settings import WeatherSettings
from phreatic.weather.stations import REACH_KM, distances_km
from phreatic.wells.headings import COORDINATES
from phreatic.wells.sites import sheet_sites, site_sheets

log = logging.getLogger(__name__)

STATION_HEADINGS = [
    "station",
    "station_id",
    "stations_id",
    "station_code",
    "stn",
    "site_no",
    "site_id",
    "site",
]
_SAME_PLACE_KM = 1


class Places:
    """The wells and stations that the tables may name."""

    def __init__(self, sites: pd.DataFrame | None, settings: WeatherSettings, layout: Layout) -> None:
        self._sites, self._crs = sites, settings.crs
        self._wells = pd.Index([] if sites is None else sites["well_id"], dtype="str")
        self._positions: dict[str, tuple[float, float]] = {}
        names = [*settings.columns.get("station", []), *STATION_HEADINGS, "id", "name"]
        coordinates = {role: [*settings.columns.get(role, []), *usual] for role, usual in COORDINATES.items()}
        headings = Headings({"station": names, **coordinates}, identifier="station")
        self.listings = list(site_sheets(settings.stations or [], headings, layout))
        for sheet, own_crs in self.listings:
            self._locate(sheet, sheet["station"], own_crs)
        self._listed = pd.Index(list(self._positions), dtype="str")

    def _locate(self, sheet: Sheet, ids: pd.Series, crs: str | None = None) -> None:
        cells = pd.DataFrame({0: ids, 1: sheet["lon"], 2: sheet["lat"]})
        table = replace(sheet, cells=cells, roles={"well_id": 0, "lon": 1, "lat": 2})
        found = sheet_sites(table, crs or self._crs, None).dropna(subset=["well_id", "lon", "lat"])
        if (found["lat"].abs() > 90).any() or (found["lon"].abs() > 360).any():
            if found["well_id"].nunique() == 1:  # a lone station needs no position
                return
            raise InputError(
                f"{sheet.place}: the stations' coordinates are not longitudes and latitudes. Name their "
                "system in weather.crs, or the right columns in weather.columns."
            )
        for name, lon, lat in found[["well_id", "lon", "lat"]].itertuples(index=False):
            self._positions.setdefault(name, (lon, lat))

    def of_rows(self, sheet: Sheet, path: Path) -> tuple[list[Station | None], np.ndarray]:
        """The sheet's stations, and each row's position among them, or -1. None is no use to this study."""
        has_coordinates = sheet.roles.keys() >= {"lon", "lat"}
        role = next((role for role in ("well_id", "station") if role in sheet.roles), None)
        if role is None and (named := self._in_name(sheet.name, path.parent.name)):
            return [named], np.zeros(len(sheet.cells), int)
        if role is None and not has_coordinates:
            return [Station()], np.zeros(len(sheet.cells), int)
        ids = parse_ids(sheet[role]) if role else join_cells([sheet["lon"], sheet["lat"]], ", ")
        names, codes = ids.cat.categories, ids.cat.codes.to_numpy()
        if has_coordinates and role != "well_id":
            self._locate(sheet, ids)
        if role == "well_id" or self._are_wells(names):
            wells = self._as_wells(names)
            if unknown := [name for name, well in zip(names, wells, strict=True) if not well]:
                log.warning(
                    "%s: %s are no wells with readings, and are set aside.", sheet.place, listed(unknown)
                )
            return wells, codes
        if any(stations := self._as_stations(names)):
            if unplaced := [name for name, station in zip(names, stations, strict=True) if not station]:
                log.warning(
                    "%s: stations %s have no coordinates, and are set aside.", sheet.place, listed(unplaced)
                )
            return stations, codes
        if self._sites is None and len(names) > 1:
            return self._as_wells(names), codes
        return [Station(name) for name in names], codes

    def of_columns(self, names: pd.Index) -> list[Station | None]:
        """For a table with a column per well or station."""
        stations = self._as_stations(names)
        return stations if any(stations) else self._as_wells(names)

    def _as_wells(self, names: pd.Index) -> list[Station | None]:
        wells = (
            names
            if self._sites is None
            else [self._wells[at] if at >= 0 else None for at in match_ids(names, self._wells)]
        )
        return [Station(well, "named", (well,)) if well else None for well in wells]

    def _as_stations(self, names: pd.Index) -> list[Station | None]:
        known = pd.Index(list(self._positions), dtype="str")
        found = (known[at] if at >= 0 else None for at in match_ids(names, known))
        return [Station(name, "nearest", (), self._positions[name]) if name else None for name in found]

    def _are_wells(self, names: pd.Index) -> bool:
        """Whether a column of stations names the wells. Station 1 need not stand at well 1."""
        at = match_ids(names, self._wells)
        if self._sites is None or 2 * np.count_nonzero(at >= 0) <= min(len(names), len(self._wells)):
            return False
        points = self._sites[["lon", "lat"]].to_numpy(float)
        return not any(
            _SAME_PLACE_KM < distances_km(np.array(self._positions[name]), points[[well]])[0] < np.inf
            for name, well in zip(names, at, strict=True)
            if well >= 0 and name in self._positions
        )

    def _in_name(self, *names: str) -> Station | None:
        """The well or listed station that a file or its folder is named after, as in `A` or `rain_A`."""
        for name in names:
            edges = [found.span() for found in re.finditer(r"[^\s_.-]+", name)]
            parts = {name[start:end] for start, _ in edges for _, end in edges if end > start}
            for known, convert in ((self._listed, self._as_stations), (self._wells, self._as_wells)):
                candidates = pd.Index(
                    sorted(parts | {name}, key=lambda part: (-len(part), part)), dtype="str"
                )
                found = candidates[match_ids(candidates, known) >= 0]
                if len(found) and all(part in found[0] for part in found):
                    return convert(found[:1])[0]
        return None

    def require_near(self, stations: Iterable[Station]) -> None:
        positions = np.array([station.position for station in stations if station.position])
        points = np.empty((0, 2)) if self._sites is None else self._sites[["lon", "lat"]].dropna().to_numpy()
        if (
            len(positions)
            and len(points)
            and all(distances_km(point, positions).min() > REACH_KM for point in points)
        ):
            raise InputError(
                f"No weather station lies within {REACH_KM} km of a well: the first is at longitude "
                f"{positions[0, 0]:g}, latitude {positions[0, 1]:g}. Check weather.crs, and that lon and lat "
                "are not swapped in weather.columns."
            )


def join_unplaced(name: str, given: Given) -> None:
    """Stations without coordinates hold for all wells, so they may only follow one another in time."""
    unplaced = {
        station: Rows.join(parts) for station, parts in given.stations.items() if station.serves == "all"
    }
    times = {station: rows.time[~np.isnan(rows.value)] for station, rows in unplaced.items() if station.name}
    periods = sorted((time.min(), time.max(), station) for station, time in times.items() if len(time))
    for (_, end, station), (start, _, other) in pairwise(periods):
        if start <= end:
            files = np.unique(np.r_[unplaced[station].origin, unplaced[other].origin])
            raise InputError(
                f"{listed((given.origins[at].place for at in files), 3)}: {name} comes from several stations "
                f"({listed(period[2].name for period in periods)}). Choose one with weather.where, as in "
                f"{{station: {station.name}}}. Or give their lon and lat, in the table or in "
                "weather.stations, and each well takes its nearest."
            )
    if unplaced:
        title = ", ".join(period[2].name for period in periods)
        given.stations[Station(title)] = [row for station in unplaced for row in given.stations.pop(station)]
