"""Step 1: the study's land, its months, and each aquifer's wells with their monthly levels."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from phreatic.arrays import month_numbers
from phreatic.errors import InputError
from phreatic.files.stored import Stored
from phreatic.interpolation.distance import nearest
from phreatic.interpolation.methods import SPOT_DECIMALS
from phreatic.longitudes import contiguous
from phreatic.tables.layout import listed
from phreatic.units import KM_PER_DEGREE
from phreatic.water_table.land import Spots, StudyArea
from phreatic.water_table.terrain import Terrain, read_terrain
from phreatic.wells.aquifers import aquifer_of
from phreatic.wells.observations import Wells
from phreatic.wells.resample import monthly_means
from phreatic.wells.units import METRES

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

log = logging.getLogger(__name__)

MIN_WELLS = 3
REACH_SPACINGS = 1.5
FLOOR_KM = (1, 10)
MONTHS_BEYOND = 12
"""How far before the first reading or after the last a month may lie."""
TERRAIN_MISMATCH_M = 50


@dataclass
class WellNetwork(Stored):
    """The wells of one aquifer."""

    name: str
    """Empty where the study has one aquifer."""
    well_id: np.ndarray
    points: np.ndarray
    valley: np.ndarray
    ground_m: np.ndarray
    floor_m: np.ndarray
    reads_head: np.ndarray
    """Whether a well's levels are heads. The others' are minus their depths."""
    month: np.ndarray
    """Consecutive months, counted from January 1970."""
    level_m: np.ndarray
    """(month, well)"""
    maps_head: bool
    """If not, too few wells have an elevation, and the maps show depths."""

    @property
    def spots(self) -> Spots:
        return Spots(self.points, self.valley, self.ground_m, self.floor_m)

    @property
    def level_of_ground_m(self) -> np.ndarray:
        """The ground on the datum of each well's own levels."""
        return np.where(self.reads_head, self.ground_m, 0)

    @property
    def offset_m(self) -> np.ndarray:
        """Turns a well's level into the one that is mapped. NaN where its elevation would be needed."""
        return np.where(self.reads_head, 0, np.nan) if self.maps_head else -self.level_of_ground_m

    @property
    def can_be_mapped(self) -> bool:
        return len(np.unique(self.points[np.isfinite(self.offset_m)], axis=0)) >= MIN_WELLS

    def take(self, wells: np.ndarray) -> Self:
        names = ("well_id", "points", "valley", "ground_m", "floor_m", "reads_head")
        return replace(
            self, level_m=self.level_m[:, wells], **{name: getattr(self, name)[wells] for name in names}
        )


@dataclass
class Survey(Stored):
    """All that is known before anything is fitted."""

    land: StudyArea
    networks: list[WellNetwork]
    sites: pd.DataFrame
    """`well_id, lon, lat, elevation_m, aquifer` of every site, read or not."""
    months: list[str]
    """Those to map."""


def survey(
    wells: Wells,
    shapes: "GeoDataFrame | None" = None,
    months: Sequence[str] | None = None,
    changes: Sequence[tuple[str, str]] = (),
    terrain: str | None = None,
    terrain_unit: str = "m",
    max_distance_km: float | None = None,
) -> Survey:
    """`wells` have been screened, and `shapes` are the region and its zones, as `read_shapes` gives them."""
    if len(lost := wells.sites[wells.sites[["lon", "lat"]].isna().any(axis=1)]):
        raise InputError(
            f"A map needs every well's coordinates, and {listed(lost['well_id'])} has none. Give the sites."
        )
    sites = pd.concat([wells.sites, *[wells.unread_sites] * bool(len(wells.unread_sites))], ignore_index=True)
    sites = sites.astype({"well_id": "str", "lon": float, "lat": float, "elevation_m": float})
    points, is_read = (
        sites[["lon", "lat"]].to_numpy(),
        sites["well_id"].isin(wells.readings["well_id"]).to_numpy(),
    )
    sites["aquifer"] = sites["aquifer"].astype("str").fillna("")
    sites.loc[is_read, "aquifer"] = aquifer_of(sites["aquifer"][is_read])
    groups = [rows.index.to_numpy() for _, rows in sites[is_read].groupby("aquifer", sort=False)]

    reach_km = max_distance_km or max(reach_of(points[rows]) for rows in groups)
    land = StudyArea(_bounds(points[is_read], reach_km), {}, None)
    if shapes is not None:
        land = StudyArea(
            shapes.total_bounds, dict(zip(shapes["name"], shapes.geometry.to_wkt(), strict=True)), None
        )
    if terrain:
        floor_km = float(np.clip(spacing_km(points[is_read], 0.5), *FLOOR_KM))
        covered = _bounds(np.vstack([points, land.bounds.reshape(2, 2)]), 2 * floor_km)
        land.terrain = read_terrain(terrain, METRES[terrain_unit], covered, floor_km)
        _compare_elevations(land.terrain, points, sites["elevation_m"].to_numpy(), terrain)
    spots = land.spots(points, sites["elevation_m"].to_numpy())
    sites["elevation_m"] = spots.ground_m

    level_m = monthly_means(wells.readings, sites[is_read]).level_m
    month = month_numbers(level_m.time)
    months = sorted({*(months or _usual_months(month, level_m.values)), *np.ravel(changes).tolist()})
    networks = []
    for rows in groups:
        own, here = sites.loc[rows], spots.take(rows)
        reads_head = (own["measure"] == "head").to_numpy()
        # A depth becomes a head where the terrain gave the well an elevation.
        own_m = level_m.sel(well=own["well_id"].to_numpy()).values + np.where(
            reads_head, 0, np.nan_to_num(here.ground_m)
        )
        reads_head = reads_head | np.isfinite(here.ground_m)
        ids, name = own["well_id"].to_numpy(str), str(own["aquifer"].iloc[0])
        networks.append(WellNetwork(name, ids, *here, reads_head, month, own_m, False))
    maps_head = 2 * sum(network.reads_head.sum() for network in networks) >= is_read.sum()
    networks = [replace(network, maps_head=bool(maps_head)) for network in networks]
    require_months(months, month)
    _tell(networks)
    return Survey(land, networks, sites[["well_id", "lon", "lat", "elevation_m", "aquifer"]], months)


