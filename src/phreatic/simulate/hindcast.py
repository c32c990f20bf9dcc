"""The outlook as it would have been issued at each month's end of a well's test years, beside two baselines.

The model, the baselines and the usual range know only the years before the test. Each outlook also has
the readings and the weather up to its day.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from phreatic.arrays import ratio
from phreatic.evaluation.climatology import climatology
from phreatic.simulate.futures import Futures
from phreatic.simulate.months import first_day_of, months_of
from phreatic.simulate.step1_records import Network, Record
from phreatic.simulate.step3_validate import Test, usual_for_season_m
from phreatic.simulate.step7_drought import usual_low_m
from phreatic.simulate.step8_outlook import PROBABILITIES, STEP_DAYS, MonthsAhead, days_ahead, quantiles_of

MOST_ORIGINS = 48
"""Spread over the test years."""
MODELS = ("outlook", "climatology", "persistence")
HINDCAST_COLUMNS = [
    *("month", "months_ahead", "observed_m", "median_m", "lower_m", "upper_m", "chance_below_observed"),
    *("usual_low_m", "chance_below_usual", *(f"{model}_crps_m" for model in MODELS)),
]
_BOUNDS = [PROBABILITIES.index(probability) for probability in (0.5, 0.05, 0.95)]


def hindcast(network: Network, well: int, test: Test, months: int) -> np.ndarray:
    """Rows of `HINDCAST_COLUMNS`. A month's observed level is the mean of its readings."""
    record, fit = network.records[well], test.fit
    baselines = _Baselines(record, fit.ensemble.last_day, months)
    last = months_of(record.day[network.driven(well, record)][-1])
    issued = np.arange(int(months_of(fit.ensemble.last_day)) + 1, int(last))
    issued = (
        issued[np.unique(np.linspace(0, len(issued) - 1, MOST_ORIGINS).astype(int))]
        if len(issued)
        else issued
    )
    origins = _step_ends(network, well, fit.ensemble.effects, first_day_of(issued + 1) - 1)
    usable = origins > first_day_of(issued)
    issued, origins, ahead, rows = issued[usable], origins[usable], days_ahead(months), []
    if not len(origins):
        return np.empty((0, len(HINDCAST_COLUMNS)))
    drivers = network.drivers(well, fit.ensemble.effects, fit.ensemble.last_day, stand_ins=1)
    futures = Futures(fit, record, drivers, origins, ahead)
    for number, (month, origin) in enumerate(zip(issued, origins, strict=True)):
        coming = slice(*np.searchsorted(baselines.month, [month + 1, month + months + 1]))
        lead, row, count = np.unique(baselines.month[coming] - month, return_inverse=True, return_counts=True)
        if not len(lead):
            continue
        weights = np.zeros((len(lead), len(ahead)))
        nearest = (
            np.round((record.day[coming] - origin - ahead[0]) / STEP_DAYS).astype(int).clip(0, len(ahead) - 1)
        )
        np.add.at(weights, (row, nearest), 1 / count[row])
        outlook = MonthsAhead(futures[number], weights, fit.noise.reading_m2 / count)
        target, samples_m = month + lead, outlook.samples_m()
        observed_m, low_m = baselines.monthly_m[target - baselines.first], baselines.low_m[target % 12]
        chances = (outlook.probability_below(observed_m), low_m, outlook.probability_below(low_m))
        scores_m = (_crps_m(samples_m, observed_m), *baselines.crps_m(origin, target, observed_m))
        rows.append(
            np.column_stack(
                [target, lead, observed_m, *quantiles_of(samples_m)[_BOUNDS], *chances, *scores_m]
            )
        )
    return np.concatenate([np.empty((0, len(HINDCAST_COLUMNS))), *rows])


def _step_ends(network: Network, well: int, names: dict, day: np.ndarray) -> np.ndarray:
    """The last day up to each `day` that ends a step of every driver: a week's rain is known at its end."""
    ends, station = np.ones(len(network.day), bool), network.weather.well_station.iloc[well]
    for name in names:
        ends[:-1] &= np.diff(network.weather.variables[name].wait_days[:, station]) != -1
    return np.maximum.accumulate(np.where(ends, network.day, network.day[0]))[day - network.day[0]]


