"""Step 5: choose the model to publish, and calibrate its intervals at the hidden readings."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from phreatic.evaluation.distribution import STANDARD_DEVIATIONS
from phreatic.evaluation.intervals import half_width
from phreatic.files.stored import Stored
from phreatic.reconstruct.holdouts import Trial, Trials
from phreatic.reconstruct.plan import Plan
from phreatic.reconstruct.step4_validate import Candidate

POOLED, SEASONAL = "pooled", "pooled_climatology"
CLIMATOLOGIES = ("climatology", SEASONAL)
# Validation is noisy, so the more elaborate candidate must win by this much skill.
MARGIN = 0.02
STRIPS = 5


@dataclass
class Calibration(Stored):
    """What the pooled model's standard deviations are multiplied by, so that 90% intervals hold 90%."""

    at_wells: float
    in_pixels_with_wells: float
    elsewhere: float


class Selection(NamedTuple):
    members: list[Candidate]
    """The published levels are their mean."""
    published: Candidate
    candidates: list[Candidate]
    """Everything that was scored, on the readings that all of them estimated."""
    beats_climatology: bool
    calibration: Calibration
    half_width_m: dict[str, np.ndarray]
    """The published intervals at each test's readings, calibrated without them."""


def select(candidates: list[Candidate], eligible: list[str], plan: Plan, trials: Trials) -> Selection:
    """The best of the `eligible` models, or the mean of the best two. Baselines only measure them."""
    pooled = {one.interpolation: one for one in candidates if one.model == POOLED}
    candidates = _on_common_ground(candidates)

    def merit(candidate: Candidate, unseen_wells: bool = True) -> float:
        return max(
            _skill(candidate, trial, unseen_wells) for trial in (trials.all_wells, trials.most_relevant)
        )

    best, *others = sorted((one for one in candidates if one.model in eligible), key=merit, reverse=True)
    members = [best]
    if runner_up := next((other for other in others if other.model != best.model), None):
        candidates.append(blend := _mean_of([best, runner_up]))
        if merit(blend) > merit(best) + MARGIN:
            members, best = [best, runner_up], blend
    # Whether the model has skill is judged where there are wells. The verdict tells how it does between them.
    needed = max(merit(one, False) for one in candidates if one.model in CLIMATOLOGIES) + MARGIN
    beats_climatology = merit(best, False) > needed
    # Readings that inform their neighbours are worth publishing, even where the model cannot reach beyond
    # them.
    informs = trials.some_wells and _skill(pooled[members[0].interpolation], trials.some_wells) > needed
    if not (beats_climatology or informs or trials.readings_span_period):
        best = max((one for one in candidates if one.model == SEASONAL), key=merit)
        members = [best]

    belief = pooled[members[0].interpolation]
    calibration = _calibrate(belief, trials, np.ones(plan.wells.sizes["well"], bool))
    return Selection(
        members, best, candidates, beats_climatology, calibration, _half_widths(best, belief, plan, trials)
    )


def _on_common_ground(candidates: list[Candidate]) -> list[Candidate]:
    """Keep the readings that every candidate in a test estimated, so that their scores compare."""
    shared: dict[str, np.ndarray] = {}
    for candidate in candidates:
        for test, estimate_m in candidate.estimate_m.items():
            shared[test] = np.isfinite(estimate_m) & shared.get(test, True)
    return [
        replace(
            one, estimate_m={test: np.where(shared[test], x, np.nan) for test, x in one.estimate_m.items()}
        )
        for one in candidates
    ]


def _skill(candidate: Candidate, trial: Trial, unseen_wells: bool = False) -> float:
    """Median skill over wells, averaged over the trial's tests by their numbers of wells."""
    tests = trial.tests if unseen_wells else [trial.at_wells, trial.in_pixels]
    taken = [candidate.estimate_m[test] for test in tests if test in candidate.estimate_m]
    skills = [trial.holdout.score_wells(estimate_m)["skill"].dropna() for estimate_m in taken]
    wells = sum(map(len, skills))
    return sum(len(skill) * skill.median() for skill in skills if len(skill)) / wells if wells else -np.inf


