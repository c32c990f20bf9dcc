"""Every model by the paper's protocol: its tables, its tests, its series and its trend maps."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd
import xarray as xr

from phreatic.arrays import month_numbers
from phreatic.evaluation.areas import area_weights_km2
from phreatic.evaluation.slopes import least_squares_slopes
from phreatic.evaluation.trends import MM_PER_M, as_map
from phreatic.reconstruct.paper import protocol
from phreatic.reconstruct.step3_folds import Fits
from phreatic.sources.region import Region


class ModelRun(NamedTuple):
    model: str
    paper_m: xr.DataArray
    """The anomalies of the fit that did not see the last fifth of the months."""
    levels_m: xr.DataArray


class InterpolationRun(NamedTuple):
    interpolation: str
    field_m: xr.DataArray
    """The wells on the grid in every training month."""
    target_m: xr.DataArray
    """The same without the last fifth of the months."""
    models: Iterable[ModelRun]


class Comparison(NamedTuple):
    pixels: protocol.PixelScores
    scores: pd.DataFrame
    tests: pd.DataFrame
    series: pd.DataFrame
    trends: xr.DataArray
    """On (interpolation, model, lat, lon)."""


def compare_as_paper(runs: Iterable[InterpolationRun], fits: Fits, region: Region) -> Comparison:
    hidden, weights_km2 = fits.hidden_month.sel(fit="paper").values, area_weights_km2(region)
    pixels, series, trends = [], [], []
    for method, field_m, target_m, models in runs:
        estimates, slopes = {protocol.CLIMATOLOGY: protocol.climatology_maps(target_m)}, []
        series.append(protocol.basin_series(method, protocol.WELLS, field_m, weights_km2))
        for model, paper_m, levels_m in models:
            estimates[model] = paper_m
            series.append(protocol.basin_series(method, model, levels_m, weights_km2))
            slope = least_squares_slopes(
                levels_m.values.reshape(len(levels_m), -1), month_numbers(levels_m.time)
            )
            slopes.append(
                as_map(slope * MM_PER_M, region.inside, "level", "trend").expand_dims(model=[model])
            )
        pixels.append(protocol.score_pixels(estimates, field_m, hidden).expand_dims(interpolation=[method]))
        trends.append(xr.concat(slopes, "model").expand_dims(interpolation=[method]))
    scores = protocol.PixelScores.of(xr.concat(pixels, "interpolation"))
    masks = {str(area.area.item()): area.values > 0 for area in weights_km2}
    tables = protocol.score_table(scores, masks), protocol.comparison_table(scores), pd.concat(series)
    return Comparison(scores, *tables, xr.concat(trends, "interpolation"))
