"""The record as `results/weather.nc`, and back."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.errors import InputError
from phreatic.files.fields import Fields
from phreatic.files.netcdf import read_netcdf
from phreatic.weather.daily import DailyValues
from phreatic.weather.record import Weather
from phreatic.weather.variables import TEMPERATURE, TOTALS, WEATHER

_DIMS = ("time", "station")
_UNITS = dict.fromkeys(TOTALS, "mm day-1") | {TEMPERATURE: "degC"}
_COMPANIONS = {
    "step_days": {"long_name": "length of the step that the value was given at", "units": "day"},
    "wait_days": {"long_name": "time until the value was available", "units": "day"},
    "borrowed": {"long_name": "whether a nearby station gave the value", "units": "1"},
}


class WeatherFields(Fields):
    """On (time, station), each variable or predictor with its `_step_days`, `_wait_days` and `_borrowed`."""

    __slots__ = ()
    well_id: xr.DataArray
    well_station: xr.DataArray
    station_name: xr.DataArray
    station_lon: xr.DataArray
    station_lat: xr.DataArray


def weather_fields(weather: Weather) -> WeatherFields:
    stations = weather.stations
    dataset = xr.Dataset(
        {
            "well_station": (
                "well",
                weather.well_station.to_numpy("int32"),
                {"long_name": "position of the well's station"},
            )
        },
        {
            "time": weather.days.to_numpy(),
            "well_id": ("well", weather.well_station.index.to_numpy(str)),
            "station_name": ("station", stations["name"].to_numpy(str)),
            "station_lon": (
                "station",
                stations["lon"].to_numpy(),
                {"units": "degrees_east", "standard_name": "longitude"},
            ),
            "station_lat": (
                "station",
                stations["lat"].to_numpy(),
                {"units": "degrees_north", "standard_name": "latitude"},
            ),
        },
        {"title": "Daily weather and further predictors at the wells"},
    )
    for name, daily in weather.variables.items():
        key = re.sub(r"^\W|/", "_", name)  # netCDF allows neither
        while key in dataset.variables or key in dataset.dims:
            key += "_"
        attrs = {"long_name": WEATHER.get(name, name), "variable": name, "serves": daily.serves}
        dataset[key] = _DIMS, daily.values, attrs | ({"units": _UNITS[name]} if name in _UNITS else {})
        for part, meaning in _COMPANIONS.items():
            dataset[f"{key}_{part}"] = _DIMS, getattr(daily, part), meaning
    return WeatherFields.of(dataset)


def read_weather_netcdf(path: str | Path) -> Weather:
    try:
        fields = WeatherFields.of(read_netcdf(path))
    except (OSError, TypeError) as error:
        raise InputError(
            f"{path} is not a study's weather.nc ({error}). Use phreatic.read_weather."
        ) from None
    variables = {
        field.attrs["variable"]: DailyValues(
            field.values,
            serves=field.attrs["serves"],
            **{part: fields[f"{key}_{part}"].values for part in _COMPANIONS},
        )
        for key, field in fields.data_vars.items()
        if "serves" in field.attrs
    }
    stations = pd.DataFrame({part: fields[f"station_{part}"].values for part in ("name", "lon", "lat")})
    ids = pd.Index(fields.well_id.values, dtype="str", name="well_id")
    days = pd.date_range(fields["time"].values[0], periods=fields.sizes["time"], name="date", unit="ns")
    return Weather(
        days, variables, stations, pd.Series(fields.well_station.values.astype(np.int64), ids, name="station")
    )
