"""The record as the rows that forecasts still read."""

import numpy as np
import pandas as pd

from phreatic.weather.record import Weather
from phreatic.weather.variables import TOTALS


def as_rows(weather: Weather) -> pd.DataFrame:
    parts = []
    for name, daily in weather.variables.items():
        for station in range(len(weather.stations)):
            day = np.flatnonzero(daily.step_days[:, station])
            available = day + daily.wait_days[day, station]
            _, at, length = np.unique(available, return_index=True, return_counts=True)
            one = (daily.step_days[day, station][at] != length).any()
            at, length = (np.arange(len(day)), np.ones(len(day), int)) if one else (at, length)
            when = {"start": day[at], "date": day[at] + length - 1, "available": available[at]}
            rows = pd.DataFrame({key: weather.days[0] + pd.to_timedelta(n, "D") for key, n in when.items()})
            values = daily.values[day[at], station] * (length if name in TOTALS else 1)
            parts.append(rows.assign(station=station, **{name: values}))
    rows = pd.concat(parts).groupby(["station", "start", "date", "available"], as_index=False).first()
    if len(weather.stations) > 1:
        rows = weather.well_station.reset_index().merge(rows)
    return rows.drop(columns="station")
