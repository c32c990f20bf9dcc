"""The readings that each test hides, and their scores. Tests hide what the user will lack."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from phreatic.arrays import mean_over_time, ratio
from phreatic.evaluation.climatology import climatology
from phreatic.evaluation.splits import spatial_folds
from phreatic.interpolation.methods import MIN_WELLS
from phreatic.reconstruct.plan import Plan
from phreatic.reconstruct.step2_wells import network_months
from phreatic.reconstruct.step3_folds import MIN_HIDDEN_READINGS

HIDDEN_MONTHS, RETRIEVAL = "hidden_months", "retrieval"
ENOUGH_WELLS = 150
"""A test that has scored this many wells needs no further fit."""
WELL_READ = 0.3
"""A month stands for the region when this share of its wells was read."""
READ_YEARS_SHARE = 0.75


@dataclass(eq=False)
class Holdout:
    """Some hidden readings. Arrays on (month, well) cover the `months` of the wells' record."""

    months: slice
    level_m: np.ndarray
    hidden: np.ndarray
    known: np.ndarray
    """The readings that fix each well's datum, which no model can know, and its climatology."""
    seen: list[np.ndarray]
    """For each fit, all that it may see of the whole record."""
    fit_of_well: np.ndarray
    """The fit that is scored at each well."""
    years: np.ndarray
    """How far each month lies before (negative) or after those that the known readings span."""

    def __post_init__(self) -> None:
        self.row, self.well = np.nonzero(self.hidden & self.known.any(axis=0) & (self.fit_of_well >= 0))
        self.observed_m = self.level_m[self.row, self.well]

    @property
    def reference(self) -> np.ndarray:
        return self.years == 0

    @cached_property
    def climatology_m(self) -> np.ndarray:
        return climatology(np.where(self.known, self.level_m, np.nan))[self.row, self.well]

    def on_datum(self, estimate_m: np.ndarray) -> np.ndarray:
        """An estimate (month, well) on any datum, at the hidden readings and on theirs."""
        datum_m = mean_over_time(np.where(self.known, self.level_m - estimate_m, np.nan))
        return estimate_m[self.row, self.well] + datum_m[self.well]

    def score_wells(self, estimate_m: np.ndarray, half_width_m: np.ndarray | None = None) -> pd.DataFrame:
        """A row for every well, from estimates at the hidden readings. NaN ones are not scored."""
        scored, wells = np.isfinite(estimate_m), self.level_m.shape[1]
        count = np.bincount(self.well, scored, wells)

        def mean(values: np.ndarray) -> np.ndarray:
            return ratio(np.bincount(self.well, np.where(scored, values, 0), wells), count)

        error_m = estimate_m - self.observed_m
        square_m2 = mean(error_m**2)
        variance_m2 = mean((self.observed_m - mean(self.observed_m)[self.well]) ** 2)
        columns = {
            "readings": count.astype(int),
            "rmse_m": np.sqrt(square_m2),
            "mae_m": mean(np.abs(error_m)),
            "nse": 1 - ratio(square_m2, variance_m2),
            "skill": 1 - ratio(square_m2, mean((self.climatology_m - self.observed_m) ** 2)),
            "coverage": np.nan if half_width_m is None else mean(_inside(error_m, half_width_m)),
        }
        return pd.DataFrame(columns)

    def summarise(
        self, estimate_m: np.ndarray, half_width_m: np.ndarray | None = None
    ) -> dict[str, float] | None:
        """Scores over all wells, or None without a reading. Poor wells stay in, and are counted."""
        wells = self.score_wells(estimate_m, half_width_m)
        if (wells := wells[wells["readings"] > 0]).empty:
            return None
        weight, scored = wells["readings"] / wells["readings"].sum(), np.isfinite(estimate_m)
        count = np.bincount(self.row[scored])
        total_m = np.bincount(self.row[scored], (estimate_m - self.observed_m)[scored])
        return {
            "wells": len(wells),
            "readings": wells["readings"].sum(),
            "rmse_m": np.sqrt((weight * wells["rmse_m"] ** 2).sum()),
            "mae_m": (weight * wells["mae_m"]).sum(),
            "median_nse": wells["nse"].median(),
            "skill": wells["skill"].median(),
            "share_worse_than_climatology": (wells["skill"] < -1e-4).mean(),
            "region_rmse_m": np.sqrt(
                mean_over_time(ratio(total_m, count)[count >= WELL_READ * len(wells)] ** 2)
            ),
            "coverage": (weight * wells["coverage"]).sum(min_count=1)
            / (weight @ wells["coverage"].notna() or 1),
        }


