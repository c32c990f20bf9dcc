"""Where the wells are: one row per well, in degrees and metres."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.tables.cells import parse_coordinates, parse_ids, parse_numbers, refuse_if_common
from phreatic.tables.headings import Headings
from phreatic.tables.layout import Layout, Sheet, listed
from phreatic.tables.sheets import read_sheets, sheet_from_rows, sheets_with
from phreatic.wells.decisions import decide, stack
from phreatic.wells.ids import with_joined_id
from phreatic.wells.units import METRES, stated_unit

log = logging.getLogger(__name__)

Bounds = tuple[float, float, float, float]
"""West, south, east and north in degrees."""

_GIS = (".geojson", ".json", ".gpkg", ".shp", ".zip", ".kml", ".gml", ".fgb")
_SAME_PLACE_DEGREES = 0.001  # about 100 m, which rounding and a new survey stay within
_NETWORK_SITES, _FAR_DEGREES = 4, 3
_MOST_SURVEYS = 10
_MOST_COLUMNS = 100
VALUE_PREFIX = "value: "


def site_sheets(
    paths: Sequence[str | Path], headings: Headings, layout: Layout, id_columns: Sequence[str] = ()
) -> Iterator[tuple[Sheet, str | None]]:
    """Each table of sites, with the coordinate system that its file states."""
    for path in map(Path, paths):
        if path.suffix.lower() in _GIS:
            sheets, crs = _read_points(path, headings, layout)
        else:
            sheets, crs = read_sheets(path, headings, layout), None
        sheets = [with_joined_id(sheet, id_columns) for sheet in sheets]
        yield from ((sheet, crs) for sheet in sheets_with(sheets, [headings.identifier or "", "lon", "lat"]))


def sheet_sites(sheet: Sheet, crs: str | None, elevation_unit: str | None) -> pd.DataFrame:
    """The sheet's distinct sites. `other_lon` and `other_lat` are where swapped columns would put them."""
    roles = [role for role in ("well_id", "lon", "lat", "elevation", "aquifer") if role in sheet.roles]
    cells = pd.DataFrame({role: sheet[role] for role in roles}).drop_duplicates()
    # Read as one column, since a northing of 5.285.228 shows what an easting of 486.704 means.
    both = pd.concat([cells["lon"].astype("str"), cells["lat"].astype("str")]).astype("category")
    values, unreadable = parse_coordinates(both, sheet)
    refuse_if_common(unreadable, both, sheet, "coordinates cannot be read", "Write them as numbers.")
    x, y = values.reshape(2, -1)
    x[(x == 0) & (y == 0)] = np.nan  # a database's way to say unknown

    sites = pd.DataFrame({"well_id": parse_ids(cells["well_id"]).astype("str")})
    sites["lon"], sites["lat"], sites["other_lon"], sites["other_lat"] = _to_degrees(x, y, crs, sheet)
    sites["elevation_m"] = (
        _elevations_m(cells["elevation"], sheet, elevation_unit) if "elevation" in cells else np.nan
    )
    sites["aquifer"] = parse_ids(cells.get("aquifer", pd.Series(None, cells.index, "str"))).astype("str")
    return sites.assign(file=sheet.place, row=cells.index)


def further_values(sheet: Sheet) -> pd.DataFrame:
    """The numbers in each column that has no role, by the row that first names a site."""
    cells = sheet.cells[~sheet["well_id"].duplicated()].iloc[:, :_MOST_COLUMNS]
    values: dict[str, np.ndarray] = {}
    for at in cells.columns.difference(list(sheet.roles.values())):
        if sheet.header[at] and cells[at].iloc[:1000].astype("str").str.match(r"\s*[-−+]?[.,]?\d").any():
            with suppress(InputError):  # an unclear decimal mark matters only where the column is asked for
                numbers, unreadable = parse_numbers(cells[at], sheet)
                values |= {} if unreadable.any() else {sheet.header[at]: numbers}
    return pd.DataFrame(values, cells.index).add_prefix(VALUE_PREFIX)


