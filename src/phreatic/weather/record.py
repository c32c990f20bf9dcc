"""The daily record of weather that every model starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.files.stored import Stored
from phreatic.tables.cells import match_ids
from phreatic.tables.headings import plain
from phreatic.tables.layout import listed
from phreatic.weather.daily import DailyValues
from phreatic.weather.rows import Given, Station
from phreatic.weather.series import SeriesReader
from phreatic.weather.stations import ALL_WELLS, Network, serve_wells
from phreatic.weather.summary import describe
from phreatic.weather.variables import EVAPORATION, RAIN, TEMPERATURE, TOTALS, WEATHER

if TYPE_CHECKING:
    from matplotlib.axes import Axes

EVAPORATION_PER_DEGREE = 0.03
"""Warming raises a given potential evaporation by this share per °C."""
MOST_TIMES = 10
"""A larger factor for rain or evaporation is a percentage."""
MAX_VALUES = 200_000_000


@dataclass(eq=False, repr=False)
class Weather(Stored):
    """Rain, temperature, evaporation and further predictors, day by day at each station."""

    days: pd.DatetimeIndex
    """Every day from the first value to the last."""
    variables: dict[str, DailyValues]
    """Any of `precipitation_mm`, `temperature_c` and `pet_mm`, and then the predictors."""
    stations: pd.DataFrame
    """`name, lon, lat`. Wells in one raster cell, or under one table, share a station."""
    well_station: pd.Series
    """Each well's position among the stations. Empty where the weather was read without wells."""

    @classmethod
    def of(cls, weather: "Weather | pd.DataFrame | pd.Series") -> "Weather":
        """A Weather as it is, a Series of rain in mm, or a table with dates in its index or a `date` column.

        A table's columns are our variables, any further predictors, and optionally `well_id`.
        """
        from phreatic.weather.frames import given_in_frame

        return weather if isinstance(weather, Weather) else cls.assemble(given_in_frame(weather))

    @classmethod
    def assemble(
        cls, given: Mapping[str, Given], sites: pd.DataFrame | None = None, blank_rain: str | None = None
    ) -> Self:
        """From what a reader found. Without `sites`, every station is kept."""
        names = [name for name in dict.fromkeys([*WEATHER, *given]) if name in given]
        spans = {name: SeriesReader(name, given[name], blank_rain).read() for name in names}
        dated = {name: [one for one in stations if len(one.value)] for name, stations in spans.items()}
        if not any(dated.values()):
            places = dict.fromkeys(origin.place for variable in given.values() for origin in variable.origins)
            raise InputError(f"{listed(places)}: there is no date with a value. Check the export.")
        first = min(one.first.min() for stations in dated.values() for one in stations)
        count = max(one.last.max() for stations in dated.values() for one in stations) - first + 1
        days = pd.date_range(np.datetime64(int(first), "D"), periods=count, name="date", unit="ns")
        if count * max(map(len, spans.values())) > MAX_VALUES:
            raise InputError(
                f"The weather from {days[0]:%Y} to {days[-1]:%Y} exceeds the limit of {MAX_VALUES:,} days "
                "times stations. Leave out the earliest years, or stations far from the wells."
            )
        networks = {
            name: Network(list(given[name].stations), DailyValues.spread(spans[name], first, count))
            for name in names
            if dated[name]
        }
        if sites is not None:
            return cls(days, *serve_wells(networks, sites))
        stations = dict.fromkeys(station for network in networks.values() for station in network.stations)
        wells = list(dict.fromkeys(well for station in stations for well in station.wells))
        located = list(dict.fromkeys(station.position for station in stations if station.position))
        points = np.array([(np.nan, np.nan)] * len(wells) + located or [(np.nan, np.nan)])
        stand_ins = pd.DataFrame({"well_id": wells + [""] * (len(points) - len(wells))})
        served = serve_wells(networks, stand_ins.assign(lon=points[:, 0], lat=points[:, 1]))
        return cls(days, served.variables, served.stations, served.well_station.iloc[: len(wells)])

    @classmethod
    def read(cls, path: str | Path) -> "Weather":
        """Open a study's `results/weather.nc`."""
        from phreatic.weather.netcdf import read_weather_netcdf

        return read_weather_netcdf(path)

    @property
    def predictors(self) -> list[str]:
        return [name for name in self.variables if name not in WEATHER]

    def for_wells(self, wells: Any) -> Self:
        """The weather of `wells` (a Wells, or a table of `well_id, lon, lat`), in their order."""
        sites = wells if isinstance(wells, pd.DataFrame) else wells.sites
        named = self.well_station.index.groupby(self.well_station.to_numpy())
        networks = {}
        for name, daily in self.variables.items():
            stations = [
                Station(title, daily.serves, tuple(named.get(at, ())), None if np.isnan(lon) else (lon, lat))
                for at, (title, lon, lat) in enumerate(self.stations.itertuples(index=False))
            ]
            networks[name] = (
                Network([Station()], daily.take(np.array([0]), axis=1))
                if daily.serves == "all"
                else Network(stations, daily)
            )
        weather = type(self)(self.days, *serve_wells(networks, sites))
        if all(np.isnan(daily.values).all() for daily in weather.variables.values()):
            raise InputError(
                f"The weather is of {listed(self.stations['name'], 3)}, and serves none of the wells "
                f"({listed(sites['well_id'], 3)}). Match the ids, or give the wells coordinates."
            )
        return weather

    def between(self, first_day: Any, last_day: Any) -> Self:
        """Those days exactly. Any beyond the record are missing."""
        days = pd.date_range(first_day, last_day, name="date", unit="ns", normalize=True)
        at = self.days.get_indexer(days)
        variables = {name: daily.take(at, axis=0) for name, daily in self.variables.items()}
        return replace(self, days=days, variables=variables)

    def known_on(self, day: Any) -> Self:
        """Without the values that became available after `day`."""
        days_left = (pd.Timestamp(day).normalize() - self.days).days.to_numpy()[:, None]
        known = {name: daily.without(daily.wait_days > days_left) for name, daily in self.variables.items()}
        return replace(self, variables=known)

    def delayed(self, days: int | np.ndarray) -> Self:
        """As if published so many days later: one number, or one for each day."""
        wait = np.reshape(days, (-1, 1)).astype("int16")
        variables = {
            name: replace(daily, wait_days=daily.wait_days + wait * (daily.step_days > 0))
            for name, daily in self.variables.items()
        }
        return replace(self, variables=variables)

    def scaled(self, warming_c: float = 0, start: Any = None, **factors: float) -> Self:
        """A scenario, from `start` on: `precipitation`, `evaporation` or any predictor times a factor.

        `warming_c` is added to the temperature. It also raises a given evaporation by 3% a degree, unless
        that has a factor of its own.
        """
        keys = {"precipitation": RAIN, "evaporation": EVAPORATION, "pet": EVAPORATION}
        keys = {key: name for key, name in keys.items() if name in self.variables}
        keys |= {name: name for name in self.variables if name != TEMPERATURE}
        times: dict[str, float] = {}
        for key, factor in {**factors, "warming_c": warming_c}.items():
            is_factor = key != "warming_c"
            if not isinstance(factor, Real) or not np.isfinite(float(factor)) or is_factor and factor < 0:
                raise InputError(f"{key} is {factor!r}. Give a number, such as 0.8 for a fifth less.")
            name = next((name for known, name in keys.items() if plain(known) == plain(key)), None)
            if name is None and plain(key) in ("evaporation", "pet"):
                raise InputError(
                    f"The weather has no {EVAPORATION} to scale. Add it, or use warming_c, which raises the "
                    "evaporation that follows from the temperature."
                )
            if name in TOTALS and factor > MOST_TIMES:
                raise InputError(f"{key} is {factor:g} times the record's. Give a factor, as 0.8 is for 80%.")
            if is_factor and name is None:
                near = get_close_matches(key, [*keys, "warming_c"], 1)
                raise InputError(
                    f"The weather has no {key} to scale; {f'did you mean {near[0]}? ' if near else ''}"
                    f"It has {', '.join(self.variables)}."
                )
            times |= {name: factor} if name and is_factor else {}
        if warming_c and not self.variables.keys() & {TEMPERATURE, EVAPORATION}:
            raise InputError(f"warming_c needs {TEMPERATURE} or {EVAPORATION} in the weather. Add one.")
        times.setdefault(EVAPORATION, (1 + EVAPORATION_PER_DEGREE) ** warming_c)
        try:
            changed = (self.days >= pd.Timestamp(self.days[0] if start is None else str(start)))[:, None]
        except ValueError:
            raise InputError(f"start is {start!r}. Give a day, such as 2015-01-01.") from None
        variables = {}
        for name, daily in self.variables.items():
            values = daily.values + warming_c if name == TEMPERATURE else daily.values * times.get(name, 1)
            variables[name] = replace(daily, values=np.where(changed, values, daily.values))
        return replace(self, variables=variables)

    def _station(self, well: str | None) -> int:
        if len(self.stations) == 1:
            return 0
        names = pd.Series(np.arange(len(self.stations)), self.stations["name"])
        known = pd.concat([self.well_station, names])
        known = known[~known.index.duplicated()]
        if (at := match_ids(pd.Index([str(well)]), known.index)[0]) < 0:
            raise InputError(f"Name one of the weather's wells or stations: {listed(known.index)}.")
        return known.iloc[at]

    def to_frame(self, well: str | None = None) -> pd.DataFrame:
        """One well's or station's values by day. A record of a single station needs no name."""
        station = self._station(well)
        return pd.DataFrame(
            {name: daily.values[:, station] for name, daily in self.variables.items()}, self.days
        )

    def plot(self, well: str | None = None) -> list["Axes"]:
        """Draw each variable at one well or station, by default the first. Totals are drawn by month."""
        import matplotlib.pyplot as plt  # slow to load

        title = self.stations["name"].iloc[0] if well is None else well
        table = self.to_frame(title)
        size = (8, 0.6 + 1.6 * table.shape[1])
        _, grid = plt.subplots(table.shape[1], sharex=True, squeeze=False, figsize=size, layout="constrained")
        for ax, (name, values) in zip(grid[:, 0], table.items(), strict=True):
            label = f"{WEATHER[name]}\n(°C)" if name == TEMPERATURE else name
            if name in TOTALS:
                means = values.resample("MS").mean()
                edges = means.index.append(means.index[-1:] + pd.offsets.MonthBegin())
                ax.stairs(means * means.index.days_in_month, edges, fill=True)
                label = f"{WEATHER[name]}\n(mm a month)"
            else:
                ax.plot(values, linewidth=0.7)
            ax.set_ylabel(label, parse_math=False)
        grid[0, 0].set_title(str(title), parse_math=False)
        return list(grid[:, 0])

    def __repr__(self) -> str:
        stations, wells = len(self.stations), len(self.well_station)
        served = f" for {wells:,} well{'s' * (wells != 1)}" if wells else ""
        if (self.stations["name"] != ALL_WELLS).any():
            served += f": {listed(self.stations['name'], 4)}"
        lines = [f"  {describe(name, daily, self.days)}" for name, daily in self.variables.items()]
        return "\n".join([f"Weather at {stations:,} station{'s' * (stations != 1)}{served}", *lines])
