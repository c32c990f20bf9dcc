"""Weather at wells from GeoTIFF and netCDF files: Peng's, ERA5, GLDAS, CHIRPS or the user's own."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.sources.catalogue import LAG_DAYS
from phreatic.sources.gldas import read_gldas
from phreatic.sources.months import dates_in_name
from phreatic.sources.points import NearestCells, Samples, box_around, sample_geotiff, sample_netcdf
from phreatic.sources.raster import Raster, attribute
from phreatic.weather.era5 import ERA5_SIGNS, era5_totals
from phreatic.weather.limits import set_the_unit
from phreatic.weather.rows import Given, Origin, Rows, Station, rows_by_station
from phreatic.weather.settings import WeatherSettings
from phreatic.weather.variables import EVAPORATION, NAMES, RAIN, TEMPERATURE, Unit, parse_unit

_LAND_FIELDS = {"rain": RAIN, "temperature": TEMPERATURE, "pet": EVAPORATION}
_TENTHS = Unit(0.1)  # of a millimetre or a degree: Peng's unit, which the files do not state


class _Field(NamedTuple):
    variable: str
    origin: Origin
    stamps: np.ndarray
    samples: Samples
    """In mm, mm a day or °C."""


def read_rasters(
    paths: Sequence[str], sites: pd.DataFrame, settings: WeatherSettings, source: str, processes: int = 1
) -> dict[str, Given]:
    """Each well takes the cell that it lies in, and wells in one cell share a station."""
    points = sites[["lon", "lat"]].to_numpy(float)
    if source == "land":
        fields = list(_from_land_model(paths, points, processes))
    else:
        fields = [
            field
            for path in paths
            for field in (_from_geotiff if Path(path).suffix.lower() in (".tif", ".tiff") else _from_netcdf)(
                path, points, settings, source
            )
        ]
    if all(np.isnan(field.samples.values).all() for field in fields):
        raise InputError("The weather rasters have no value at any well. Check their area and wells.crs.")
    lag = {
        "lag_days": LAG_DAYS[source] if settings.lag_days is None else settings.lag_days,
        "published_yearly": source == "peng" and settings.lag_days is None,
    }
    fields = [field._replace(origin=field.origin._replace(**lag)) for field in fields]  # type: ignore[arg-type]
    return {
        name: _by_station([field for field in fields if field.variable == name], sites)
        for name in dict.fromkeys(field.variable for field in fields)
    }


def _by_station(fields: Sequence[_Field], sites: pd.DataFrame) -> Given:
    cell = np.zeros(len(sites), int)
    for field in fields:  # the grid may differ from file to file
        cell = pd.factorize(cell * len(sites) + field.samples.column)[0]
    firsts = np.unique(cell, return_index=True)[1]
    values = np.concatenate([field.samples.values[:, field.samples.column[firsts]] for field in fields]).T
    cell = pd.factorize(np.array([series.tobytes() for series in values], object))[0][cell]
    values = values[np.unique(cell[firsts], return_index=True)[1]]

    time = np.concatenate([field.stamps.astype("M8[s]") for field in fields]).astype(int)
    origin = np.repeat(np.arange(len(fields), dtype="int32"), [len(field.stamps) for field in fields])
    ids, no_rows, stations = sites["well_id"].to_numpy(str), np.zeros_like(origin), {}
    for number, wells in rows_by_station(cell):
        station = Station(f"cell of {ids[wells[0]]}", "named", tuple(ids[wells].tolist()))
        stations[station] = [Rows(time, values[number].astype(float), origin, no_rows)]
    return Given([field.origin for field in fields], stations)


def _from_land_model(paths: Sequence[str], points: np.ndarray, processes: int) -> Iterator[_Field]:
    land = read_gldas(paths, box_around(points), list(_LAND_FIELDS), processes)
    cells = NearestCells.in_degrees(land.lon.values, land.lat.values, points)
    origin = Origin(paths[0], unit_is_certain=True, step_days=30)
    for name, field in land.items():
        samples = Samples(cells.sample(field.values), cells.column)
        yield _Field(_LAND_FIELDS[str(name)], origin, land.time.values, samples)


def _from_geotiff(path: str, points: np.ndarray, settings: WeatherSettings, source: str) -> Iterator[_Field]:
    samples, label, is_scaled = sample_geotiff(path, points)
    variable, stamps = _variable_of(path, settings), dates_in_name(path, len(samples.values))
    unit = _unit(path, variable, label, settings, in_tenths=source == "peng" and not is_scaled)
    origin = settings.origin(path, variable, unit, "month" * (stamps.dtype == "M8[M]"), "start")
    yield _converted(variable, origin, stamps, samples, unit, bool(label) or source == "peng")


def _from_netcdf(path: str, points: np.ndarray, settings: WeatherSettings, source: str) -> Iterator[_Field]:
    with Raster(path, box_around(points)) as raster:
        time = raster.axis("time")
        counts = re.match(r"\s*(month|day|hour|minute|second)s? since", attribute(time, "units").lower())
        stamps = raster.stamps() if counts else dates_in_name(path, time.size)
        for name, variable in _fields(raster, settings).items():
            samples, field = sample_netcdf(raster, name, points), raster.variables[name]
            label = attribute(field, "units")
            in_months = counts[1] == "month" if counts else stamps.dtype == "M8[M]"
            step = "month" if in_months or "month" in label or source == "era5_land" else ""
            if name in ERA5_SIGNS and label == "m":
                days, values, unit = era5_totals(path, name, field, stamps, samples.values, settings, source)
                origin = settings.origin(path, variable, unit, step or "month" * (days.dtype == "M8[M]"))
                # What looks like a day's rain may be one hour's, which the yearly total will show.
                is_certain = unit.is_rate or variable != RAIN
                yield _converted(variable, origin, days, samples._replace(values=values), unit, is_certain)
                continue
            looks_like_peng = name in ("pre", "tmp", "etp") and field.dtype.kind == "i" and not counts
            in_tenths = (source == "peng" or looks_like_peng) and float(
                attribute(field, "scale_factor") or 1
            ) == 1
            unit = _unit(path, variable, label, settings, in_tenths)
            origin = settings.origin(path, variable, unit, step)
            yield _converted(variable, origin, stamps, samples, unit, bool(label) or in_tenths)


def _fields(raster: Raster, settings: WeatherSettings) -> dict[str, str]:
    """The names of the file's fields that hold weather, each with its variable."""
    fields = {}
    for variable, usual in NAMES.items():
        for names in (settings.columns.get(variable, []), (variable, *usual)):
            found = [name for name in raster.variables if name.lower() in map(str.lower, names)]
            if len(found) > 1:
                raise InputError(
                    f"{raster.path} has {' and '.join(found)}. Choose one in weather.columns, as in "
                    f"{{{variable}: {found[0]}}}."
                )
            if found:
                fields[found[0]] = variable
                break
    return fields or {raster.only_field(): _variable_of(str(raster.path), settings)}


def _variable_of(path: str, settings: WeatherSettings) -> str:
    if (variable := settings.variable_of(path)) is None:
        raise InputError(
            f"{path} does not say what it holds. Say so in weather.holds, as in "
            f'{{{RAIN}: "*{Path(path).suffix}"}}, or put rain, temperature or pet in its folder\'s name.'
        )
    return variable


def _unit(path: str, variable: str, label: str, settings: WeatherSettings, in_tenths: bool) -> Unit:
    if variable not in NAMES:
        return Unit()
    if unit := settings.unit(variable) or (
        _TENTHS if in_tenths else parse_unit(variable, label) if label else Unit()
    ):
        return unit
    raise InputError(f"{path} has the unit '{label}'. {set_the_unit(variable)}")


def _converted(
    variable: str, origin: Origin, stamps: np.ndarray, samples: Samples, unit: Unit, is_labelled: bool
) -> _Field:
    origin = origin._replace(unit_is_certain=origin.unit_is_certain or is_labelled)
    return _Field(
        variable, origin, stamps, samples._replace(values=samples.values * unit.scale + unit.offset)
    )