def one_row_per_well(sites: pd.DataFrame) -> pd.DataFrame:
    wells = sites.assign(aquifer=sites["aquifer"].str.casefold()).groupby("well_id")
    spread = (wells[["lon", "lat"]].max() - wells[["lon", "lat"]].min()).max(axis=1)
    for clash, where in (
        (spread > _SAME_PLACE_DEGREES, "at two places"),
        (wells["aquifer"].nunique() > 1, "in two aquifers"),
    ):
        if clash.any():
            rows = sites[sites["well_id"] == clash.idxmax()]
            raise InputError(
                f"{places(rows)}: well {clash.idxmax()} is {where} "
                f"(all such ids: {listed(clash.index[clash])}). Correct the rows. If they are "
                "different wells, name the columns that tell them apart in wells.id_columns, "
                "as in [name, lat, lon]."
            )
    if (varying := wells["elevation_m"].nunique() > _MOST_SURVEYS).any():
        well = varying.idxmax()
        raise InputError(
            f"{places(sites[sites['well_id'] == well])}: the elevation of well {well} "
            "changes from row to row, as a water level would. Name the ground's column in wells.columns, or "
            "rename this one."
        )
    merged = sites.groupby("well_id").first().assign(elevation_m=wells["elevation_m"].median())
    return merged.reset_index()


def usable_sites(sites: pd.DataFrame) -> pd.DataFrame:
    """One row for each site that lies at one place on Earth. A site without readings never stops a run."""
    if sites.empty:
        return sites
    spread = sites.groupby("well_id")[["lon", "lat"]].transform("std").fillna(0).max(axis=1)
    on_earth = (sites["lat"].abs() <= 90) & (sites["lon"].abs() <= 360)
    return sites[on_earth & (spread <= _SAME_PLACE_DEGREES)].groupby("well_id", as_index=False).first()