class _Baselines:
    """Normal distributions: about the calendar month's mean, and about that plus a fading departure."""

    def __init__(self, record: Record, last_day: int, months: int) -> None:
        self.day, self.month = record.day, months_of(record.day)
        self.first = self.month[0] - self.month[0] % 12
        position = self.month - self.first
        self.monthly_m = ratio(np.bincount(position, record.head_m), np.bincount(position))
        fitted = record.take(record.day <= last_day)
        known_m = self.monthly_m[
            : position[len(fitted.day) - 1]
        ]  # the last month may be read on after the fit
        self.low_m = usual_low_m(known_m, self.first, np.arange(12))
        usual_m = climatology(known_m)
        self.usual_m, departure_m = usual_m[:12], known_m - usual_m
        # Departures from means of few years are too small, and few years fix one month's spread poorly.
        years = max(np.isfinite(known_m).sum() / len(np.unique(self.month % 12)), 2)
        squares_m2 = departure_m**2 * (years + 1) / (years - 1)
        self.sd_m = np.sqrt((climatology(squares_m2)[:12] + np.nanmean(squares_m2)) / 2 + 1e-8)
        self.latest_m = record.head_m - usual_for_season_m(fitted.day, fitted.head_m, record.day)
        ends = np.flatnonzero(np.diff(position[: len(fitted.day)]))
        later_m = np.append(departure_m, np.nan)[
            np.minimum(position[ends] + np.arange(4 * months + 1)[:, None], len(known_m))
        ]
        start_m = np.where(np.isfinite(later_m), self.latest_m[ends], 0)
        product, starts, laters = (
            np.nansum(a * b, axis=1) for a, b in ((start_m, later_m), (start_m, start_m), (later_m, later_m))
        )
        self.kept = np.nan_to_num(ratio(product, starts)).clip(0, 1)
        self.left = np.nan_to_num(
            ratio(laters - 2 * self.kept * product + self.kept**2 * starts, laters), nan=1
        ).clip(1e-3)

    def crps_m(self, origin: int, month: np.ndarray, observed_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        last = np.searchsorted(self.day, origin, "right") - 1
        lag = np.minimum(month - self.month[last], len(self.kept) - 1)
        error_m, sd_m = observed_m - self.usual_m[month % 12], self.sd_m[month % 12]
        persistence_m = _normal_crps_m(
            error_m - self.kept[lag] * self.latest_m[last], sd_m * np.sqrt(self.left[lag])
        )
        return _normal_crps_m(error_m, sd_m), persistence_m


def _crps_m(samples_m: np.ndarray, observed_m: np.ndarray) -> np.ndarray:
    """The continuous ranked probability score (Gneiting and Raftery 2007, JASA 102) of sorted samples."""
    rank = (np.arange(len(samples_m))[:, None] + 0.5) / len(samples_m)
    return 2 * np.mean((samples_m - observed_m) * ((samples_m > observed_m) - rank), axis=0)


def _normal_crps_m(error_m: np.ndarray, sd_m: np.ndarray) -> np.ndarray:
    z = error_m / sd_m
    return sd_m * (z * (2 * ndtr(z) - 1) + np.sqrt(2 / np.pi) * np.exp(-z * z / 2) - 1 / np.sqrt(np.pi))


def outlook_scores(rows: pd.DataFrame) -> pd.DataFrame:
    """By months ahead: the mean CRPS, the median well's skill, and how often chances came true."""
    crps = [f"{model}_crps_m" for model in MODELS]
    by_well = rows.groupby(["months_ahead", "well_id"])[crps].mean()
    table = by_well.groupby("months_ahead").mean()
    table.insert(0, "wells", by_well.groupby("months_ahead").size())
    for model in MODELS[1:]:
        skill = 1 - by_well["outlook_crps_m"] / by_well[f"{model}_crps_m"]
        table[f"skill_over_{model}"] = skill.groupby("months_ahead").median()
    lead = rows["months_ahead"]
    table["coverage"] = rows["observed_m"].between(rows["lower_m"], rows["upper_m"]).groupby(lead).mean()
    table["below_20th_percentile"] = (rows["chance_below_observed"] < 0.2).groupby(lead).mean()
    return table.reset_index()


def reliability(rows: pd.DataFrame) -> pd.DataFrame:
    """Outlooks by the chance that they gave of falling below the usual range, and how often that followed."""
    rows = rows.dropna(subset="usual_low_m").assign(
        below=lambda rows: rows["observed_m"] < rows["usual_low_m"]
    )
    bins = rows.groupby((rows["chance_below_usual"] * 10).round().rename("chance") / 10)
    return bins.agg(
        outlooks=("below", "size"), mean_chance=("chance_below_usual", "mean"), happened=("below", "mean")
    ).reset_index()
