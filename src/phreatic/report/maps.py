"""Map panels: true aspect, degrees on the axes, and shared colour scales."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from phreatic.longitudes import around
from phreatic.report.names import label
from phreatic.report.outlines import Outlines
from phreatic.report.style import PAGE_IN, panels

MAP_HEIGHT_IN = (0.6, 3.2)
LEFT_IN, GAP_IN, TITLE_IN, HEADER_IN, FOOTER_IN = 0.6, 0.2, 0.4, 0.15, 1.0
BAR_BOTTOM_IN, BAR_HEIGHT_IN = 0.58, 0.09
STIPPLES_PER_INCH = 14
SKILL_SCALE: dict[str, Any] = {"cmap": "PuOr", "vmin": -1, "vmax": 1}


def _longitude(lon: float, _: float) -> str:
    lon = round(float(around(lon, 0)), 6)
    return f"{abs(lon):g}°{'' if lon % 180 == 0 else 'EW'[int(lon < 0)]}"


def _latitude(lat: float, _: float) -> str:
    return f"{abs(round(lat, 6)):g}°{'' if lat == 0 else 'NS'[int(lat < 0)]}"


def map_panels(
    count: int, columns: int, bounds: np.ndarray, width_in: float = PAGE_IN
) -> tuple[Figure, list[Axes]]:
    """Empty maps of the box `bounds` (west, south, east, north), as tall as its shape asks."""
    margin = max(0.04 * np.max(bounds[2:] - bounds[:2]), 0.002)
    west, south, east, north = bounds + margin * np.array([-1, -1, 1, 1])
    aspect = 1 / np.cos(np.radians((south + north) / 2))
    # Matplotlib's own layout clips the titles of axes with a fixed aspect, so maps are placed by the inch.
    columns, rows = min(columns, count), -(-count // columns)
    map_in = (width_in - LEFT_IN) / columns - GAP_IN
    tall_in = np.clip(map_in * aspect * (north - south) / (east - west), *MAP_HEIGHT_IN)
    height_in = rows * (tall_in + TITLE_IN) + HEADER_IN + FOOTER_IN
    figure, axes = panels(count, columns, width_in, height_in / rows, sharex=True, sharey=True)
    figure.set(layout_engine=None, figheight=height_in)
    figure.subplots_adjust(
        left=LEFT_IN / width_in,
        right=1 - GAP_IN / width_in,
        bottom=FOOTER_IN / height_in,
        top=1 - (HEADER_IN + TITLE_IN) / height_in,
        wspace=GAP_IN / map_in,
        hspace=TITLE_IN / tall_in,
    )
    for ax in axes:
        ax.set(xlim=(west, east), ylim=(south, north), aspect=aspect)
        ax.spines[:].set_visible(True)
    for axis, formatter in ((axes[0].xaxis, _longitude), (axes[0].yaxis, _latitude)):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(formatter)
    return figure, axes


def draw_outlines(ax: Axes, outlines: Outlines) -> None:
    ax.plot(*outlines.zones.T, "-", color="0.35", linewidth=0.4)
    ax.plot(*outlines.region.T, "-", color="black", linewidth=0.6)


def draw_field(ax: Axes, field: xr.DataArray, outlines: Outlines, **scale: Any) -> AxesImage:
    """`field` on (lat, lon). Pixels without a value show grey, so that none passes for a zero."""
    lon, lat = field["lon"].values, field["lat"].values
    half = (lon[1] - lon[0]) / 2
    extent = (lon[0] - half, lon[-1] + half, lat[0] - half, lat[-1] + half)
    ax.set_facecolor("0.85")
    draw_outlines(ax, outlines)
    return ax.imshow(
        field, origin="lower", extent=extent, aspect=ax.get_aspect(), interpolation="nearest", **scale
    )


def stipple(ax: Axes, marked: xr.DataArray, width_in: float) -> None:
    """Dots on the marked pixels, thinned where pixels are too small to show one each."""
    step = int(np.ceil(max(marked.shape) / (STIPPLES_PER_INCH * width_in)))
    thinned = marked[::step, ::step]
    rows, columns = np.nonzero(thinned.values)
    ax.plot(
        thinned["lon"][columns],
        thinned["lat"][rows],
        ".",
        markersize=3.2,
        markerfacecolor="black",
        markeredgecolor="white",
        markeredgewidth=0.3,
        label="Significant at a false discovery rate of 5%",
    )


def colour_bars(figure: Figure, images: Mapping[str, AxesImage], extend: str = "both") -> None:
    """A bar for each image, side by side under the maps, with its key as the label."""
    left, inch = figure.subplotpars.left, 1 / figure.get_figheight()
    slot = (figure.subplotpars.right - left) / len(images)
    for index, (text, image) in enumerate(images.items()):
        box = (left + (index + 0.15) * slot, BAR_BOTTOM_IN * inch, 0.7 * slot, BAR_HEIGHT_IN * inch)
        figure.colorbar(image, figure.add_axes(box), orientation="horizontal", label=text, extend=extend)


def by_model(fields: xr.DataArray) -> dict[str, xr.DataArray]:
    """The (lat, lon) map of each model under each interpolation, by its title."""
    return {
        f"{label(model)}\n{label(method)}": fields.sel(model=model, interpolation=method)
        for model in fields["model"].values
        for method in fields["interpolation"].values
    }
