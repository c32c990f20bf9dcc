"""Step 5: each model's hindcast with its intervals, and its scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from phreatic.arrays import mean_over_time
from phreatic.evaluation import scores
from phreatic.files.stored import Stored
from phreatic.forecast.inputs.gaps import carry_forward
from phreatic.forecast.inputs.panel import heads_ahead_m
from phreatic.forecast.inputs.record import ForecastRecord
from phreatic.forecast.step4_intervals import ForecastIntervals, Heads
from phreatic.forecast.tables import forecast_rows


@dataclass(frozen=True, eq=False, repr=False)
class Hindcast(Stored):
    """What one model would have forecast in each week of a period."""

    weeks: pd.DatetimeIndex
    """The Monday of each origin, and then of the period's last week."""
    wells: np.ndarray
    read_m: np.ndarray
    """The heads in those weeks, shaped (week, well)."""
    last_m: np.ndarray
    """The last head read by each origin, which is also the forecast of persistence."""
    changes_m: np.ndarray
    """The forecast, lower bound and upper bound less that head, shaped (3, origin, well, horizon)."""

    def to_frame(self) -> pd.DataFrame:
        """A row for each well, origin and horizon, with `head_m`, `lower_m`, `upper_m` and `observed_m`."""
        origin, well = np.nonzero(np.isfinite(self.changes_m[0, ..., 0]))
        columns = self._heads._asdict() | {"observed_m": self._observed_m}
        columns = {name: values[origin, well] for name, values in columns.items()}
        table = forecast_rows(self.wells, well, self.weeks[origin], len(self._horizons), **columns)
        return table[table["date"] <= self.weeks[-1]].reset_index(drop=True)

    def well_scores(self) -> pd.DataFrame:
        """A row for each well and horizon."""
        (head_m, lower_m, upper_m), observed_m = self._heads, self._observed_m
        scored = np.isfinite(head_m + observed_m)
        columns = {
            "forecasts": scored.sum(axis=0),
            "rmse_m": scores.rmse(head_m, observed_m),
            "mae_m": scores.mae(head_m, observed_m),
            "skill": scores.skill(head_m, observed_m, self.last_m[..., None]),
            "nse": scores.nse(head_m, observed_m),
            "coverage": scores.coverage(lower_m, upper_m, observed_m),
            "width_m": mean_over_time(np.where(scored, upper_m - lower_m, np.nan)),
        }
        index = pd.MultiIndex.from_product([self.wells, self._horizons], names=["well_id", "horizon"])
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()

    def scores(self, chosen: np.ndarray | slice = slice(None)) -> pd.DataFrame:
        """By horizon: medians over the `chosen` wells, and the paper's scores over their pooled heads."""
        table = self.well_scores()
        table = table[table["well_id"].isin(self.wells[chosen]) & (table["forecasts"] > 0)]
        by_horizon = (
            table.assign(worse=table["skill"] < 0)
            .groupby("horizon")
            .agg(
                wells=("well_id", "size"),
                forecasts=("forecasts", "sum"),
                skill=("skill", "median"),
                share_worse_than_persistence=("worse", "mean"),
                median_nse=("nse", "median"),
                width_m=("width_m", "median"),
            )
        )
        head_m, lower_m, upper_m, observed_m = (
            values[:, chosen].reshape(-1, len(self._horizons)) for values in (*self._heads, self._observed_m)
        )
        pooled = {
            "mae_m": scores.mae(head_m, observed_m),
            "rmse_m": scores.rmse(head_m, observed_m),
            "r2": scores.nse(head_m, observed_m),
            "coverage": scores.coverage(lower_m, upper_m, observed_m),
        }
        return by_horizon.join(pd.DataFrame(pooled, self._horizons)).reset_index()

    def __repr__(self) -> str:
        span = f"{self.weeks[1]:%Y-%m-%d} to {self.weeks[-1]:%Y-%m-%d}"
        return f"<Hindcast of {len(self.wells):,} wells in the weeks of {span}; see to_frame()>"

    @property
    def _horizons(self) -> np.ndarray:
        return np.arange(1, self.changes_m.shape[-1] + 1)

    @property
    def _heads(self) -> Heads:
        return Heads(*(self.last_m[..., None] + self.changes_m))

    @property
    def _observed_m(self) -> np.ndarray:
        return heads_ahead_m(self.read_m, len(self._horizons))[:-1]


def score_model(
    record: ForecastRecord, change: np.ndarray, intervals: ForecastIntervals
) -> tuple[Hindcast, pd.DataFrame]:
    """The test hindcast, and the scores of every period, from changes at the validation and test origins."""
    panel, periods, read_m = record.panel, record.periods, record.panel.weekly.read_m.values
    heads = intervals.heads(panel, change, np.arange(periods.validation - 1, periods.end - 1)[:, None])

    def over(start: int, stop: int) -> Hindcast:
        last_m, rows = (
            carry_forward(read_m)[start - 1 : stop - 1],
            slice(start - periods.validation, stop - periods.validation),
        )
        changes_m = np.array([part[rows] - last_m[..., None] for part in heads], "float32")
        return Hindcast(
            panel.weeks[start - 1 : stop], panel.wells, read_m[start - 1 : stop], last_m, changes_m
        )

    test = over(periods.test, periods.end)
    parts = {
        "validation": over(periods.validation, periods.test).scores(~record.unseen),
        "test": test.scores(~record.unseen),
    }
    if record.unseen.any():
        parts["unseen_wells"] = test.scores(record.unseen)
    return test, pd.concat(parts, names=["test"]).reset_index("test")