def _mean_of(members: list[Candidate]) -> Candidate:
    tests = [test for test in members[0].estimate_m if all(test in one.estimate_m for one in members)]
    return Candidate(
        "+".join(one.interpolation for one in members),
        "+".join(one.model for one in members),
        {test: np.mean([one.estimate_m[test] for one in members], axis=0) for test in tests},
    )


def _calibrate(pooled: Candidate, trials: Trials, wells: np.ndarray) -> Calibration:
    """Conformal factors from the hidden readings of `wells`. A kind with too few takes that of all kinds."""

    def scores(trial: Trial, test: str | None) -> np.ndarray:
        error_m = pooled.estimate_m[str(test)] - trial.holdout.observed_m
        return (error_m / pooled.sd_m[str(test)])[wells[trial.holdout.well]] / STANDARD_DEVIATIONS

    everyone = trials.all_wells
    used = [trial for trial in (trials.most_relevant, trials.some_wells) if trial]
    kinds = (
        np.concatenate([scores(trial, trial.at_wells) for trial in used]),
        np.concatenate([scores(trial, trial.in_pixels) for trial in used]),
        scores(everyone, everyone.unseen_wells),
    )
    overall = np.nan_to_num(half_width(np.concatenate(kinds)), nan=1)
    return Calibration(*(float(np.nan_to_num(half_width(kind), nan=overall)) for kind in kinds))


def _half_widths(
    published: Candidate, pooled: Candidate, plan: Plan, trials: Trials
) -> dict[str, np.ndarray]:
    """Each strip of the region takes the calibration of the others, so that its coverage is a fair score."""
    strip = plan.wells.points[:, 0].argsort(kind="stable").argsort() * STRIPS // plan.wells.sizes["well"]
    calibrations = [_calibrate(pooled, trials, strip != number) for number in range(STRIPS)]
    factors = np.array([[one.at_wells, one.in_pixels_with_wells, one.elsewhere] for one in calibrations])
    half_width_m = {}
    for trial in trials.each:
        for kind, test in enumerate(trial.tests):
            if test in published.estimate_m:
                sd_m = factors[strip[trial.holdout.well], kind] * pooled.sd_m[test]
                departure_m = published.estimate_m[test] - pooled.estimate_m[test]
                half_width_m[test] = STANDARD_DEVIATIONS * np.hypot(sd_m, departure_m)
    return half_width_m


def score_table(selection: Selection, plan: Plan, trials: Trials) -> pd.DataFrame:
    """`scores.csv`: a row per test, candidate and area."""
    rows = []
    for test, holdout in trials.holdouts.items():
        for candidate in (one for one in selection.candidates if test in one.estimate_m):
            selected = candidate is selection.published
            label = {"test": test, "interpolation": candidate.interpolation, "model": candidate.model}
            for area, wells in plan.areas.items():
                estimate_m = np.where(wells[holdout.well], candidate.estimate_m[test], np.nan)
                if scores := holdout.summarise(
                    estimate_m, selection.half_width_m[test] if selected else None
                ):
                    rows.append(label | {"area": area} | scores | {"selected": selected})
    return pd.DataFrame(rows)


def skill_by_year(selection: Selection, trials: Trials) -> pd.DataFrame:
    """The published model's scores by whole years before the months fitted. Negative years lie after them."""
    rows = []
    for test, estimate_m in selection.published.estimate_m.items():
        holdout = trials.holdouts[test]
        years = whole_years_before(holdout.years)[holdout.row]
        for year in np.unique(years):
            if scores := holdout.summarise(
                np.where(years == year, estimate_m, np.nan), selection.half_width_m[test]
            ):
                rows.append({"test": test, "years_before_training": int(year)} | scores)
    return pd.DataFrame(rows)


def whole_years_before(years: np.ndarray) -> np.ndarray:
    """1 for the twelve months before the fitted ones, -1 for the twelve after, and so on."""
    return -np.sign(years) * np.ceil(np.abs(years))
