"""Monthly levels in memory."""

from typing import Any

import xarray as xr

from phreatic.config.reconstruct import BASELINES, Reconstruct
from phreatic.errors import InputError
from phreatic.reconstruct.answer import select_answer
from phreatic.reconstruct.fits import locate_wells, plan_fits
from phreatic.reconstruct.predictors import build_predictors, months_to_estimate
from phreatic.reconstruct.publication import publish
from phreatic.reconstruct.well_models import reconstruct_from_wells


def plan_reconstruction(
    region: xr.Dataset, drivers: xr.Dataset, monthly: xr.Dataset, settings: Reconstruct, seed: int
) -> dict[str, xr.Dataset]:
    """Check the periods and the wells, and give the `predictors`, `months` and `fits` that models take."""
    predictors = build_predictors(drivers, settings.predictors, settings.training)
    months = months_to_estimate(predictors, settings.training, settings.retrieval)
    wells = locate_wells(monthly, region, settings.training)
    fits = plan_fits(wells, region, predictors, settings.max_distance_km, seed)
    return {"predictors": predictors, "months": months, "fits": fits}


def reconstruct_levels(
    region: xr.Dataset, drivers: xr.Dataset, monthly: xr.Dataset, seed: int = 0, **settings: Any
) -> dict[str, Any]:
    """`levels`, `well_levels`, `scores`, `by_year`, `well_scores`, `series`, and each of the `models`."""
    chosen = Reconstruct(**settings)
    if chosen.networks:
        raise InputError("The per-pixel networks train through the workflow; leave them out of models here.")
    plan = plan_reconstruction(region, drivers, monthly, chosen, seed)
    models = {
        f"{method}/{name}": files
        for name in (*chosen.models, *BASELINES)
        for method, files in reconstruct_from_wells(name, list(chosen.interpolation), **plan).items()
    }
    levels, outputs = ({name: files[kind] for name, files in models.items()} for kind in ("levels", "wells"))
    answer, validation = select_answer(levels, outputs, plan["fits"], plan["predictors"])
    return publish(answer, validation, monthly, region=region, **plan) | {"models": models}
