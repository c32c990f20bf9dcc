"""Blend the models on the validation weeks, then give each its intervals, hindcast and scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from phreatic.arrays import mean_over_time
from phreatic.evaluation import scores
from phreatic.forecast.blend import blend_weights, combine, restrain
from phreatic.forecast.forecaster import Weights
from phreatic.forecast.intervals import calibrate, heads_with_intervals
from phreatic.forecast.panel import Panel
from phreatic.forecast.tables import forecast_rows


def validation_targets(panel: Panel) -> np.ndarray:
    return panel.targets(panel.periods.test)[panel.periods.validation - 1 : -1]


def fit_blend(panel: Panel, changes: dict[str, np.ndarray]) -> tuple[Weights, np.ndarray]:
    """The blend with its intervals, and its hindcast.

    Each half of the validation weeks is blended by weights from the other half. Weights fitted on the
    same weeks would flatter their scores, and make the intervals too narrow.
    """
    targets, models = validation_targets(panel), np.array(list(changes))
    stacked = restrain(np.stack(list(changes.values())), models)

    def fitted_on(origins: slice) -> Weights:
        return {"wells": panel.wells, "weights": blend_weights(stacked[:, origins], targets[origins])}

    examples = np.isfinite(targets[..., -1]).sum(axis=1).cumsum()
    middle, stop = int(np.searchsorted(examples, examples[-1] / 2)), len(targets)
    blend = fitted_on(slice(stop))
    parts = [
        (fitted_on(slice(middle, stop)), stacked[:, :middle]),
        (fitted_on(slice(middle)), stacked[:, middle:stop]),
        (blend, stacked[:, stop:]),
    ]
    change = np.concatenate([combine(weights, panel.wells, part) for weights, part in parts])
    about = {"models": models, "lags": np.array([panel.lags])}
    return blend | about | calibrate(panel, change[:stop], targets), change


@dataclass
class Hindcast:
    """One model's heads, intervals and the truth, shaped (origin, well, horizon), over one period."""

    panel: Panel
    origins: slice
    columns: dict[str, np.ndarray]

    def rows(self) -> pd.DataFrame:
        origin, well = np.nonzero(self.panel.usable[self.origins])
        columns = {name: values[origin, well] for name, values in self.columns.items()}
        table = forecast_rows(self.panel, origin + self.origins.start, well, columns)
        return table[table["date"] <= self.panel.weeks[self.origins.stop]]

    def well_scores(self) -> pd.DataFrame:
        head_m, lower_m, upper_m, observed_m = self.columns.values()
        scored = np.isfinite(head_m + observed_m)
        columns = {
            "forecasts": scored.sum(axis=0),
            "rmse_m": scores.rmse(head_m, observed_m),
            "mae_m": scores.mae(head_m, observed_m),
            "skill": scores.skill(head_m, observed_m, self.panel.last_m[self.origins, :, None]),
            "nse": scores.nse(head_m, observed_m),
            "coverage": scores.coverage(lower_m, upper_m, observed_m),
            "width_m": mean_over_time(np.where(scored, upper_m - lower_m, np.nan)),
        }
        index = pd.MultiIndex.from_product(
            [self.panel.wells, self.panel.horizons], names=["well_id", "horizon"]
        )
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()

    def scores(self, wells: np.ndarray) -> pd.DataFrame:
        """By horizon: medians over the chosen wells, and the paper's scores over their pooled heads."""
        table = self.well_scores()
        table = table[table["well_id"].isin(self.panel.wells[wells]) & (table["forecasts"] > 0)]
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
            values[:, wells].reshape(-1, len(self.panel.horizons)) for values in self.columns.values()
        )
        pooled = {
            "mae_m": scores.mae(head_m, observed_m),
            "rmse_m": scores.rmse(head_m, observed_m),
            "r2": scores.nse(head_m, observed_m),
            "coverage": scores.coverage(lower_m, upper_m, observed_m),
        }
        return by_horizon.join(pd.DataFrame(pooled, self.panel.horizons)).reset_index()


def assess(panel: Panel, change: np.ndarray) -> tuple[Hindcast, pd.DataFrame]:
    """The test hindcast, and the scores of every period, from changes at the validation and test origins."""
    periods, targets = panel.periods, validation_targets(panel)
    calibration = calibrate(panel, change[: len(targets)], targets)

    week = np.arange(periods.validation - 1, periods.end - 1)[:, None]
    heads = heads_with_intervals(calibration, panel, change, week)

    def over(start: int, stop: int) -> Hindcast:
        origins, rows = (
            slice(start - 1, stop - 1),
            slice(start - periods.validation, stop - periods.validation),
        )
        columns = {name: values[rows] for name, values in heads.items()}
        return Hindcast(panel, origins, columns | {"observed_m": panel.observed_m(stop)[origins]})

    test = over(periods.test, periods.end)
    parts = {
        "validation": over(periods.validation, periods.test).scores(~panel.unseen),
        "test": test.scores(~panel.unseen),
    }
    if panel.unseen.any():
        parts["unseen_wells"] = test.scores(panel.unseen)
    return test, pd.concat(parts, names=["test"]).reset_index("test")


def score_table(by_model: dict[str, pd.DataFrame], blend: Weights) -> pd.DataFrame:
    """All models' scores, with each one's weight in the whole network's blend."""
    table = pd.concat(by_model, names=["model"]).reset_index("model")
    weights = (
        pd.DataFrame(blend["weights"][-1].T, blend["models"])
        .reindex(table["model"], fill_value=0.0)
        .to_numpy()
    )
    weight = weights[np.arange(len(table)), table["horizon"] - 1]
    return table.assign(weight=np.where(table["model"] == "blend", 1, weight))
