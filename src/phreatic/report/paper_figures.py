"""The Yellow River paper's figures. Its scores are against the interpolated field, not against wells."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import mlab
from matplotlib.axes import Axes

from phreatic.report import maps, style
from phreatic.report.names import label
from phreatic.report.outlines import Outlines
from phreatic.report.plate import COLUMN_IN, PAGE_IN, Plate

R2_LABEL = "R² against the interpolated field"
VIOLIN_WIDTH = 0.42
WELLS = "interpolated_wells"


def _half_violin(ax: Axes, r2: np.ndarray, place: int, side: int, **fill: Any) -> None:
    """The paper draws only the pixels with R² of 0 or more; the share left out is written beneath."""
    r2 = r2[np.isfinite(r2)]
    kept = r2[r2 >= 0]
    left_out = f"{1 - kept.size / r2.size:.0%}" if r2.size else "n/a"
    ax.text(place + 0.2 * side, -0.07, left_out, ha="center", va="center", size=6)
    if np.unique(kept).size < 3:
        ax.plot(np.full(kept.size, place + 0.2 * side), kept, "o", **fill)
        return
    heights = np.linspace(kept.min(), kept.max(), 60)
    density = mlab.GaussianKDE(kept).evaluate(heights)
    edge = place + side * VIOLIN_WIDTH * density / density.max()
    ax.fill_betweenx(heights, place, edge, linewidth=0, **fill)
    quartiles = np.quantile(kept, [0.25, 0.5, 0.75])
    ax.hlines(quartiles, place, np.interp(quartiles, heights, edge), "black", [":", "--", ":"], linewidth=0.7)  # type: ignore[arg-type]


def r2_violins(r2: xr.DataArray) -> Plate:
    models = r2["model"].values
    plate = Plate("R² of each pixel", np.clip(1.1 * len(models), COLUMN_IN, PAGE_IN))
    (ax,) = plate.panels(1, 1, 2.2)
    for method, side, colour in zip(
        r2["interpolation"].values, (-1, 1), (style.SKY, style.ORANGE), strict=False
    ):
        for place, model in enumerate(models):
            values = r2.sel(interpolation=method, model=model).values
            _half_violin(ax, values, place, side, color=colour, label=label(method))
    names = [label(model).replace("-T", "-\nT").replace("-K", "-\nK").replace(" ", "\n") for model in models]
    ax.set_xticks(range(len(models)), names)
    ax.set(xlim=(-0.55, len(models) - 0.45), ylim=(-0.14, 1), ylabel=R2_LABEL)
    plate.notes.append(
        "Percentages are the pixels with R² < 0, which the violins leave out. Lines are quartiles."
    )
    ax.axhline(0, color="0.7", linewidth=0.5)
    return plate


def r2_maps(r2: xr.DataArray, outlines: Outlines) -> Plate:
    fields = maps.by_model(r2)
    plate = maps.Maps(
        "R² of each model", len(fields), maps.columns_for(len(fields), outlines.bounds), outlines.bounds
    )
    for ax, field in zip(plate.maps, fields.values(), strict=True):
        image = plate.draw_field(ax, field, outlines, **maps.SKILL_SCALE)
    plate.colour_bar(image, f"{R2_LABEL}; orange is worse than its mean", r2.values)
    style.set_titles(plate.maps, fields)
    return plate


def model_series(series: pd.DataFrame) -> Plate:
    methods = dict(list(series.groupby("interpolation", sort=False)))
    plate = Plate("each model's level")
    axes = plate.panels(len(methods), 1, 1.3, share="xy")
    for ax, rows in zip(axes, methods.values(), strict=True):
        for model, own in rows.groupby("model", sort=False):
            look = style.READINGS if model == WELLS else {"linewidth": 0.8}
            style.line(ax, style.by_month(own)["anomaly_m"], label=label(str(model)), **look)
        ax.set_ylabel("Level anomaly (m)")
        ax.margins(x=0.01)
    style.set_titles(axes, [f"Mean of the region, {label(str(method))}" for method in methods])
    return plate


def attention(weights: Mapping[tuple[str, str], xr.DataArray]) -> Plate:
    """`weights` holds (layer, lag) arrays by model and interpolation."""
    layers = max(array.sizes["layer"] for array in weights.values())
    plate = Plate("what the Transformers attend to", PAGE_IN if len(weights) > 1 else COLUMN_IN)
    axes = plate.panels(len(weights), 2, 0.15 + 0.13 * layers, share="x")
    low, high = (
        reduce(float(reduce(array.values.flat)) for array in weights.values()) for reduce in (min, max)
    )
    for ax, array in zip(axes, weights.values(), strict=True):
        lags, count = array["lag"].values, array.sizes["layer"]
        extent = (lags[0] - 0.5, lags[-1] + 0.5, 0.5, count + 0.5)
        image = style.draw_cells(ax, array.values, extent, cmap=style.colours("viridis"), vmin=low, vmax=high)
        ax.set(xticks=lags, yticks=range(1, count + 1), ylabel="Layer")
    for ax in axes[-2:]:
        ax.set_xlabel("Months before the estimated month")
    plate.colour_bar(image, "Mean attention weight (each layer sums to 1)")
    style.set_titles(axes, [f"{label(model)}, {label(method)}" for model, method in weights])
    return plate
