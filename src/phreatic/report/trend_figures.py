"""Maps of trends, on diverging scales centred on zero."""

from collections.abc import Sequence

import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from phreatic.report import maps, style
from phreatic.report.names import label
from phreatic.report.outlines import Outlines
from phreatic.report.scales import colour_limit

STORAGE_UNIT, LEVEL_UNIT = "Storage trend (mm/month)", "Level trend (mm/month)"


def _on_one_scale(axes: Sequence[Axes], fields: Sequence[xr.DataArray], outlines: Outlines) -> AxesImage:
    limit = max(map(colour_limit, fields))
    for ax, field in zip(axes, fields, strict=True):
        image = maps.draw_field(ax, field, outlines, cmap="RdBu", vmin=-limit, vmax=limit)
    return image


def _levels_beside_storage(figure: Figure, fields: Sequence[xr.DataArray], outlines: Outlines) -> None:
    """The last field is storage's, which has a scale of its own."""
    levels = _on_one_scale(figure.axes[:-1], fields[:-1], outlines)
    storage = _on_one_scale(figure.axes[-1:], fields[-1:], outlines)
    maps.colour_bars(figure, {LEVEL_UNIT: levels, STORAGE_UNIT: storage})


def _title(table: pd.DataFrame, quantity: str) -> str:
    row = table[(table["area"] == "region") & (table["quantity"] == quantity)].iloc[0]
    return f"{label(quantity)}, {row['first_month']} to {row['last_month']}"


def trend_maps(trends: xr.Dataset, table: pd.DataFrame, outlines: Outlines) -> Figure:
    """Groundwater storage beside the level where `trends` has one, or else beside total storage."""
    quantities = ("level" if "level_trend" in trends else "tws", "gws")
    fields = [trends[f"{quantity}_trend"] for quantity in quantities]
    figure, axes = maps.map_panels(2, 2, outlines.bounds)
    if "level" in quantities:
        _levels_beside_storage(figure, fields, outlines)
    else:
        maps.colour_bars(figure, {STORAGE_UNIT: _on_one_scale(axes, fields, outlines)})
    for ax, quantity in zip(axes, quantities, strict=True):
        maps.stipple(ax, trends[f"{quantity}_significant"], style.COLUMN_IN)
    style.set_titles(axes, [_title(table, quantity) for quantity in quantities])
    if any(trends[f"{quantity}_significant"].any() for quantity in quantities):
        style.legend_below(figure)
    else:
        figure.supxlabel("No pixel's trend is significant at a false discovery rate of 5%", size=7)
    return figure


def model_trends(trends: xr.Dataset, outlines: Outlines) -> Figure:
    fields = maps.by_model(trends["model_trend"])
    figure, axes = maps.map_panels(len(fields) + 1, 4 if len(fields) > 5 else 3, outlines.bounds)
    _levels_beside_storage(figure, [*fields.values(), trends["gws_trend"]], outlines)
    style.set_titles(axes, [*fields, label("gws")])
    return figure
