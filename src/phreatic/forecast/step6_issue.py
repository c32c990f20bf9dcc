"""Step 6: the forecast from the last week of data onward."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phreatic.evaluation.distribution import STANDARD_DEVIATIONS, Distribution
from phreatic.files.stored import Stored
from phreatic.forecast.inputs.panel import MAX_GAP_WEEKS, Panel
from phreatic.forecast.joint_errors import JointErrors
from phreatic.forecast.models import catalogue  # noqa: F401 (so that `load` knows every kind of model)
from phreatic.forecast.models.base import ForecastModel
from phreatic.forecast.quantiles import quantile_of_known
from phreatic.forecast.step3_blend import ForecastBlend, as_members
from phreatic.forecast.step4_intervals import RECENT_WEEKS, ForecastIntervals, Heads
from phreatic.forecast.tables import forecast_rows
from phreatic.tables.layout import listed
from phreatic.units import YEAR_DAYS

log = logging.getLogger(__name__)

STALE_WEEKS = 2
RHYTHM_READINGS = 10
SHORT_RECORD_WEEKS = 52
SEASON_DAYS = 21
MIN_YEARS = 3


@dataclass(frozen=True, eq=False, repr=False)
class IssuedForecast(Stored):
    table: pd.DataFrame
    """A row for each well and horizon, with its flags."""
    heads: Distribution
    """The weeks after the network's last. A well that has long been silent has no estimate in them."""


@dataclass(frozen=True, eq=False, repr=False)
class ForecastEnsemble(Stored):
    """All that a forecast needs, besides the data."""

    models: dict[str, ForecastModel]
    blend: ForecastBlend
    intervals: ForecastIntervals
    errors: JointErrors

    def issue(self, panel: Panel) -> IssuedForecast:
        week = latest_origins(panel)
        changes = np.array([_forecast_once(model, panel, week) for model in self.models.values()])
        change = self.blend.combine(panel.wells, as_members(changes, self.models.values()))
        heads = Heads(*(part[-1] for part in self.intervals.heads(panel, change, week)))
        _tell_of_missing_weather(panel)
        return IssuedForecast(_table(panel, week[-1], heads), self._distribution(panel, heads))

    def _distribution(self, panel: Panel, heads: Heads) -> Distribution:
        head_m, lower_m, upper_m = (np.where(panel.usable[-1], part.T, np.nan) for part in heads)
        errors_m = self.errors.at(panel) * (upper_m - lower_m) / (2 * STANDARD_DEVIATIONS)
        return Distribution(
            pd.DatetimeIndex(panel.weeks[-1] + pd.to_timedelta(panel.horizons, "W"), name="date"),
            pd.Index(panel.wells, name="well_id"),
            np.stack([lower_m, head_m, upper_m]),
            errors_m=errors_m.astype("float32"),
            label="weekly mean head",
        )


def _forecast_once(model: ForecastModel, panel: Panel, week: np.ndarray) -> np.ndarray:
    change = model.forecast(panel, week)
    model.release()
    return change


def latest_origins(panel: Panel) -> np.ndarray:
    """Weeks shaped (origin, well) that end with the network's last, or a long silent well's own.

    The earlier ones tell the intervals how the latest forecasts fared.
    """
    silent = np.where(panel.usable[-1], 0, panel.gap[-1]).astype(int)
    return (len(panel.weeks) - silent - np.arange(panel.horizon + RECENT_WEEKS, 0, -1)[:, None]).clip(0)


def usual_low_m(panel: Panel, dates: pd.Series, well: np.ndarray) -> np.ndarray:
    """The 10th percentile of each well's heads near that date in other years; NaN under `MIN_YEARS`."""
    read_m, low_m = panel.weekly.read_m.values, np.full(len(dates), np.nan)
    for date, rows in dates.groupby(dates).indices.items():
        years = (pd.Timestamp(date) - panel.weeks).days.to_numpy() / YEAR_DAYS
        near = np.flatnonzero(
            (np.abs(years - years.round()) <= SEASON_DAYS / YEAR_DAYS) & (years.round() > 0)
        )
        if len(near):
            season_m = read_m[np.ix_(near, well[rows])]
            firsts = np.flatnonzero(np.diff(years[near].round(), prepend=0))
            enough = np.logical_or.reduceat(np.isfinite(season_m), firsts).sum(axis=0) >= MIN_YEARS
            low_m[rows] = np.where(enough, quantile_of_known(season_m.T, 0.1), np.nan)
    return low_m


def _tell_of_missing_weather(panel: Panel) -> None:
    for variable, days in panel.missing_days.items():
        if (late := days[-1, panel.station] >= 7).any():
            log.warning(
                "The weather's %s lacks up to %d of its last days at %s. They count as usual ones, and the "
                "intervals are wider for it. Extend the weather for a sharper forecast.",
                variable,
                days[-1, panel.station].max(),
                listed(panel.wells[late]),
            )


def _is_stale(panel: Panel) -> np.ndarray:
    """Whether a well's next reading is overdue, by the rhythm of its last ones."""
    ended = (panel.gap[1:] == 0) & (panel.readings[1:] > panel.readings[-1] - RHYTHM_READINGS)
    usual_gap = pd.DataFrame(panel.gap[:-1]).where(ended & panel.usable[:-1]).median().fillna(0).to_numpy()
    return (panel.gap[-1] >= usual_gap + STALE_WEEKS) | ~panel.usable[-1]


def _table(panel: Panel, week: np.ndarray, heads: Heads) -> pd.DataFrame:
    well, gap, stale = np.arange(len(panel.wells)), panel.gap[-1].astype(int), _is_stale(panel)
    if stale.any():
        log.warning("Stale, as their next reading is overdue: %s", listed(panel.wells[stale]))
    weeks_covered = panel.usable.sum(axis=0) - gap.clip(max=MAX_GAP_WEEKS)
    flags = {
        "last_reading": panel.weeks.to_numpy()[-1 - gap],
        "stale": stale,
        "short_record": weeks_covered < SHORT_RECORD_WEEKS,
    }
    columns = heads._asdict() | {name: flag[:, None] for name, flag in flags.items()}
    table = forecast_rows(panel.wells, well, panel.weeks[week], panel.horizon, **columns)
    low_m = usual_low_m(panel, table["date"], well.repeat(panel.horizon))
    dry = (panel.weekly["dry"].values.astype(bool) if "dry" in panel.weekly else np.zeros_like(stale)).repeat(
        panel.horizon
    )
    return table.assign(usual_low_m=low_m, below_usual=(table["head_m"] < low_m) | dry, dry=dry)