def spacing_km(points: np.ndarray, share: float) -> float:
    """The distance within which this `share` of the wells have three others, counting a nest as one."""
    spots = np.unique(points.round(SPOT_DECIMALS), axis=0)
    return float(np.quantile(nearest(spots, spots, 4)[0][:, -1], share))


def reach_of(points: np.ndarray) -> float:
    """The distance [km] up to which wells inform a map: enough to close the usual gaps between them."""
    return REACH_SPACINGS * spacing_km(points, 0.9)


def require_months(months: Sequence[str], record: np.ndarray) -> None:
    month = month_numbers(months)
    if (beyond := (month < record[0] - MONTHS_BEYOND) | (month > record[-1] + MONTHS_BEYOND)).any():
        first, last = record[[0, -1]].astype("datetime64[M]")
        raise InputError(
            f"The readings run from {first} to {last}, so they say nothing of {months[beyond.argmax()]}. "
            "Choose months within a year of the record."
        )


def _usual_months(month: np.ndarray, level_m: np.ndarray) -> list[str]:
    """One a year, in the calendar month in which most wells are read."""
    fullest = np.bincount(month % 12, np.isfinite(level_m).sum(axis=1), 12).argmax()
    return month[month % 12 == fullest].astype("datetime64[M]").astype(str).tolist()


def _bounds(points: np.ndarray, margin_km: float) -> np.ndarray:
    lon, lat = contiguous(points[:, 0]), points[:, 1]
    north = margin_km / KM_PER_DEGREE
    east = north / max(np.cos(np.radians(np.abs(lat).max())), 0.1)
    return np.array(
        [lon.min() - east, max(lat.min() - north, -90), lon.max() + east, min(lat.max() + north, 90)]
    )


def _compare_elevations(terrain: Terrain, points: np.ndarray, elevation_m: np.ndarray, path: str) -> None:
    ground_m = terrain.at(points)[0]
    if (bare := np.isnan(ground_m)).all():
        raise InputError(
            f"water_table.terrain: {path} has no elevation near the wells. Give a raster that covers them."
        )
    if bare.any():
        log.warning("%s has no elevation at %d of the %d sites.", path, bare.sum(), len(bare))
    if (both := np.isfinite(ground_m + elevation_m)).sum() < MIN_WELLS:
        return
    ground_m, elevation_m = ground_m[both], elevation_m[both]
    mismatch_m, in_feet_m, from_feet_m = (
        np.median(np.abs(factor * ground_m - elevation_m)) for factor in (1, METRES["ft"], 1 / METRES["ft"])
    )
    wrong_unit = mismatch_m > max(10 * min(in_feet_m, from_feet_m), 2)
    if wrong_unit or mismatch_m > max(TERRAIN_MISMATCH_M, 0.2 * np.median(np.abs(elevation_m))):
        remedy = "Check its coordinate system and its datum, and the sites' elevations."
        if wrong_unit:
            remedy = f"Set water_table.terrain_unit to {'ft' if in_feet_m < from_feet_m else 'm'}."
        raise InputError(
            f"water_table.terrain: {path} differs from the sites' elevations by {mismatch_m:.0f} m. {remedy}"
        )
    log.info("The terrain differs from the sites' elevations by %.1f m at the median site.", mismatch_m)


def _tell(networks: list[WellNetwork]) -> None:
    if not any(network.can_be_mapped for network in networks):
        raise InputError(
            f"A map needs readings at {MIN_WELLS} or more places in one aquifer. Add wells, or leave "
            "water_table out."
        )
    if not networks[0].maps_head:
        log.warning(
            "Most wells have no elevation, so the maps show depth to water and no heads. For heads, give "
            "the sites' elevations or water_table.terrain."
        )
    for network in networks:
        if not network.can_be_mapped:
            log.warning("Aquifer %s has under %d wells to map, so it has no map.", network.name, MIN_WELLS)
        elif (lacking := np.isnan(network.offset_m)).any():
            log.warning(
                "Without an elevation, %s can inform only the changes in time.",
                listed(network.well_id[lacking]),
            )
