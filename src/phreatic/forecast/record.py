"""The record that every model starts from: chosen wells, their graph, their weather and the split in time."""

import logging
from dataclasses import asdict
from datetime import date

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.errors import InputError
from phreatic.forecast.drivers import driver_columns, driver_features
from phreatic.forecast.gaps import carry_forward, impute_with_stl, weeks_since_reading
from phreatic.forecast.graph import adjacency, link_wells
from phreatic.forecast.lags import consensus_lags
from phreatic.forecast.panel import Panel
from phreatic.forecast.periods import split_weeks
from phreatic.forecast.restarts import restart_after_jumps
from phreatic.interpolation.distance import nearest

log = logging.getLogger(__name__)

ESTABLISHED_READINGS = 12
# Months differ in length by this much.
WEATHER_SLACK_DAYS = 3


def reasons_to_set_aside(
    head_m: np.ndarray, max_missing_share: float | None, max_gap_weeks: int | None
) -> np.ndarray:
    """Why each well fails the filter over the weeks given; empty where it passes."""
    reason = np.full(head_m.shape[1], "", dtype=object)
    if max_gap_weeks is not None:
        longest = np.minimum(weeks_since_reading(head_m), np.arange(len(head_m))[:, None] + 1).max(axis=0)
        reason[longest > max_gap_weeks] = f"a gap of over {max_gap_weeks} weeks before the test period"
    if max_missing_share is not None:
        sparse = np.isnan(head_m).mean(axis=0) >= max_missing_share
        reason[sparse] = f"{max_missing_share:.0%} or more of the weeks before the test period are missing"
    return reason


def _draw_unseen(head_m: np.ndarray, established: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Among wells still read shortly before the test, so that there is something to score."""
    eligible = np.flatnonzero(established & np.isfinite(head_m[-13:]).any(axis=0))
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


def _weather_at_wells(weather: pd.DataFrame | None, record: xr.Dataset, points: np.ndarray) -> xr.Dataset:
    weeks, station = record.indexes["time"], np.zeros(len(points), dtype=int)
    features: dict[str, np.ndarray] = {}
    if weather is not None and "well_id" in weather:
        well = record.indexes["well"].get_indexer(weather["well_id"])
        served = np.unique(well[well >= 0])
        if not len(served):
            raise InputError("The weather names none of the wells to forecast. Check its well_id column.")
        if len(served) < len(points):
            log.warning("%d wells have no weather, and take their nearest well's", len(points) - len(served))
        station = nearest(points, points[served], 1)[1][:, 0]
        station[served] = np.arange(len(served))
        features = driver_features(weather[well >= 0], station[well[well >= 0]], weeks)
    elif weather is not None:
        features = driver_features(weather, np.zeros(len(weather), dtype=int), weeks)
    values = np.array(list(features.values()), dtype="float32").reshape(-1, len(weeks), station.max() + 1)
    variables = {"weather": (("driver", "time", "site"), values), "station": ("well", station)}
    return xr.Dataset(variables, {"driver": np.array(list(features), dtype=str)})


def _warn_of_missing_weather(weather: pd.DataFrame, record: xr.Dataset, validation: int) -> None:
    """Missing days count as usual ones, so nothing else would show that a variable is absent."""
    weeks = record.indexes["time"]
    last_read = weeks[-1] + pd.Timedelta(days=float(record["last_day"][-1].fillna(0).max()))
    for column in driver_columns(weather):
        rows = weather.loc[weather[column].notna(), ["start", "date", "available"]]
        if not rows["date"].between(weeks[0], weeks[validation]).any():
            log.warning(
                "The weather's %s has no value in the training weeks, %s to %s, so the models learn little "
                "or nothing from it. Extend the weather.",
                column,
                weeks[0].date(),
                weeks[validation].date(),
            )
            continue
        last = rows.iloc[rows["date"].argmax()]
        next_due = last["available"] + (last["date"] - last["start"]) + pd.Timedelta(days=WEATHER_SLACK_DAYS)
        if next_due < last_read:
            log.warning(
                "The weather's %s ends on %s, and the readings on %s. The latest forecasts take the days "
                "between as usual ones, and their intervals may be too narrow. Extend the weather.",
                column,
                last["date"].date(),
                last_read.date(),
            )


def prepare_record(
    weekly: xr.Dataset,
    weather: pd.DataFrame | None,
    *,
    test: tuple[date, date],
    horizon: int,
    validation_share: float,
    unseen_wells: int,
    neighbours: int,
    imputation: str,
    max_missing_share: float | None,
    max_gap_weeks: int | None,
    seed: int,
) -> tuple[xr.Dataset, pd.DataFrame, pd.DataFrame]:
    """The record, a table of every well's part, and the graph's edges. No choice rests on a test week."""
    read = weekly["head_m"].notnull().to_pandas()
    periods = split_weeks(read, test, validation_share, horizon)
    weekly, notes = restart_after_jumps(weekly, periods.test)
    reason = reasons_to_set_aside(weekly["head_m"].values[: periods.test], max_missing_share, max_gap_weeks)
    reason[~read.any().to_numpy()] = "no reading"
    record = weekly[["head_m", "last_head_m", "last_day"]].isel(well=reason == "")

    head_m, points = record["head_m"].values, np.c_[record["lon"], record["lat"]]
    established = np.isfinite(head_m[: periods.test]).sum(axis=0) >= ESTABLISHED_READINGS
    unseen = _draw_unseen(head_m[: periods.test], established, unseen_wells, seed)
    established &= ~unseen
    edges = link_wells(points, established, neighbours)
    neighbour, weight = adjacency(edges)
    filled_m = impute_with_stl(head_m) if imputation == "stl" else carry_forward(head_m)
    record = record.assign(
        filled_m=(("time", "well"), filled_m),
        established=("well", established),
        unseen=("well", unseen),
        neighbour=(("well", "rank"), neighbour),
        weight=(("well", "rank"), weight),
    ).merge(_weather_at_wells(weather, record, points))
    lags = consensus_lags(filled_m[: periods.validation, established])
    record.attrs = asdict(periods) | {"horizon": horizon, "lags": lags}
    Panel(record).check_examples()
    if weather is not None:
        _warn_of_missing_weather(weather, record, periods.validation)
    log.info(
        "Forecasting %d wells with %d lags; validation starts on %s",
        len(points),
        lags,
        read.index[periods.validation].date(),
    )

    ids = record["well"].values
    graph = pd.DataFrame({"well_id": ids[edges.pop("well")], "neighbour_id": ids[edges.pop("neighbour")]})
    wells = _well_table(weekly, read, reason, ids[unseen])
    wells["reason"] = np.where(reason == "", notes, reason)
    return record, wells, graph.join(edges)


def _well_table(
    weekly: xr.Dataset, read: pd.DataFrame, reason: np.ndarray, unseen: np.ndarray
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