def swap_back(sites: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Exchange the coordinates of the few sites that lie far from the rest, and among them if swapped."""
    if len(sites) < _NETWORK_SITES:
        return sites, decide(sites[:0], "")
    (west, south), (east, north) = np.quantile(sites[["lon", "lat"]], [0.25, 0.75], axis=0, method="nearest")
    core, size = (west, south, east, north), max(east - west, north - south)
    swapped = ~_within(sites["lon"], sites["lat"], core, _FAR_DEGREES + 3 * size)
    swapped &= _within(sites["other_lon"], sites["other_lat"], core, 0.5 + 1.5 * size)
    if swapped.any():
        log.warning(
            "%s: longitude and latitude are swapped, and are read the other way.", places(sites[swapped])
        )
        sites = sites.assign(**{x: sites[x].mask(swapped, sites[f"other_{x}"]) for x in ("lon", "lat")})
    return sites, decide(sites[swapped], "swapped coordinates", "moved", readings=0)


def check_positions(sites: pd.DataFrame, region: Bounds | None) -> pd.DataFrame:
    """Refuse coordinates that are not degrees or are swapped, and note the wells worth a look."""
    swap = "Swap the columns, or name them the other way round in wells.columns."
    off_earth = (sites["lat"].abs() > 90) | (sites["lon"].abs() > 360)
    if off_earth.any():
        rows = sites[off_earth]
        swapped = (rows["lon"].abs() <= 90).all() and (rows["lat"].abs() <= 360).all()
        remedy = (
            f"They look swapped. {swap}" if swapped else "Correct them, or name their system in wells.crs."
        )
        lon, lat = rows[["lon", "lat"]].iloc[0]
        raise InputError(f"{places(rows)}: {lon:g}, {lat:g} is not a longitude and latitude. {remedy}")

    swapped = pd.Series(False, sites.index)
    if region:
        inside = _within(sites["lon"], sites["lat"], region)
        swapped = ~inside & _within(sites["other_lon"], sites["other_lat"], region)
    if swapped.any():
        message = (
            f"{places(sites[swapped])}: longitude and latitude look swapped, as the wells lie in the "
            f"region only the other way round. {swap}"
        )
        if not inside.any():
            raise InputError(message)
        log.warning("%s", message)
    together = sites[["lon", "lat"]].round(5).duplicated(keep=False)
    return stack(
        [
            decide(sites[swapped], "coordinates may be swapped", "noted", readings=0),
            decide(
                sites[together],
                "wells at one spot",
                "noted",
                readings=0,
                detail="maps merge those of one aquifer; forecasts keep each",
            ),
        ]
    )


def layer_bounds(geojson: str | Path) -> Bounds:
    import shapely  # not needed without a region

    return shapely.from_geojson(Path(geojson).read_bytes()).bounds


def places(rows: pd.DataFrame) -> str:
    """The files and row numbers that `rows` came from, for a message."""
    files = rows.groupby("file", sort=False)["row"]
    return " and ".join([f"{file}, rows {listed(np.unique(numbers))}" for file, numbers in files][:3])


def _within(
    lon: pd.Series | np.ndarray, lat: pd.Series | np.ndarray, bounds: Bounds, margin: float = 0
) -> pd.Series:
    west, south, east, north = bounds
    width = east - west + 360 * (east < west) + 2 * margin
    return ((lon - west + margin) % 360 <= width) & (lat >= south - margin) & (lat <= north + margin)


def _elevations_m(cells: pd.Series, sheet: Sheet, unit: str | None) -> np.ndarray:
    unit = stated_unit(sheet.header[sheet.roles["elevation"]]) or unit
    if unit is None or unit not in METRES:
        log.warning(
            "%s: the elevations are not used, as they may be in metres or in the levels' unit. "
            "Set wells.elevation_unit.",
            sheet.place,
        )
        return np.full(len(cells), np.nan)
    values, unreadable = parse_numbers(cells, sheet, unit)
    refuse_if_common(unreadable, cells, sheet, "elevations cannot be read", "Write them as numbers.")
    return np.where(np.abs(values * METRES[unit]) < 8850, values * METRES[unit], np.nan)


def _to_degrees(x: np.ndarray, y: np.ndarray, crs: str | None, sheet: Sheet) -> tuple[np.ndarray, ...]:
    if crs is None:
        return x, y, y, x
    import pyproj  # slow to load, and most tables are in degrees

    section = sheet.layout.section
    try:
        system = pyproj.CRS(crs)
        transform = pyproj.Transformer.from_crs(system, 4326, always_xy=True).transform
    except pyproj.exceptions.ProjError:
        raise InputError(
            f"{section}.crs: {crs} is not a known coordinate system. Give a code such as EPSG:25832."
        ) from None
    lon, lat = transform(x, y)
    if system.is_projected and np.isfinite(x + y).any():
        area = system.area_of_use
        with np.errstate(invalid="ignore"):
            misplaced = area and not _within(lon, lat, area.bounds, margin=10).any()
        if misplaced or np.nanmax(np.abs([x, y])) <= 360:
            raise InputError(
                f"{sheet.place}, rows {listed(sheet.cells.index)}: the coordinates do not fit {system.name}. "
                f"Check {section}.crs, and that lon (the easting) and lat (the northing) are not swapped."
            )
    return lon, lat, *transform(y, x)


def _read_points(path: Path, headings: Headings, layout: Layout) -> tuple[list[Sheet], str | None]:
    import geopandas  # slow to load

    try:
        points = geopandas.read_file(path)
        centres = [shape and not shape.is_empty and shape.centroid for shape in points.geometry]
    except (RuntimeError, AttributeError) as error:
        raise InputError(f"{path} cannot be read as a GIS layer of wells: {error}") from None
    table = points.drop(columns=points.geometry.name).astype(object)
    rows = [
        [centre.x if centre else "", centre.y if centre else "", *cells]
        for centre, cells in zip(centres, table.where(table.notna(), "").to_numpy(), strict=True)
    ]
    headings = replace(
        headings, spellings={**headings.spellings, "lon": ["geometry x"], "lat": ["geometry y"]}
    )
    sheet = sheet_from_rows(
        [["geometry x", "geometry y", *table], *rows], str(path), path.stem, headings, layout
    )
    sheet.cells.index -= 1  # features count from 1
    return [sheet], points.crs and points.crs.to_wkt()