def _inside(error_m: np.ndarray, half_width_m: np.ndarray) -> np.ndarray:
    """NaN at the wells of a large network whose intervals the test did not work out."""
    return np.where(np.isnan(half_width_m), np.nan, np.abs(error_m) <= half_width_m)


class Trial(NamedTuple):
    """A holdout, and the names of its tests in `scores.csv`."""

    holdout: Holdout
    at_wells: str
    in_pixels: str
    unseen_wells: str | None = None
    """The same months, at wells that the fit did not see at all."""

    @property
    def tests(self) -> list[str]:
        return [name for name in (self.at_wells, self.in_pixels, self.unseen_wells) if name]


class Trials(NamedTuple):
    all_wells: Trial
    """The earliest training months are hidden at every well, as when years before the wells are estimated."""
    some_wells: Trial | None
    """Early years are hidden at half of the wells, as when only some were read in those years."""
    retrieval: Trial | None
    """Every reading outside the training period is hidden, and those of the estimated months are scored."""
    readings_span_period: bool
    """Whether several wells were read in most of the years to estimate."""

    @property
    def each(self) -> list[Trial]:
        return [trial for trial in (self.all_wells, self.some_wells, self.retrieval) if trial]

    @property
    def holdouts(self) -> dict[str, Holdout]:
        return {test: trial.holdout for trial in self.each for test in trial.tests}

    @property
    def most_relevant(self) -> Trial:
        return self.some_wells if self.readings_span_period and self.some_wells else self.all_wells


def plan_trials(plan: Plan) -> Trials:
    read, time = plan.wells.read, plan.wells.indexes["time"]
    trained, early = np.zeros_like(read), np.zeros(len(read), bool)
    trained[plan.training] = plan.fits.read
    early[plan.training] = plan.fits.hidden_month.sel(fit="validation").values
    late, estimated = trained & ~early[:, None], time.isin(plan.time)
    outside = read & estimated[:, None] & trained.any(axis=0)
    outside[plan.training] = False

    def holdout(
        hidden: np.ndarray, known: np.ndarray, seen: list[np.ndarray], fit_of_well: np.ndarray
    ) -> Holdout:
        first, last = np.flatnonzero((hidden | known).any(axis=1))[[0, -1]]
        months = slice(min(first, plan.training.start), max(last + 1, plan.training.stop))
        years = years_from(network_months(known[months]), np.arange(months.stop - months.start))
        level_m = plan.wells.level_m.values[months]
        return Holdout(months, level_m, hidden[months], known[months], seen, fit_of_well, years)

    one_fit = np.zeros(read.shape[1], int)
    all_wells = holdout(trained & ~late, late, [late], one_fit)
    retrieval = holdout(outside, trained, [trained], one_fit) if outside.any() else None

    has_early_years = outside.any(axis=0).sum() > MIN_WELLS and outside.sum() >= MIN_HIDDEN_READINGS
    hidden, known = (outside, trained) if has_early_years else (trained & ~late, late)
    half = _halves(hidden.any(axis=0) & known.any(axis=0), plan.wells.points, plan.seed)
    seen = [np.where(half == number, known, read) for number in range(half.max() + 1)]
    some_wells = holdout(hidden, known, seen, half) if seen else None

    wells_read = pd.DataFrame(read[estimated]).groupby(time.year[estimated]).any().sum(axis=1)
    return Trials(
        Trial(all_wells, "hidden_months_at_wells", HIDDEN_MONTHS, "hidden_wells"),
        Trial(some_wells, "hidden_early_years_at_wells", "hidden_early_years") if some_wells else None,
        Trial(retrieval, "retrieval_at_wells", RETRIEVAL) if retrieval else None,
        (wells_read > MIN_WELLS).mean() >= READ_YEARS_SHARE,
    )


def years_from(fitted: np.ndarray, month: np.ndarray) -> np.ndarray:
    """How many years each `month` lies after the `fitted` ones, or before them (negative)."""
    return (month - month.clip(fitted.min(), fitted.max())) / 12


def _halves(eligible: np.ndarray, points: np.ndarray, seed: int) -> np.ndarray:
    """The half that each well falls in, or -1. Wells at one spot go together, and many need only one half."""
    half = np.full(len(points), -1)
    if len(np.unique(points[eligible], axis=0)) > 1:
        half[eligible] = spatial_folds(points[eligible], 2, eligible.sum(), seed)
    return np.where((half == 1) & ((half == 0).sum() >= ENOUGH_WELLS), -1, half)
