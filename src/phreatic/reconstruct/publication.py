"""Everything that a reconstruction hands to its user, from the selected answer and all readings."""

import logging

import pandas as pd
import xarray as xr

from phreatic.interpolation.pixels import at_wells
from phreatic.longitudes import around
from phreatic.reconstruct import products
from phreatic.reconstruct.comparison import score_table, score_wells, skill_by_year
from phreatic.reconstruct.predictors import outside_training_range
from phreatic.reconstruct.selection import is_climatology
from phreatic.reconstruct.validation import AT_WELLS, compare_retrieval

log = logging.getLogger(__name__)


def publish(
    answer: xr.Dataset,
    validation: xr.Dataset,
    monthly: xr.Dataset,
    fits: xr.Dataset,
    predictors: xr.Dataset,
    months: xr.Dataset,
    region: xr.Dataset,
) -> dict[str, xr.Dataset | pd.DataFrame]:
    """Readings outside the training period are scored and shown here, and change no estimate or interval."""
    selected, areas = answer.attrs["selected"], products.wells_by_area(fits, region)
    level_m = monthly["level_m"].sel(well=fits.well.values).reset_coords(drop=True)
    retrieval = compare_retrieval(answer, level_m, fits)
    comparisons = [validation, retrieval] if retrieval.sizes["time"] else [validation]
    scores = pd.concat(score_table(comparison, areas, selected) for comparison in comparisons)
    by_year = pd.concat(skill_by_year(comparison, selected) for comparison in comparisons)

    validated = products.validated_months(answer["years"].values, by_year)
    extrapolated = outside_training_range(predictors, answer["years"] == 0)
    levels = products.levels_dataset(answer, extrapolated, validated)
    interpolation, model = selected.split("/")
    levels.attrs = {
        "title": "Reconstructed groundwater levels",
        "model": model,
        "interpolation": interpolation,
        "training": months.attrs["training"],
        "retrieval": months.attrs["retrieval"],
        "beats_climatology": int(not is_climatology(selected)),
        "verdict": products.verdict(scores, selected) + products.unread_seasons(answer["season_read"]),
    }
    log.log(logging.WARNING if is_climatology(selected) else logging.INFO, levels.attrs["verdict"])
    wells = products.well_levels(answer, level_m, fits).assign(
        extrapolated=(("time", "well"), at_wells(levels["extrapolated"], fits)),
        validated=levels["validated"],
        season_read=levels["season_read"],
    )
    return {
        "levels": levels,
        "well_levels": products.well_table(wells).assign(model=model),
        "scores": scores,
        "by_year": by_year,
        "well_scores": _well_scores(validation.sel(candidate=selected, test=AT_WELLS), fits, areas),
        "series": products.level_series(levels["level_anomaly"], wells, fits, region),
    }


def _well_scores(hidden: xr.Dataset, fits: xr.Dataset, areas: dict) -> pd.DataFrame:
    zone = pd.DataFrame(areas).drop(columns="region").astype(bool)
    places = {
        "well_id": fits.well.values,
        "lon": around(fits.well_lon, 0),
        "lat": fits.well_lat.values,
        "zone": zone.idxmax(axis=1).where(zone.any(axis=1)) if zone.size else "",
    }
    return pd.DataFrame(places).join(score_wells(hidden))
