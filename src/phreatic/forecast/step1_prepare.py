"""Step 1: split the weeks, choose and link the wells, and gather what was known on each Sunday."""

import logging
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.forecast.inputs.assembly import PanelPlan, points_of, site_table
from phreatic.forecast.inputs.graph import link_wells
from phreatic.forecast.inputs.panel import MAX_GAP_WEEKS, Panel
from phreatic.forecast.inputs.periods import split_weeks
from phreatic.forecast.inputs.record import ForecastRecord
from phreatic.forecast.lags import consensus_lags
from phreatic.weather.record import Weather
from phreatic.wells.completeness import reasons_to_set_aside
from phreatic.wells.resample import WeeklyMeans
from phreatic.wells.shifts import describe_shifts

log = logging.getLogger(__name__)

ESTABLISHED_READINGS = 12
MIN_EXAMPLES = 10


def prepare_record(
    weekly: WeeklyMeans,
    weather: Weather | None,
    *,
    test: tuple[date, date] | None,
    horizon: int,
    validation_share: float,
    unseen_wells: int,
    neighbours: int,
    imputation: str,
    max_missing_share: float | None,
    max_gap_weeks: int | None,
    seed: int,
) -> ForecastRecord:
    """No choice rests on a test week."""
    read = weekly.head_m.notnull().to_pandas()
    periods = split_weeks(read, test, validation_share, horizon)
    ids, before_test = read.columns.to_numpy(str), weekly.head_m.notnull().values[: periods.test]
    reason = reasons_to_set_aside(before_test, max_missing_share, max_gap_weeks)
    set_aside = ids[reason != ""]
    reason[~read.any().to_numpy()] = "no reading"
    established = (reason == "") & (before_test.sum(axis=0) >= ESTABLISHED_READINGS)
    unseen = _draw_unseen(before_test, established, unseen_wells, seed)
    established &= ~unseen

    plan = PanelPlan(horizon, 0, neighbours, imputation == "stl", set_aside, site_table(weekly)[established])
    panel = plan.panel(weekly, weather)
    panel.lags = consensus_lags(panel.filled_m[: periods.validation, panel.established])
    notes = describe_shifts(panel.weekly).reindex(ids, fill_value="")
    wells = _well_table(weekly, read, reason, ids[unseen]).assign(
        reason=np.where(reason == "", notes, reason)
    )
    record = ForecastRecord(
        replace(plan, lags=panel.lags),
        panel,
        periods,
        unseen[reason == ""],
        wells,
        _graph_table(panel, neighbours),
    )
    _check_examples(record)
    if weather is not None:
        _warn_of_unused_weather(weather, panel.weeks[: periods.validation + 1])
    log.info(
        "Forecasting %d wells with %d lags; validation starts on %s",
        len(panel.wells),
        panel.lags,
        panel.weeks[periods.validation].date(),
    )
    return record


def _draw_unseen(read: np.ndarray, established: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Among wells still read shortly before the test, so that there is something to score."""
    eligible = np.flatnonzero(established & read[-13:].any(axis=0))
    if not established.any():
        raise InputError(
            f"No well has {ESTABLISHED_READINGS} weeks with readings before forecast.test and passes "
            "forecast.max_missing_share and forecast.max_gap_weeks. Start the test later, or relax those."
        )
    if count > len(eligible) // 2:
        raise InputError(
            f"forecast.unseen_wells: {count} is over half of the {len(eligible)} wells in use. Lower it."
        )
    return np.isin(
        np.arange(len(established)), np.random.default_rng(seed).choice(eligible, count, replace=False)
    )


def _check_examples(record: ForecastRecord) -> None:
    """Refuse a period without examples now, rather than score it as NaN later."""
    training = record.targets(record.periods.validation)
    for name, targets in {"training": training, "validation": record.validation_changes}.items():
        examples = np.isfinite(targets).sum(axis=(0, 1))
        if examples.min() < MIN_EXAMPLES:
            raise InputError(
                f"The {name} weeks before forecast.test hold {examples.min()} examples of a "
                f"{examples.argmin() + 1}-week change, and {MIN_EXAMPLES} are needed. Wells must be read "
                f"at least every {MAX_GAP_WEEKS} weeks. Start the test later, or add readings."
            )


def _warn_of_unused_weather(weather: Weather, training: pd.DatetimeIndex) -> None:
    for variable, daily in weather.between(training[0], training[-1]).variables.items():
        if not daily.step_days.any():
            log.warning(
                "The weather's %s has no value in the training weeks, %s to %s, so the models learn little "
                "or nothing from it. Extend the weather.",
                variable,
                training[0].date(),
                training[-1].date(),
            )


def _graph_table(panel: Panel, neighbours: int) -> pd.DataFrame:
    edges = link_wells(points_of(panel.weekly), panel.established, neighbours)
    ends = {"well_id": panel.wells[edges.pop("well")], "neighbour_id": panel.wells[edges.pop("neighbour")]}
    return pd.DataFrame(ends).join(edges)


def _well_table(
    weekly: WeeklyMeans, read: pd.DataFrame, reason: np.ndarray, unseen: np.ndarray
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "well_id": weekly["well"].values,
            "lon": weekly["lon"].values,
            "lat": weekly["lat"].values,
            "weeks": read.sum().to_numpy(),
            "last_reading": read[::-1].idxmax().where(read.any()).to_numpy(),
            "status": np.select(
                [reason != "", read.columns.isin(unseen)], ["set_aside", "unseen"], "forecast"
            ),
            "reason": reason,
        }
    )
