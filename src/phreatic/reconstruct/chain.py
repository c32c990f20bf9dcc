"""The reconstruction's steps in order. The rules and the library both run these functions."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from phreatic.arrays import month_numbers
from phreatic.interpolation.pixels import on_grid
from phreatic.reconstruct import verdict
from phreatic.reconstruct.holdouts import plan_trials
from phreatic.reconstruct.models.baselines import Baselines
from phreatic.reconstruct.models.pooled import Pooled
from phreatic.reconstruct.models.well_fit import WellFit
from phreatic.reconstruct.plan import Plan
from phreatic.reconstruct.step4_validate import (
    Candidate,
    Fitter,
    PixelLevels,
    Validated,
    validate,
    validate_network,
)
from phreatic.reconstruct.step5_select import POOLED, SEASONAL, score_table, select, skill_by_year
from phreatic.reconstruct.step6_fit import Choice, ReconstructionModel
from phreatic.spacetime.model import DRAWS, SpaceTimeModel

ANOMALY = {"units": "m", "long_name": "groundwater level anomaly"}

log = logging.getLogger(__name__)


class ModelMaps(NamedTuple):
    """One model's anomalies under one interpolation, as the paper compares them."""

    interpolation: str
    model: str
    levels_m: xr.DataArray
    """Of the final fit, on (time, lat, lon)."""
    fits_m: xr.DataArray
    """Of the `paper` and `validation` fits, on (fit, time, lat, lon) over the training period."""
    coefficients_m: xr.DataArray | None = None
    """On (well, term). A network has none."""


class WellModels(NamedTuple):
    """Models that were fitted at the wells."""

    validated: Validated
    final: WellFit
    """Fitted to every reading."""
    maps: Iterator[ModelMaps]
    """Made only if they are asked for."""


def fit_pooled(plan: Plan) -> tuple[WellModels, SpaceTimeModel]:
    models = _fit_at_wells(Pooled.fitter(plan), plan)
    assert isinstance(models.final, Pooled)
    return models, models.final.model


def fit_baselines(plan: Plan) -> WellModels:
    return _fit_at_wells(Baselines.fitter(plan), plan)


def choose_model(
    plan: Plan,
    spacetime: SpaceTimeModel,
    validated: Sequence[Validated],
    eligible: list[str],
    networks: Sequence[ModelMaps] = (),
) -> ReconstructionModel:
    """Score every candidate, and give the best of the `eligible` ones its calibrated intervals."""
    trials = plan_trials(plan)
    candidates = [
        validate_network(
            Candidate(one.interpolation, one.model),
            one.fits_m.sel(fit="validation"),
            one.levels_m,
            plan,
            trials,
        )
        for one in networks
    ]
    candidates += [candidate for part in validated for candidate in part.candidates]
    selection = select(candidates, eligible, plan, trials)
    chosen = {(one.interpolation, one.model) for one in selection.members}
    networks_m = [
        one.levels_m.values[:, plan.fits.mapped.values]
        for one in networks
        if (one.interpolation, one.model) in chosen
    ]
    at_wells = [one for one in selection.members if one.model in (POOLED, SEASONAL)]
    choice = Choice(
        selection.published.model,
        selection.published.interpolation,
        bool(selection.beats_climatology),
        (at_wells or selection.members)[0].interpolation,
        len(at_wells) / len(chosen),
        np.mean(networks_m, axis=0) if networks_m else None,
        selection.published.model == SEASONAL,
    )
    scores = score_table(selection, plan, trials)
    words = verdict.verdict(selection, scores, plan, trials)
    log.log(
        logging.INFO if choice.beats_climatology else logging.WARNING, "Selected %s. %s", choice.model, words
    )
    return ReconstructionModel(
        scores,
        skill_by_year(selection, trials),
        verdict.well_scores(selection, plan, trials),
        words,
        choice,
        selection.calibration,
        verdict.pixel_skill(selection, plan, trials),
        spacetime,
        plan,
    )


def fit_reconstruction(plan: Plan) -> ReconstructionModel:
    """All steps at once, for the models that need no network trained."""
    pooled, spacetime = fit_pooled(plan)
    return choose_model(plan, spacetime, [pooled.validated, fit_baselines(plan).validated], [POOLED])


def _fit_at_wells(fit: Fitter, plan: Plan) -> WellModels:
    validated, first_fold = validate(fit, plan, plan_trials(plan))
    final = fit(plan.wells.level_m.values, DRAWS)
    return WellModels(validated, final, _maps(fit, final, first_fold, plan))


def _maps(fit: Fitter, final: WellFit, first_fold: PixelLevels, plan: Plan) -> Iterator[ModelMaps]:
    mapped, training = plan.fits.mapped, plan.fits.time
    level_m = np.full(plan.wells.level_m.shape, np.nan)
    level_m[plan.training] = plan.fits.level_m.where(plan.fits.seen.sel(fit="paper")).values
    paper = fit(level_m, 0).estimate(plan.fits.month, ~plan.fits.hidden_month.sel(fit="paper").values, mapped)
    if isinstance(final, Pooled):
        final = replace(final, model=final.model.without_draws())
    estimates = final.estimate(month_numbers(plan.time), plan.months.in_reference.values, mapped)
    coefficients_m, grid = final.coefficients_m(), {"lat": mapped.lat.values, "lon": mapped.lon.values}
    none_m = xr.DataArray(
        np.zeros((len(plan.wells.well), 0)), {"well": plan.wells.well.values}, ("well", "term")
    )
    for model, estimate in estimates.items():
        for method, levels in estimate.in_pixels.items():
            other_m = [
                on_grid(paper[model].in_pixels[method].mean_m, mapped),
                on_grid(first_fold[model][method], plan.fits.pixels.sel(fit="validation")),
            ]
            yield ModelMaps(
                method,
                model,
                xr.DataArray(
                    on_grid(levels.mean_m, mapped), {"time": plan.time.values} | grid, attrs=ANOMALY
                ),
                xr.DataArray(
                    other_m, {"fit": ["paper", "validation"], "time": training.values} | grid, attrs=ANOMALY
                ),
                coefficients_m.get(model, none_m),
            )
