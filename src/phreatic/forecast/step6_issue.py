"""Step 6: the forecast from the last week of data onward."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phreatic.evaluation.distribution import STANDARD_DEVIATIONS, Distribution
from phreatic.files.stored import Stored
from phreatic.forecast.inputs.panel import Panel
from phreatic.forecast.joint_errors import JointErrors
from phreatic.forecast.models import catalogue  # noqa: F401 (so that `load` knows every kind of model)
from phreatic.forecast.models.base import ForecastModel
from phreatic.forecast.step3_blend import ForecastBlend, restrain
from phreatic.forecast.step4_intervals import ALARM_WEEKS, ForecastIntervals, Heads
from phreatic.forecast.tables import forecast_rows
from phreatic.tables.layout import listed

log = logging.getLogger(__name__)

STALE_WEEKS = 2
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
        week, models = latest_origins(panel), list(self.models.values())
        changes = np.array([_forecast_once(model, panel, week) for model in models])
        change = self.blend.combine(panel.wells, restrain(changes, models))
        heads = Heads(*(part[-1] for part in self.intervals.heads(panel, change, week)))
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
    return (len(panel.weeks) - silent - np.arange(panel.horizon + ALARM_WEEKS, 0, -1)[:, None]).clip(0)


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


def _table(panel: Panel, week: np.ndarray, heads: Heads) -> pd.DataFrame:
    well, gap = np.arange(len(panel.wells)), panel.gap[-1].astype(int)[:, None]
    if (stale := gap >= STALE_WEEKS).any():
        log.warning(
            "Stale, as they lack the last %d weeks: %s", STALE_WEEKS, listed(panel.wells[stale[:, 0]])
        )
    table = forecast_rows(
        panel.wells,
        well,
        panel.weeks[week],
        panel.horizon,
        **heads._asdict(),
        last_reading=panel.weeks.to_numpy()[-1 - gap],
        stale=stale,
        short_record=panel.readings[-1, :, None] < SHORT_RECORD_WEEKS,
    )
    low_m = usual_low_m(panel, table["date"], well.repeat(panel.horizon))
    return table.assign(usual_low_m=low_m, below_usual=table["head_m"] < low_m)
