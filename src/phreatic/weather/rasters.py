"""Weather at wells, from Peng's rasters, ERA5-Land, GLDAS, or the user's own GeoTIFF or netCDF."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.sources.catalogue import LAG_DAYS
from phreatic.sources.gldas import read_gldas
from phreatic.sources.months import days_in, months_in_name
from phreatic.sources.points import NearestCells, box_around, sample_geotiff, sample_netcdf
from phreatic.sources.raster import Raster, attribute

log = logging.getLogger(__name__)

# What each quantity goes by, as a variable or as a word in a file's name.
NAMES = {
    "precipitation_mm": (
        "pre",
        "precipitation",
        "precip",
        "prcp",
        "prec",
        "ppt",
        "pr",
        "rain",
        "rainfall",
        "tp",
    ),
    "temperature_c": ("tmp", "temperature", "temp", "tem", "tmean", "tavg", "tas", "t2m"),
    "pet_mm": ("pet", "etp", "pev", "et0", "eto", "evapotranspiration"),
}
LAND_FIELDS = {"rain": "precipitation_mm", "temperature": "temperature_c", "pet": "pet_mm"}
PLAUSIBLE = {"precipitation_mm": (-1, 10_000), "temperature_c": (-80, 50), "pet_mm": (-100, 1500)}

# Units without spaces or case, and their factors to mm or °C.
TENTHS = "0.1"  # of a millimetre or a degree: Peng's unit, which the files do not state
PER_STEP = dict.fromkeys(["", "mm", "mm/month", "mmmonth-1", "kgm-2", "millimeters", "millimetres"], 1.0)
PER_STEP |= dict.fromkeys(["c", "°c", "degc", "celsius", "degreec", "degreesc", "degreecelsius"], 1.0)
PER_STEP |= {"degreescelsius": 1, TENTHS: 0.1, "0.1mm": 0.1, "0.1°c": 0.1, "cm": 10, "m": 1000}
PER_DAY = {"mm/day": 1, "mm/d": 1, "mmday-1": 1, "mmd-1": 1, "kgm-2s-1": 86400}
ERA5_PER_DAY = {"tp": 1000, "pev": -1000}  # their unit reads m, and evaporation is negative

# Quantity, steps (datetime64 in months or in days), and values shaped (step, well).
Series = tuple[str, np.ndarray, np.ndarray]
Columns = dict[str, dict[np.datetime64, np.ndarray]]


def sample_weather(
    paths: Sequence[str], sites: pd.DataFrame, source: str, lag_days: int | None = None, processes: int = 1
) -> pd.DataFrame:
    """A row per well and month or day: `well_id`, `start`, `date`, `available`, and the quantities found."""
    points = sites[["lon", "lat"]].to_numpy(float)
    if source == "land":
        found = [(paths[0], series) for series in _from_land_model(paths, points, processes)]
    else:
        found = [(path, series) for path in paths for series in _from_file(path, points, source == "peng")]
    weather = _table(_by_quantity(found), sites.well_id.to_numpy())
    is_yearly = source == "peng" and lag_days is None
    lag = np.timedelta64(LAG_DAYS[source] if lag_days is None else lag_days, "D")
    weather.insert(
        3, "available", (weather.date + pd.offsets.YearEnd(0) if is_yearly else weather.date) + lag
    )
    return weather


def _by_quantity(found: Sequence[tuple[str, Series]]) -> Columns:
    columns: Columns = {}
    first_path, (_, first_steps, _) = found[0]
    for path, (quantity, steps, values) in found:
        if steps.dtype != first_steps.dtype:
            raise InputError(f"Of {first_path} and {path}, one is daily and one monthly. Keep one kind.")
        _require_plausible(path, quantity, values)
        column = columns.setdefault(quantity, {})
        for step, row in zip(steps, values, strict=True):
            if step in column:
                raise InputError(f"{path} gives {quantity} for {step} again. Give each month or day once.")
            column[step] = row
    return columns


def _table(columns: Columns, well_ids: np.ndarray) -> pd.DataFrame:
    steps = np.unique([step for column in columns.values() for step in column])
    blank = np.full(well_ids.size, np.nan)
    values = {name: np.array([column.get(step, blank) for step in steps]) for name, column in columns.items()}
    uncovered = ~np.isfinite(list(values.values())).any(axis=(0, 1))
    if uncovered.all():
        raise InputError("The weather rasters have no value at any well. Check their area and wells.crs.")
    if uncovered.any():
        log.warning("The rasters have no weather at wells %s.", ", ".join(well_ids[uncovered]))
    days = {"start": steps, "date": (steps + 1).astype("datetime64[D]") - 1}
    return pd.DataFrame(
        {"well_id": pd.array(well_ids, "str").repeat(steps.size)}
        | {name: np.tile(day.astype("datetime64[s]"), well_ids.size) for name, day in days.items()}
        | {name: field.T.ravel().astype(float) for name, field in values.items()}
    )


def _from_file(path: str, points: np.ndarray, is_peng: bool) -> Iterator[Series]:
    read = _from_geotiff if Path(path).suffix.lower() in (".tif", ".tiff") else _from_netcdf
    return read(path, points, is_peng)


def _from_land_model(paths: Sequence[str], points: np.ndarray, processes: int) -> Iterator[Series]:
    land = read_gldas(paths, box_around(points), list(LAND_FIELDS), processes)
    cells = NearestCells.in_degrees(land.lon.values, land.lat.values, points)
    for name, field in land.items():
        yield LAND_FIELDS[str(name)], land.time.values.astype("datetime64[M]"), cells.sample(field.values)


def _from_geotiff(path: str, points: np.ndarray, is_peng: bool) -> Iterator[Series]:
    values, unit, is_scaled = sample_geotiff(path, points)
    months = months_in_name(path, len(values))
    if is_peng and not is_scaled:
        unit = TENTHS
    yield _named_in(path), months, _convert(path, values, unit, months)


def _from_netcdf(path: str, points: np.ndarray, is_peng: bool) -> Iterator[Series]:
    with Raster(path, box_around(points)) as raster:
        fields = {name: q for name in raster.variables for q in NAMES if name.lower() in (q, *NAMES[q])}
        time = raster.axis("time")
        is_dated = re.match(r"(day|hour|minute|second)s? since", attribute(time, "units").lower())
        steps = _days_or_months(raster.stamps()) if is_dated else months_in_name(path, time.size)
        for name, quantity in (fields or {raster.only_field(): _named_in(path)}).items():
            values, variable = sample_netcdf(raster, name, points), raster.variables[name]
            unit = attribute(variable, "units")
            looks_like_peng = name in ("pre", "tmp", "etp") and variable.dtype.kind == "i" and not is_dated
            if (is_peng or looks_like_peng) and float(attribute(variable, "scale_factor") or 1) == 1:
                unit = TENTHS
            if name in ERA5_PER_DAY and unit == "m":
                values, unit = values * ERA5_PER_DAY[name], "mm/day"
            yield quantity, steps, _convert(path, values, unit, steps)


def _days_or_months(stamps: np.ndarray) -> np.ndarray:
    is_daily = (np.diff(stamps) <= np.timedelta64(1, "D")).any()
    return stamps.astype("datetime64[D]" if is_daily else "datetime64[M]")


def _named_in(path: str) -> str:
    for name in (Path(path).stem, Path(path).parent.name):
        words = set(re.findall(r"t2m|et0|[a-z]+", name.lower()))
        if len(quantities := [quantity for quantity in NAMES if words & set(NAMES[quantity])]) == 1:
            return quantities[0]
    raise InputError(f"{path} does not say what it holds. Name it as in pre_2018, tmp_2018 or pet_2018.")


def _convert(path: str, values: np.ndarray, unit: str, steps: np.ndarray) -> np.ndarray:
    plain = re.sub(r"[\s_*^]", "", unit.lower())
    if plain in ("k", "kelvin"):
        return values - 273.15
    if plain in PER_DAY:
        return values * PER_DAY[plain] * days_in(steps)[:, None]
    if plain in PER_STEP:
        return values * PER_STEP[plain]
    raise InputError(f"{path} has the unit '{unit}'. It needs mm, mm/day, kg m-2 s-1, degC or K.")


def _require_plausible(path: str, quantity: str, values: np.ndarray) -> None:
    low, high = PLAUSIBLE[quantity]
    if (wrong := values[(values < low) | (values > high)]).size:
        raise InputError(
            f"{path} gives {wrong[0]:g} as {quantity}. State the raster's unit, scale and no-data "
            "value in the file, or set weather.source to peng if it is in Peng's tenths."
        )
