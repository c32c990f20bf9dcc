"""Step 7: the fitted water table, and what it can be asked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.errors import InputError
from phreatic.evaluation.distribution import Distribution, Draws
from phreatic.files.stored import Stored
from phreatic.sources.region import WHOLE
from phreatic.tables.layout import listed
from phreatic.water_table.head_maps import HeadMaps, RiseMaps
from phreatic.water_table.land import Spots, StudyArea
from phreatic.water_table.questions import Months, Sites, aquifers_of, asked_months, asked_sites
from phreatic.water_table.step3_aquifer import Aquifer, Levels
from phreatic.water_table.step4_scores import OURS
from phreatic.water_table.step5_grid import Grid, require_size
from phreatic.water_table.step6_storage import WellStorage, Yields

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CELLS_AT_ONCE, VALUES_AT_ONCE = 50_000, 1_500_000
ENDS = ("_lower", "", "_upper")
_LONG_NAMES = {"head": "head", "depth": "depth to water", "change": "rise in level"}


@dataclass(repr=False, eq=False)
class WaterTableModel(Stored):
    """Heads and depths at any site and month. By default, a question is about the study's `months`."""

    months: list[str]
    """Those of the maps, as YYYY-MM."""
    sites: pd.DataFrame
    """`well_id, lon, lat, elevation_m, aquifer` of every site, read or not."""
    scores: pd.DataFrame
    """At hidden wells, beside kriged heads and kriged depths, and by distance to the nearest well."""
    land: StudyArea
    grid: Grid
    aquifers: list[Aquifer]
    yields: Yields

    def heads(self, sites: Sites = None, months: Months = None) -> Distribution:
        """At every site of the study, at a list of them, or at a table of planned wells.

        The table has `lon` and `lat`, and may have `well_id`, `elevation_m` and `aquifer`.
        """
        return self._at_sites(sites, months, as_depth=False)

    def depths(self, sites: Sites = None, months: Months = None) -> Distribution:
        """As `heads`, in metres below the ground. NaN where that needs an elevation that is not known."""
        return self._at_sites(sites, months, as_depth=True)

    def site_table(self, sites: Sites = None, months: Months = None) -> pd.DataFrame:
        """Both, in a row for each site and month, as in `results/water_table/sites.csv`."""
        asked = asked_sites(sites, self.sites)
        heads, depths = (ask(sites, months).to_frame() for ask in (self.heads, self.depths))
        rows = np.arange(len(asked)).repeat(len(heads) // len(asked))
        table = heads[["well_id"]].assign(month=heads["date"].to_numpy().astype("datetime64[M]").astype(str))
        table[["head_m", "lower_m", "upper_m"]] = heads.iloc[:, -3:]
        table[["depth_m", "depth_lower_m", "depth_upper_m"]] = depths.iloc[:, -3:]
        spots, distance_km = self._spots(asked), np.full(len(asked), np.nan)
        names, read = np.array(asked["aquifer"], object), np.zeros(len(asked), bool)
        for aquifer, here, own in self._by_aquifer(asked, spots):
            names[here], read[here] = aquifer.network.name, own >= 0
            distance_km[here] = aquifer.distance_km(spots.points[here]) if aquifer.surfaces else np.nan
        return table.assign(aquifer=names[rows], has_readings=read[rows], well_distance_km=distance_km[rows])

    def maps(self, months: Months = None) -> HeadMaps:
        """Heads and depths on the grid with their bounds, as an xarray dataset."""
        month, cells = self._month(months), self._cells
        require_size(len(cells.points), len(month) * len(self.aquifers))
        maps_head = self.aquifers[0].network.maps_head
        names = ["depth"] if not maps_head else ["head", "depth"] if self.land.terrain else ["head"]
        maps_m = {name: self._blank(len(month)) for name in names}
        distance_km = np.full((len(self.aquifers), len(cells.points)), np.nan, "float32")
        for number, aquifer, rows in self._blocks(self._mapped, len(month)):
            level_m = aquifer.at(cells.take(rows), month).quantiles_m
            distance_km[number, rows] = aquifer.distance_km(cells.points[rows])
            if maps_head:
                maps_m["head"][:, number][..., rows] = level_m
            if "depth" in maps_m:
                maps_m["depth"][:, number][..., rows] = (cells.ground_m[rows] if maps_head else 0) - level_m[
                    ::-1
                ]
        maps = self._dataset(maps_m, time=("time", _time(month)))
        about = {"units": "km", "long_name": "distance to the nearest well"}
        maps["well_distance_km"] = ("aquifer", "lat", "lon"), distance_km.reshape(-1, *self.grid.shape), about
        if self.land.terrain:
            about = {"units": "m", "long_name": "ground elevation"}
            maps["ground"] = ("lat", "lon"), cells.ground_m.reshape(self.grid.shape).astype("float32"), about
        return HeadMaps.of(_without_single_aquifer(maps))

    def change_maps(self, periods: Sequence[tuple[str, str]] | None = None) -> RiseMaps:
        """The rise in level over each period (first, last); by default from the first month to the last."""
        periods = np.reshape(periods or [(self.months[0], self.months[-1])], (-1, 2)).tolist()
        require_size(len(self._cells.points), len(periods) * len(self.aquifers))
        change_m = self._blank(len(periods))
        for period, (first, last) in enumerate(periods):
            month = self._month([first, last])
            errors = [_well_errors(aquifer, month) for aquifer in self.aquifers]
            for number, aquifer, rows in self._blocks(self._mapped, 2):
                levels = aquifer.at(self._cells.take(rows), month)
                draws = Draws(aquifer.wells.spacetime.draws, _drawer(levels, errors[number]))
                answer = Distribution(_time(month), pd.Index(rows), levels.quantiles_m, errors_m=draws)
                change = answer.change(first, last)[["lower_m", "change_m", "upper_m"]]
                change_m[:, number, period][:, rows] = change.to_numpy().T
        firsts, lasts = (("period", list(ends)) for ends in zip(*periods, strict=True))
        return RiseMaps.of(
            _without_single_aquifer(self._dataset({"change": change_m}, first=firsts, last=lasts))
        )

    def storage(self) -> WellStorage:
        """The mean level and the stored volume of the region and its zones, in every month of the record."""
        cells, names, month = self._cells, self.land.areas, self.aquifers[0].network.month
        within_km2 = {name: self.grid.area_km2(cells.points[self._within(name)]).sum() for name in names}
        sums = [np.zeros((2 * len(names), len(aquifer.network.points))) for aquifer in self.aquifers]
        # Without an outline, nothing says that the aquifer goes on beyond the maps.
        counted = self._informed(of_change=True) if self.land.outlines else self._mapped
        for number, aquifer, rows in self._blocks(counted, len(names)):
            spots = cells.take(rows)
            area_km2 = np.stack([self._within(name)[rows] for name in names]) * self.grid.area_km2(
                spots.points
            )
            own = self.sites[self._aquifer_of_sites == number]
            sums[number] += aquifer.shares(
                spots, np.vstack([area_km2, area_km2 * self.yields.at(spots.points, own)])
            )
        areas, means_m, errors_m = [], [], []
        for aquifer, own in zip(self.aquifers, sums, strict=True):
            total = own.sum(axis=1)
            if not (kept := total[: len(names)] > 0).any():
                continue
            area_km2, yield_km2 = total.reshape(2, -1)[:, kept]
            table = pd.DataFrame(
                {"aquifer": aquifer.network.name, "area": np.array(names)[kept], "area_km2": area_km2}
            )
            table["share_counted"] = (
                (area_km2 / table["area"].map(within_km2)).round(4) if self.land.outlines else np.nan
            )
            table[["yield_low", "yield_high"]] = np.outer(
                yield_km2 / area_km2, [self.yields.low, self.yields.high]
            )
            both = np.tile(kept, 2)
            mean_m, error_m = aquifer.means(own[both] / total[both, None], month)
            areas.append(table)
            means_m.append(np.split(mean_m - mean_m.mean(axis=0), 2, axis=-1))
            errors_m.append(np.split(error_m - error_m.mean(axis=1, keepdims=True), 2, axis=-1))
        table = pd.concat(areas, ignore_index=True)
        places, answers = pd.MultiIndex.from_frame(table[["aquifer", "area"]]), []
        for mean_m, error_m in zip(_joined(means_m), _joined(errors_m), strict=True):
            sd_m = np.sqrt((error_m**2).mean(axis=0))
            answers.append(
                Distribution.normal(
                    _time(month), places, mean_m, sd_m, errors_m=error_m, label="level anomaly"
                )
            )
        return WellStorage(table, *answers)

    @property
    def mapped_km2(self) -> float:
        """The area of the cells that the wells of any aquifer inform."""
        mapped = np.bincount(np.concatenate(self._mapped), minlength=len(self._cells.points)) > 0
        return float(self.grid.area_km2(self._cells.points[mapped]).sum())

    def plot(self, month: str | None = None, aquifer: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw one month's map with its contours and wells; by default the last month's."""
        import matplotlib.pyplot as plt  # slow to load

        names = [one.network.name for one in self.aquifers]
        if (number := aquifers_of(pd.Series([aquifer or names[0]]), self.aquifers)[0]) < 0:
            raise InputError(f"There is no aquifer {aquifer}. They are {listed(names)}.")
        maps = self.maps(month or self.months[-1]).isel(time=0)
        field = maps.isel(aquifer=number, missing_dims="ignore")["head" if "head" in maps else "depth"]
        ax = ax or plt.subplots(layout="constrained")[1]
        field.plot.pcolormesh(ax=ax, center=False, robust=True)
        ax.contour(field.lon, field.lat, field, colors="white", linewidths=0.5)
        ax.plot(*self.aquifers[number].network.points.T, "k.", markersize=2)
        ax.set_title(f"{names[number]} {month or self.months[-1]}".strip(), parse_math=False)
        ax.set_aspect(1 / np.cos(np.radians(self.grid.lat.mean())))
        return ax

    def __repr__(self) -> str:
        networks = [aquifer.network for aquifer in self.aquifers]
        first, last = networks[0].month[[0, -1]].astype("datetime64[M]")
        where = f" in {len(networks)} aquifers" * (len(networks) > 1)
        mapped, wells = (
            "heads" if networks[0].maps_head else "depths alone",
            sum(len(one.points) for one in networks),
        )
        text = (
            f"{mapped} from {wells:,} wells{where}, {first} to {last}, on cells of {self.grid.resolution:g}°"
        )
        scored = self.scores[(self.scores["model"] == OURS) & (self.scores["distance"] == "all")]
        if len(scored):
            errors = ", ".join(
                f"{row.median_error_m:.2f} m{f' in {row.aquifer}' * bool(where)}"
                for row in scored.itertuples()
            )
            text += f". The median error at hidden wells is {errors}"
        return f"<WaterTableModel: {text}>"

    def _month(self, months: Months) -> np.ndarray:
        return asked_months(self.months if months is None else months, self.aquifers[0].network.month)

    def _spots(self, sites: pd.DataFrame) -> Spots:
        return self.land.spots(sites[["lon", "lat"]].to_numpy(float), sites["elevation_m"].to_numpy(float))

    def _by_aquifer(
        self, sites: pd.DataFrame, spots: Spots
    ) -> Iterator[tuple[Aquifer, np.ndarray, np.ndarray]]:
        """Each aquifer's rows among the sites, and the position of each among its wells, or -1."""
        numbers = aquifers_of(sites["aquifer"], self.aquifers, spots.points)
        for number, aquifer in enumerate(self.aquifers):
            if (here := np.flatnonzero(numbers == number)).size:
                own = pd.Index(aquifer.network.well_id).get_indexer(sites["well_id"].iloc[here])
                yield aquifer, here, np.where(sites["is_planned"].iloc[here], -1, own)

    def _at_sites(self, sites: Sites, months: Months, as_depth: bool) -> Distribution:
        """A site's own readings answer where they can, and the wells around it elsewhere."""
        asked, month = asked_sites(sites, self.sites), self._month(months)
        spots, parts = self._spots(asked), []
        level_m = np.full((3, len(month), len(asked)), np.nan)
        for aquifer, here, own in self._by_aquifer(asked, spots):
            network, errors = aquifer.network, _well_errors(aquifer, month)
            to_asked_m = -network.level_of_ground_m if as_depth else np.where(network.reads_head, 0, np.nan)
            read = (own >= 0) & np.isfinite(to_asked_m[own])
            levels = aquifer.wells.at(month, own[read])
            level_m[..., here[read]] = levels.quantiles_m + to_asked_m[own[read]]
            parts.append((here[read], _drawer(levels, errors)))
            if (new := here[~read]).size and aquifer.surfaces:
                levels = aquifer.at(spots.take(new), month)
                level_m[..., new] = levels.quantiles_m
                if as_depth == network.maps_head:
                    level_m[..., new] += spots.ground_m[new] * (-1 if as_depth else 1)
                parts.append((new, _drawer(levels, errors)))

        def draw(number: int) -> np.ndarray:
            error_m = np.full(level_m.shape[1:], np.nan)
            for rows, of_part in parts:
                error_m[:, rows] = of_part(number)
            return -error_m if as_depth else error_m

        places, draws = (
            pd.Index(asked["well_id"], name="well_id"),
            Draws(self.aquifers[0].wells.spacetime.draws, draw),
        )
        quantiles_m, label = (-level_m[::-1], "depth to water") if as_depth else (level_m, "head")
        return Distribution(_time(month), places, quantiles_m, errors_m=draws, label=label)

    @cached_property
    def _aquifer_of_sites(self) -> np.ndarray:
        return aquifers_of(self.sites["aquifer"], self.aquifers, self.sites[["lon", "lat"]].to_numpy())

    @cached_property
    def _cells(self) -> Spots:
        return self.land.spots(self.grid.points)

    @cached_property
    def _within(self) -> Callable[[str], np.ndarray]:
        points = self._cells.points
        return cache(lambda area: self.land.holds(area, points) & (area == WHOLE or self._within(WHOLE)))

    @cached_property
    def _mapped(self) -> list[np.ndarray]:
        return self._informed(of_change=False)

    def _informed(self, of_change: bool) -> list[np.ndarray]:
        """The cells that each aquifer's wells inform."""
        inside = np.flatnonzero(self._within(WHOLE))
        return [inside[aquifer.informs(self._cells.take(inside), of_change)] for aquifer in self.aquifers]

    def _blocks(self, cells: list[np.ndarray], months: int) -> Iterator[tuple[int, Aquifer, np.ndarray]]:
        """Each aquifer's `cells`, some at a time."""
        size = min(CELLS_AT_ONCE, VALUES_AT_ONCE // months)
        for number, (aquifer, rows) in enumerate(zip(self.aquifers, cells, strict=True)):
            for start in range(0, len(rows), size):
                yield number, aquifer, rows[start : start + size]

    def _blank(self, maps: int) -> np.ndarray:
        return np.full((3, len(self.aquifers), maps, len(self._cells.points)), np.nan, "float32")

    def _dataset(self, maps_m: dict[str, np.ndarray], **when: tuple[str, Any]) -> xr.Dataset:
        dims = "aquifer", next(iter(when.values()))[0], "lat", "lon"
        variables = {
            name + ENDS[end]: (
                dims,
                values_m[end].reshape(*values_m.shape[1:3], *self.grid.shape),
                {"units": "m", "long_name": _LONG_NAMES[name] + f", {ENDS[end][1:]} bound" * (end != 1)},
            )
            for name, values_m in maps_m.items()
            for end in (1, 0, 2)
        }
        names = [aquifer.network.name for aquifer in self.aquifers]
        return xr.Dataset(variables, {"aquifer": names, "lat": self.grid.lat, "lon": self.grid.lon, **when})


def _time(month: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(month.astype("datetime64[M]").astype("datetime64[ns]"))


def _without_single_aquifer(maps: xr.Dataset) -> xr.Dataset:
    return maps.squeeze("aquifer", drop=True) if maps.sizes["aquifer"] == 1 else maps


def _joined(pairs: list[list[np.ndarray]]) -> list[np.ndarray]:
    return [np.concatenate(part, axis=-1) for part in zip(*pairs, strict=True)]


def _well_errors(aquifer: Aquifer, month: np.ndarray) -> Callable[[], np.ndarray]:
    """Draws (well, month, draw) at the wells, made once if they are wanted."""
    return cache(lambda: np.concatenate([block_m for _, block_m in aquifer.wells.errors(month)]))


def _drawer(levels: Levels, well_errors: Callable[[], np.ndarray]) -> Callable[[int], np.ndarray]:
    return lambda number: levels.error_m(well_errors()[..., number], number)
