"""The forecast from the last week of data onward."""

import logging

import numpy as np
import pandas as pd

from phreatic.forecast.blend import combine, restrain
from phreatic.forecast.forecaster import Weights
from phreatic.forecast.intervals import ALARM_WEEKS, heads_with_intervals
from phreatic.forecast.panel import Panel
from phreatic.forecast.tables import forecast_rows

log = logging.getLogger(__name__)

STALE_WEEKS = 2
SHORT_RECORD_WEEKS = 52
SEASON_DAYS = 21
MIN_YEARS = 3


def latest_origins(panel: Panel) -> np.ndarray:
    """Weeks shaped (origin, well) that end with the network's last, or a long silent well's own.

    The earlier ones tell the intervals how the latest forecasts fared.
    """
    silent = np.where(panel.usable[-1], 0, panel.gap[-1]).astype(int)
    return (len(panel.weeks) - silent - np.arange(len(panel.horizons) + ALARM_WEEKS, 0, -1)[:, None]).clip(0)


def usual_low_m(panel: Panel, dates: pd.Series, well: np.ndarray) -> np.ndarray:
    """The 10th percentile of each well's heads near that date in other years; NaN under `MIN_YEARS`."""
    heads, low_m = pd.DataFrame(panel.head_m), np.full(len(dates), np.nan)
    for date, rows in dates.groupby(dates).indices.items():
        years = (pd.Timestamp(date) - panel.weeks).days.to_numpy() / 365.25
        near = (np.abs(years - years.round()) <= SEASON_DAYS / 365.25) & (years.round() > 0)
        season = heads.iloc[near, well[rows]]
        enough = season.notna().groupby(years[near].round()).any().sum() >= MIN_YEARS
        low_m[rows] = season.quantile(0.1).where(enough)
    return low_m


def outlook(blend: Weights, panel: Panel, changes: np.ndarray) -> pd.DataFrame:
    """`changes` are the models' from `latest_origins`, shaped (model, origin, well, horizon)."""
    week, well = latest_origins(panel), np.arange(len(panel.wells))
    change = combine(blend, panel.wells, restrain(changes, blend["models"]))
    heads = heads_with_intervals(blend, panel, change, week)
    gap = panel.gap[-1].astype(int)[:, None]
    flags = {
        "last_reading": panel.weeks.to_numpy()[-1 - gap],
        "stale": gap >= STALE_WEEKS,
        "short_record": panel.readings[-1, :, None] < SHORT_RECORD_WEEKS,
    }
    if flags["stale"].any():
        log.warning(
            "Stale, as they lack the last %d weeks: %s",
            STALE_WEEKS,
            ", ".join(panel.wells[flags["stale"][:, 0]]),
        )
    table = forecast_rows(panel, week[-1], well, {name: values[-1] for name, values in heads.items()} | flags)
    low_m = usual_low_m(panel, table["date"], well.repeat(len(panel.horizons)))
    return table.assign(usual_low_m=low_m, below_usual=table["head_m"] < low_m)
