"""The Yellow River paper's figures. Its scores are against the interpolated field, not against wells."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import mlab
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phreatic.reconstruct.paper.protocol import WELLS
from phreatic.report import maps, style
from phreatic.report.names import label
from phreatic.report.outlines import Outlines

R2_LABEL = "R² against the interpolated field"
VIOLIN_WIDTH = 0.42


def _half_violin(ax: Axes, r2: np.ndarray, place: int, side: int, **fill: Any) -> None:
    """The paper draws only the pixels with R² of 0 or more; the share left out is written beneath."""
    r2 = r2[np.isfinite(r2)]
    kept = r2[r2 >= 0]
    left_out = f"{1 - kept.size / r2.size:.0%}" if r2.size else "n/a"
    ax.text(place + 0.2 * side, -0.07, left_out, ha="center", va="center")
    if np.unique(kept).size < 3:
        ax.plot(np.full(kept.size, place + 0.2 * side), kept, "o", **fill)
        return
    heights = np.linspace(kept.min(), kept.max(), 60)
    density = mlab.GaussianKDE(kept).evaluate(heights)
    edge = place + side * VIOLIN_WIDTH * density / density.max()
    ax.fill_betweenx(heights, place, edge, linewidth=0, **fill)
    quartiles = np.quantile(kept, [0.25, 0.5, 0.75])
    ax.hlines(quartiles, place, np.interp(quartiles, heights, edge), "black", [":", "--", ":"], linewidth=0.7)  # type: ignore[arg-type]


def r2_violins(r2: xr.DataArray) -> Figure:
    models = r2["model"].values
    figure, (ax,) = style.panels(1, 1, np.clip(1.1 * len(models), style.COLUMN_IN, style.PAGE_IN), 2.4)
    for method, side, colour in zip(
        r2["interpolation"].values, (-1, 1), (style.SKY, style.ORANGE), strict=False
    ):
        for place, model in enumerate(models):
            values = r2.sel(interpolation=method, model=model).values
            _half_violin(ax, values, place, side, color=colour, label=label(method))
    ax.set_xticks(
        range(len(models)), [label(model).replace("-T", "-\nT").replace("-K", "-\nK") for model in models]
    )
    ax.set(xlim=(-0.55, len(models) - 0.45), ylim=(-0.14, 1), ylabel=R2_LABEL)
    ax.set_xlabel("Percentages: pixels with R² < 0, which the violins leave out")
    ax.axhline(0, color="0.7", linewidth=0.5)
    style.legend_below(figure)
    return figure


def r2_maps(r2: xr.DataArray, outlines: Outlines) -> Figure:
    fields = maps.by_model(r2)
    figure, axes = maps.map_panels(len(fields), 4 if len(fields) > 4 else 2, outlines.bounds)
    for ax, field in zip(axes, fields.values(), strict=True):
        image = maps.draw_field(ax, field, outlines, **maps.SKILL_SCALE)
    maps.colour_bars(figure, {R2_LABEL: image}, "min")
    style.set_titles(axes, fields)
    return figure


def model_series(series: pd.DataFrame) -> Figure:
    methods = dict(
        list(series.set_index(pd.to_datetime(series["month"])).groupby("interpolation", sort=False))
    )
    figure, axes = style.panels(len(methods), 1, style.PAGE_IN, 1.7, sharex=True, sharey=True)
    for ax, rows in zip(axes, methods.values(), strict=True):
        for model, line in rows.groupby("model", sort=False)["anomaly_m"]:
            look = style.READINGS if model == WELLS else {"linewidth": 0.8}
            ax.plot(line.asfreq("MS"), label=label(str(model)), **look)
        ax.set_ylabel("Level anomaly (m)")
        ax.margins(x=0.01)
    style.set_titles(axes, [f"Mean of the region, {label(str(method))}" for method in methods])
    style.legend_below(figure)
    return figure


def attention(weights: Mapping[tuple[str, str], xr.DataArray]) -> Figure:
    """`weights` holds (layer, lag) arrays by model and interpolation."""
    layers = max(array.sizes["layer"] for array in weights.values())
    width_in = style.PAGE_IN if len(weights) > 1 else style.COLUMN_IN
    figure, axes = style.panels(len(weights), 2, width_in, 0.6 + 0.13 * layers, sharex=True)
    low, high = (
        reduce(float(reduce(array.values.flat)) for array in weights.values()) for reduce in (min, max)
    )
    for ax, array in zip(axes, weights.values(), strict=True):
        lags, count = array["lag"].values, array.sizes["layer"]
        extent = (lags[0] - 0.5, lags[-1] + 0.5, 0.5, count + 0.5)
        image = ax.imshow(array, "viridis", aspect="auto", vmin=low, vmax=high, origin="lower", extent=extent)
        ax.set(xticks=lags, yticks=range(1, count + 1), ylabel="Layer")
    for ax in axes[-2:]:
        ax.set_xlabel("Months before the estimated month")
    text = "Mean attention weight (each layer sums to 1)"
    figure.colorbar(image, ax=axes, location="bottom", shrink=0.6, aspect=35, pad=0.03, label=text)
    style.set_titles(axes, [f"{label(model)}, {label(method)}" for model, method in weights])
    return figure
