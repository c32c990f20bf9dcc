"""The forecast's steps in order. The workflow runs each of the three stages here as a rule of its own."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from phreatic.forecast.fitted import BLEND, FittedForecaster
from phreatic.forecast.inputs.record import ForecastRecord
from phreatic.forecast.joint_errors import joint_errors
from phreatic.forecast.models.base import Method
from phreatic.forecast.sameness import RecentInputs
from phreatic.forecast.step1_prepare import prepare_record
from phreatic.forecast.step2_fit import SHAP_COLUMNS, ForecastTrial, fit_methods
from phreatic.forecast.step3_blend import as_members, fit_blend
from phreatic.forecast.step4_intervals import calibrate
from phreatic.forecast.step5_score import score_model
from phreatic.forecast.step6_issue import ForecastEnsemble
from phreatic.weather.record import Weather
from phreatic.wells.resample import WeeklyMeans


def fit_forecaster(
    weekly: WeeklyMeans,
    weather: Weather | None,
    methods: Mapping[str, Method],
    settings: Mapping[str, Any],
    screen: bool,
) -> FittedForecaster:
    """`settings` are those of the config's `forecast` section, and the `seed`."""
    shared = {key: value for key, value in settings.items() if key not in ("models", "ablations", "network")}
    record = prepare_record(weekly, weather, **shared)
    trials = fit_methods(record, methods, settings["ablations"], settings["seed"])
    return select_forecaster(record, trials, settings, screen)


def select_forecaster(
    record: ForecastRecord, trials: Sequence[ForecastTrial], settings: Mapping[str, Any], screen: bool
) -> FittedForecaster:
    """Steps 3 to 6: blend the trials, calibrate and score each and the blend, and issue the forecast."""
    panel, members = record.panel, [trial for trial in trials if trial.ablation_of is None]
    models = {trial.name: trial.model for trial in members}
    changes = as_members(np.stack([trial.changes for trial in members]), models.values())
    blend, blended = fit_blend(record, changes)

    hindcasts, scores = {}, {}
    for name, change in ({trial.name: trial.changes for trial in trials} | {BLEND: blended}).items():
        intervals = calibrate(record, change)
        hindcasts[name], scores[name] = score_model(record, change, intervals)
    ensemble = ForecastEnsemble(
        models, blend, intervals, joint_errors(record, blended, intervals, settings["seed"])
    )

    weights = dict(zip(models, blend.weights[-1].T, strict=True)) | {BLEND: np.ones(panel.horizon)}
    for name, table in scores.items():
        table["weight"] = weights[name][table["horizon"] - 1] if name in weights else 0.0
    table = _by_model(scores, [])
    table["ablation_of"] = (
        table["model"].map({trial.name: trial.ablation_of for trial in trials}).astype("str")
    )
    return FittedForecaster(
        scores=table,
        hindcasts=hindcasts,
        wells=record.wells,
        graph=record.graph,
        shap=_by_model({trial.name: trial.shap for trial in trials}, SHAP_COLUMNS),
        search=_by_model(
            {trial.name: trial.search for trial in trials}, ["validation_loss", "epochs", "selected"]
        ),
        losses=_by_model(
            {trial.name: trial.losses for trial in trials}, ["epoch", "training_loss", "validation_loss"]
        ),
        recent=RecentInputs.of(panel),
        latest=ensemble.issue(panel),
        settings=dict(settings),
        screen=screen,
        plan=record.plan,
        ensemble=ensemble,
    )


def _by_model(tables: Mapping[str, pd.DataFrame], header: list[str]) -> pd.DataFrame:
    """One table for all models, which has the `header` even if none of them has a row."""
    filled = {name: table for name, table in tables.items() if len(table)}
    if not filled:
        return pd.DataFrame(columns=["model", *header])
    return pd.concat(filled, names=["model"]).reset_index("model").reset_index(drop=True)
