"""Step 4: fit each model without the readings that a test hides, and estimate those."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from phreatic.evaluation.distribution import BOUNDS
from phreatic.files.stored import Stored
from phreatic.reconstruct.holdouts import ENOUGH_WELLS, Holdout, Trial, Trials
from phreatic.reconstruct.models.well_fit import Estimate, Levels, WellFit
from phreatic.reconstruct.plan import Plan
from phreatic.spacetime.model import DRAWS

VALIDATION_DRAWS = 32
# Each of many readings needs its interval less exactly, and takes half the draws.
MANY_READINGS = 50_000

Fitter = Callable[[np.ndarray, int], WellFit]
"""From the readings (month, well) that may be seen, and the number of draws of the error wanted."""

PixelLevels = dict[str, dict[str, np.ndarray]]
"""Anomalies (month, pixel) by model, and then by interpolation."""


@dataclass
class Candidate(Stored):
    """One model under one interpolation, at the hidden readings of each test that it took."""

    interpolation: str
    model: str
    estimate_m: dict[str, np.ndarray] = field(default_factory=dict)
    sd_m: dict[str, np.ndarray] = field(default_factory=dict)
    """The model's own standard deviations, if it has any."""

    def record(
        self, test: str, holdout: Holdout, levels: Levels, wells: np.ndarray, widening: float = 1
    ) -> None:
        """Note the `levels` (month, well) of these `wells`."""
        chosen = wells[holdout.well]
        found = [(self.estimate_m, holdout.on_datum(levels.mean_m))]
        found += (
            [] if levels.sd_m is None else [(self.sd_m, widening * levels.sd_m[holdout.row, holdout.well])]
        )
        for by_test, values in found:
            by_test.setdefault(test, np.full(len(chosen), np.nan))[chosen] = values[chosen]


@dataclass
class Validated(Stored):
    candidates: list[Candidate]


def validate(fit: Fitter, plan: Plan, trials: Trials) -> tuple[Validated, PixelLevels]:
    """Every test of models fitted at the wells. Also the first fold's estimates, to set beside the
    networks'.
    """
    candidates: dict[tuple[str, str], Candidate] = {}
    mask, fold = plan.fits.pixels.sel(fit="validation", drop=True), plan.fits.fold.values
    pixel, all_draws = (
        plan.wells.pixel_numbers(mask),
        VALIDATION_DRAWS // (1 + (plan.wells.read.sum() > MANY_READINGS)),
    )
    # Fewer draws than the final fit's give a noisier interval, which would inflate its calibration.
    widening = stdtrit(all_draws, BOUNDS[2]) / stdtrit(DRAWS, BOUNDS[2])
    first_fold: PixelLevels = {}

    def each(estimates: dict[str, Estimate]) -> Iterator[tuple[Candidate, Levels, Levels]]:
        for model, estimate in estimates.items():
            for method, levels in estimate.in_pixels.items():
                in_pixel = Levels(
                    levels.mean_m[:, pixel], None if levels.sd_m is None else levels.sd_m[:, pixel]
                )
                yield (
                    candidates.setdefault((method, model), Candidate(method, model)),
                    estimate.at_wells,
                    in_pixel,
                )

    def run(trial: Trial, number: int) -> None:
        holdout = trial.holdout
        asked = plan.wells.month[holdout.months], holdout.reference, mask
        fitted = fit(np.where(holdout.seen[number], plan.wells.level_m.values, np.nan), all_draws)
        for candidate, at_wells, in_pixel in each(fitted.estimate(*asked)):
            candidate.record(trial.at_wells, holdout, at_wells, holdout.fit_of_well == number, widening)
            candidate.record(trial.in_pixels, holdout, in_pixel, holdout.fit_of_well == number, widening)
        for hidden in range(fold.max() + 1) if trial.unseen_wells else ():
            # Draws are the costly part, and a few folds of a large network calibrate its intervals.
            draws = all_draws * (((fold >= 0) & (fold < hidden)).sum() < ENOUGH_WELLS)
            estimates = fitted.without(fold == hidden, draws).estimate(*asked)
            for candidate, _, in_pixel in each(estimates):
                candidate.record(str(trial.unseen_wells), holdout, in_pixel, fold == hidden, widening)
            for model, estimate in estimates.items():
                first_fold.setdefault(
                    model, {method: one.mean_m for method, one in estimate.in_pixels.items()}
                )

    for trial in trials.each:
        for number in range(len(trial.holdout.seen)):
            run(trial, number)
    return Validated(list(candidates.values())), first_fold


def validate_network(
    candidate: Candidate, validation_m: xr.DataArray, final_m: xr.DataArray, plan: Plan, trials: Trials
) -> Candidate:
    """From the maps of a network's `validation` and `final` fits. Its level at a well is its pixel's."""
    fold, trained = plan.fits.fold.values, plan.fits.fold.values >= 0
    for trial, maps_m in ((trials.all_wells, validation_m), (trials.retrieval, final_m)):
        if trial:
            time = plan.wells.time[trial.holdout.months]
            levels = Levels(plan.wells.at_wells(maps_m.reindex(time=time)))
            for test in (trial.at_wells, trial.in_pixels):
                candidate.record(test, trial.holdout, levels, fold > 0 if trial.unseen_wells else trained)
            if trial.unseen_wells:
                candidate.record(trial.unseen_wells, trial.holdout, levels, fold == 0)
    return candidate
