"""Maps of trends, on diverging scales centred on zero."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from phreatic.evaluation.trends import TrendMaps
from phreatic.report import maps, style
from phreatic.report.lettering import number
from phreatic.report.names import label
from phreatic.report.outlines import Outlines
from phreatic.report.scales import colour_limit

# Each unit, and what turns the files' mm a month into it.
LEVEL_UNIT, STORAGE_UNIT = ("m a year", 12 / 1000), ("mm of water a year", 12)
NO_TREND = "No trend published"
BEYOND_WANDERING = "More than natural wandering could do (false discovery rate 5%)"


def _on_one_scale(
    plate: maps.Maps, axes: Sequence[Axes], fields: Sequence[xr.DataArray], outlines: Outlines, levels: bool
) -> None:
    unit, factor = LEVEL_UNIT if levels else STORAGE_UNIT
    fields = [field.copy(data=factor * field.values) for field in fields]
    limit = max((colour_limit(x.values) for x in fields if np.isfinite(x.values).any()), default=None)
    scale = {"cmap": style.colours("RdBu"), "vmin": -(limit or 1), "vmax": limit or 1}
    for ax, field in zip(axes, fields, strict=True):
        image = plate.draw_field(ax, field, outlines, NO_TREND, **scale)
    if limit:
        text = f"{'Level' if levels else 'Storage'} trend ({unit}); red is a {'fall' if levels else 'loss'}"
        plate.colour_bar(image, text, [field.values for field in fields])


def _levels_beside_storage(plate: maps.Maps, fields: Sequence[xr.DataArray], outlines: Outlines) -> None:
    """The last field is storage's, which has a scale of its own."""
    _on_one_scale(plate, plate.maps[:-1], fields[:-1], outlines, levels=True)
    _on_one_scale(plate, plate.maps[-1:], fields[-1:], outlines, levels=False)


def _title(table: pd.DataFrame, quantity: str) -> str:
    row = table[(table["area"] == "region") & (table["quantity"] == quantity)].iloc[0]
    unit, factor = LEVEL_UNIT if quantity == "level" else STORAGE_UNIT
    trend, lower, upper = (factor * row[f"{part}_mm_per_month"] for part in ("trend", "lower", "upper"))
    if pd.isna(trend):
        return f"{label(quantity)}\n{NO_TREND}"
    interval = f" ({number(lower)} to {number(upper)})" * bool(pd.notna(lower))
    return (
        f"{label(quantity)}, {row['first_month']} to {row['last_month']}\n"
        f"Mean: {number(trend)} {unit.replace(' of water', '')}{interval}"
    )


def trend_maps(trends: TrendMaps, table: pd.DataFrame, outlines: Outlines) -> maps.Maps:
    """Groundwater storage beside the level where `trends` has one, or else beside total storage."""
    quantities = ("level" if "level_trend" in trends else "tws", "gws")
    fields = [trends[f"{quantity}_trend"] for quantity in quantities]
    if "level" in quantities:
        plate = maps.Maps("trends of level and storage", 2, 2, outlines.bounds)
        _levels_beside_storage(plate, fields, outlines)
    else:
        plate = maps.Maps("trends of storage", 2, 2, outlines.bounds)
        _on_one_scale(plate, plate.maps, fields, outlines, levels=False)
    style.set_titles(plate.maps, [_title(table, quantity) for quantity in quantities])
    plate.notes.append(
        f"Brackets give the {style.INTERVAL} of the region's mean trend. "
        "GRACE sees storage over about 300 km, not by the pixel."
    )
    unmarked = []
    for letter, ax, quantity, field in zip("ab", plate.maps, quantities, fields, strict=True):
        plate.stipple(ax, significant := trends[f"{quantity}_significant"], BEYOND_WANDERING)
        unmarked += [f"({letter})"] * bool(field.notnull().any() and not (significant == 1).any())
    if unmarked:
        plate.notes.append(
            f"In {' and '.join(unmarked)}, no single pixel's trend is beyond what natural wandering could "
            "do. "
            "That test is cautious, and does not deny the change."
        )
    return plate


def model_trends(trends: TrendMaps, outlines: Outlines) -> maps.Maps:
    fields = maps.by_model(trends["model_trend"])
    count, bounds = len(fields) + 1, outlines.bounds
    plate = maps.Maps("each model's trend", count, maps.columns_for(count, bounds), bounds)
    _levels_beside_storage(plate, [*fields.values(), trends["gws_trend"]], outlines)
    style.set_titles(plate.maps, [*fields, label("gws")])
    return plate
