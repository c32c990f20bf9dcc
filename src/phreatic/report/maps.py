"""Map panels: true aspect, degrees on the axes, a scale bar, and names that do not cover each other."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from phreatic.longitudes import around
from phreatic.report.lettering import height_in, width_in
from phreatic.report.names import label
from phreatic.report.outlines import Outlines
from phreatic.report.plate import PAGE_IN, Plate
from phreatic.report.style import colours, draw_cells
from phreatic.report.surroundings import CREDIT, Box, surroundings
from phreatic.units import KM_PER_DEGREE

MARGIN_IN, LOWEST_IN, HIGHEST_IN, ALL_ROWS_IN = 0.3, 0.8, 4.2, 7.5
FINEST_IN = 0.01
STIPPLES_PER_INCH, NAME_PT = 13, 6
SKILL_SCALE: dict[str, Any] = {"cmap": colours("PuOr"), "vmin": -1, "vmax": 1}
NO_VALUE: dict[str, Any] = {"facecolor": "0.84", "edgecolor": "0.58", "hatch": "//////", "linewidth": 0}
RIVER: dict[str, Any] = {"color": "#6FA8D6", "linewidth": 0.3, "linestyle": "-", "label": "River"}
SHORE: dict[str, Any] = {"color": "#2F6690", "linewidth": 0.4, "linestyle": "-", "label": "Shore"}
BORDER: dict[str, Any] = {"color": "0.4", "linewidth": 0.5, "dashes": (4, 1.5, 1, 1.5), "label": "Border"}
LEAST_KM_PER_INCH, MOST_TOWNS = 8, 8
HALO = [withStroke(linewidth=1.6, foreground="white")]


def _longitude(lon: float, _: float) -> str:
    lon = round(float(around(lon, 0)), 6)
    return f"{abs(lon):.8g}°{'' if lon % 180 == 0 else 'EW'[int(lon < 0)]}"


def _latitude(lat: float, _: float) -> str:
    return f"{abs(round(lat, 6)):.8g}°{'' if lat == 0 else 'NS'[int(lat < 0)]}"


class Maps(Plate):
    """Maps of the box `bounds` (west, south, east, north). A thin box is widened to fill its panel."""

    def __init__(
        self, subject: str, count: int, columns: int, bounds: np.ndarray, width_in: float = PAGE_IN
    ) -> None:
        super().__init__(subject, width_in)
        columns, rows = min(columns, count), -(-count // columns)
        centre, span = (bounds[:2] + bounds[2:]) / 2, bounds[2:] - bounds[:2]
        shrink = np.array([np.cos(np.radians(centre[1])), 1])
        ground = span * shrink + max(0.08 * (span * shrink).max(), 0.004)
        wide_in = self.panel_width_in(columns, MARGIN_IN)
        highest_in = max(min(HIGHEST_IN, ALL_ROWS_IN / rows), LOWEST_IN)
        self.size_in = np.array([wide_in, np.clip(wide_in * ground[1] / ground[0], LOWEST_IN, highest_in)])
        self.inch_deg = (ground / self.size_in).max() / shrink
        """The degrees of longitude and of latitude in an inch."""
        self.corner = centre - self.inch_deg * self.size_in / 2
        (west, south), (east, north) = self.corner, 2 * centre - self.corner
        self.maps = self.panels(count, columns, self.size_in[1], margin_in=MARGIN_IN)
        for at, ax in enumerate(self.maps):
            ax.set(xlim=(west, east), ylim=(south, north))
            ax.spines[:].set_visible(True)
            ax.tick_params("y", labelrotation=90)
            ax.yaxis.majorTicks[0].label1.set_verticalalignment("center")
            for side, (axis, formatter) in enumerate(((ax.xaxis, _longitude), (ax.yaxis, _latitude))):
                outer = at % columns == 0 if side else at + columns >= count
                axis.set_ticks(self._graticule(side) if outer else [])
                axis.set_major_formatter(formatter)
        self._named = [Bbox.from_bounds(0, 0, 0.5, 0.2)]  # the scale bar
        self._draw_scale(self.maps[0])

    def _graticule(self, side: int) -> np.ndarray:
        """Round degrees, far enough from each other and from the corners for their labels."""
        inch_deg, low = self.inch_deg[side], self.corner[side]
        label_in = width_in("000°W" + "0" * int(np.clip(1.5 - np.log10(inch_deg), 0, 6)))
        low, high = low + 0.4 * label_in * inch_deg, low + (self.size_in[side] - 0.4 * label_in) * inch_deg
        spaces = int(np.clip(self.size_in[side] / (1.1 * label_in), 1, 7))
        ticks = np.asarray(MaxNLocator(spaces, steps=[1, 2, 5, 10], min_n_ticks=1).tick_values(low, high))
        return ticks[(ticks >= low) & (ticks <= high) & ((side == 0) | (np.abs(ticks) <= 90))]

    def _draw_scale(self, ax: Axes) -> None:
        """True at the middle latitude."""
        inch_km = self.inch_deg[1] * KM_PER_DEGREE
        most_km = inch_km * min(0.25 * self.size_in[0], 0.8)
        lengths_km = np.array([1, 2, 5]) * 10 ** np.floor(np.log10(most_km))
        length_km = lengths_km[lengths_km <= most_km].max()
        ends = self.corner + self.inch_deg * (0.06 + np.array([[0, 0], [length_km / inch_km, 0]]))
        ax.plot(*ends.T, "-", color="black", linewidth=1.2, solid_capstyle="butt", zorder=5)
        text = f"{length_km:,g} km" if length_km >= 1 else f"{1000 * length_km:g} m"
        box = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
        ax.text(ends[0, 0], ends[0, 1] + 0.04 * self.inch_deg[1], text, size=NAME_PT, bbox=box, zorder=5)

    def _thinned(self, points: np.ndarray) -> np.ndarray:
        """Lines without the points that lie within a line's width of the one before. NaN parts the lines."""
        cells = np.floor(points / self.inch_deg / FINEST_IN)
        moved = (np.diff(cells, axis=0, prepend=np.nan) != 0).any(axis=1)
        return points[moved | np.isnan(np.roll(cells[:, 0], -1))]

    def draw_field(
        self, ax: Axes, field: xr.DataArray, outlines: Outlines, blank: str = "No value", **scale: Any
    ) -> ScalarMappable:
        """`field` on (lat, lon). Where it has no value the region is hatched, so none passes for a zero."""
        region = self._thinned(outlines.region)
        if len(region):
            ax.add_artist(PathPatch(Path(region), zorder=-1, **NO_VALUE))
        else:
            ax.patch.set(**NO_VALUE)
        self.key[blank] = Patch(**NO_VALUE)
        if len(outlines.zones):
            ax.plot(*self._thinned(outlines.zones).T, "-", color="0.3", linewidth=0.4)
        ax.plot(*region.T, "-", color="black", linewidth=0.6)
        (west, south), (east, north) = _edges(field)
        return draw_cells(ax, field.values, (west, east, south, north), **scale)

    def stipple(self, ax: Axes, marked: xr.DataArray, text: str) -> None:
        """An even lattice of dots over the marked pixels, whether those are smaller than a dot or the map."""
        (first, last), cells = _edges(marked), marked.shape[::-1]
        dots = []
        for side, count in enumerate(cells):
            cell_deg = (last[side] - first[side]) / count
            apart = self.inch_deg[side] / STIPPLES_PER_INCH / cell_deg
            apart = np.ceil(apart) if apart > 1 else 1 / np.floor(1 / apart)
            low, high = (self.corner + self.inch_deg * self.size_in * [[0], [1]] - first)[:, side] / cell_deg
            steps = np.arange(max(low, 0) // apart, min(high, count) / apart)
            places = steps * apart + min(apart, 1) / 2
            dots.append(places[places < count])
        x, y = (grid.ravel() for grid in np.meshgrid(*dots))
        shown = np.stack([x, y], axis=1)[marked.values[y.astype(int), x.astype(int)] == 1]
        if len(shown):
            look: dict[str, Any] = {"color": "black", "markeredgecolor": "white", "markeredgewidth": 0.3}
            ax.plot(*(first + shown / cells * (last - first)).T, ".", markersize=3.2, label=text, **look)

    def draw_surroundings(self) -> None:
        """Shores, rivers, borders and the largest towns.

        Call it last, so that towns give way to other names.
        """
        ax, near = self.maps[0], surroundings(Box(*self.corner, *self.corner + self.inch_deg * self.size_in))
        # On a closer map, a river that is a kilometre out would put wells on the wrong bank.
        if self.inch_deg[1] * KM_PER_DEGREE > LEAST_KM_PER_INCH:
            for lines, look in (
                (near.rivers, RIVER),
                (near.land + near.lakes, SHORE),
                (near.borders, BORDER),
            ):
                if lines:
                    points = np.vstack([part for line in lines for part in (line, [[np.nan, np.nan]])])
                    ax.plot(*self._thinned(points).T, zorder=0.5, **look)
        towns = {town.name: (town.lon, town.lat) for town in reversed(near.towns[:MOST_TOWNS])}
        boxes = self.fitting_names(dict(reversed(towns.items())), above=True)
        if boxes:
            places = np.transpose([towns[name] for name in boxes])
            ax.plot(
                *places,
                "s",
                color="0.3",
                markerfacecolor="white",
                markeredgewidth=0.6,
                zorder=6,
                label="Town",
            )
        self.write_names(ax, boxes, "0.3")
        self.notes.append(CREDIT)

    def fitting_names(
        self, places: Mapping[str, tuple[float, float]], above: bool = False
    ) -> dict[str, Bbox]:
        """Where each name would lie, in inches, but for those that would cover an earlier one."""
        boxes: dict[str, Bbox] = {}
        for name, place in places.items():
            size = np.array([width_in(name, NAME_PT) + 0.02, height_in(name, NAME_PT)])
            corner = (place - self.corner) / self.inch_deg - size / 2 + [0, 0.075 * above]
            box = Bbox.from_bounds(*np.clip(corner, 0, self.size_in - size), *size)
            if not box.count_overlaps([*self._named, *boxes.values()]):
                boxes[name] = box
        return boxes

    def write_names(self, ax: Axes, boxes: Mapping[str, Bbox], colour: str = "black") -> None:
        self._named += boxes.values()
        for name, box in boxes.items():
            lon, lat = self.corner + self.inch_deg * box.get_points().mean(axis=0)
            ax.text(
                lon,
                lat,
                name,
                size=NAME_PT,
                color=colour,
                ha="center",
                va="center",
                path_effects=HALO,
                zorder=6,
            )


def _edges(field: xr.DataArray) -> np.ndarray:
    """The south-west and north-east corners of a grid of square pixels."""
    lon, lat = field["lon"].values, field["lat"].values
    half = np.concatenate([np.diff(lon), np.diff(lat)])[0] / 2
    return np.array([[lon[0] - half, lat[0] - half], [lon[-1] + half, lat[-1] + half]])


def columns_for(count: int, bounds: np.ndarray) -> int:
    """Many maps, or tall ones, go four abreast."""
    west, south, east, north = bounds
    return 4 if count > 6 or north - south > 1.5 * (east - west) else 2 if count == 4 else 3


def by_model(fields: xr.DataArray) -> dict[str, xr.DataArray]:
    """The (lat, lon) map of each model under each interpolation, by its title."""
    return {
        f"{label(model)}, {label(method)}": fields.sel(model=model, interpolation=method)
        for model in fields["model"].values
        for method in fields["interpolation"].values
    }
