"""Step 2: validate each method, refit it to hindcast the test period, and refit it on everything."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phreatic.files.stored import Stored
from phreatic.forecast.inputs.record import ForecastRecord
from phreatic.forecast.models.base import ForecastModel, Method

log = logging.getLogger(__name__)

EXPLAINED_FORECASTS = 100
SHAP_COLUMNS = ["well_id", "origin", "feature", "value", "shap_m", "base_m", "change_m"]


@dataclass(frozen=True, eq=False, repr=False)
class ForecastTrial(Stored):
    """One method's fit and hindcast."""

    name: str
    model: ForecastModel
    """Fitted on all weeks. An ablation is only scored, and keeps its fit on the weeks before the test."""
    ablation_of: str | None
    changes: np.ndarray
    """The hindcast from the validation and test origins, shaped (origin, well, horizon)."""
    shap: pd.DataFrame
    search: pd.DataFrame
    losses: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class ForecastTrials(Stored):
    """The trials of one job."""

    trials: list[ForecastTrial]


def fit_methods(
    record: ForecastRecord, methods: Mapping[str, Method], ablations: bool, seed: int
) -> list[ForecastTrial]:
    """With `ablations`, a method's variants follow it, and keep the settings that its search selected."""
    trials = []
    for name, method in methods.items():
        trial, tuned = _try(record, name, method, None, seed)
        variants = tuned.ablations() if ablations else {}
        trials += [trial, *(_try(record, *variant, name, seed)[0] for variant in variants.items())]
    return trials


def _try(
    record: ForecastRecord, name: str, method: Method, ablation_of: str | None, seed: int
) -> tuple[ForecastTrial, Method]:
    log.info("Fitting %s", name)
    panel, periods, validation = record.panel, record.periods, method.validate(record)
    model, shap = validation.tuned.fit(panel, record.targets(periods.test)), pd.DataFrame()
    changes = np.concatenate([validation.changes, model.hindcast(panel, periods.test, periods.end)])
    if ablation_of is None:
        shap = _shap_table(model, record, seed)
        model = validation.tuned.fit(panel, record.targets())
    model.release()
    trial = ForecastTrial(name, model, ablation_of, changes, shap, validation.search, validation.losses)
    return trial, validation.tuned


def _shap_table(model: ForecastModel, record: ForecastRecord, seed: int) -> pd.DataFrame:
    """SHAP values in metres of the first week's change, for a sample of the test forecasts."""
    panel, periods = record.panel, record.periods
    points = np.argwhere(panel.usable[periods.test - 1 : periods.end - 1])
    origin, well = np.random.default_rng(seed).permutation(points)[:EXPLAINED_FORECASTS].T
    week = origin + periods.test - 1
    explanation = model.explain(panel, week, well) if len(week) else None
    if explanation is None:
        return pd.DataFrame()
    unit_m, drift = panel.unit_m[week, well, :1], panel.drifted((week, well))[:, :1]
    columns = np.broadcast_arrays(
        panel.wells[well, None],
        panel.weeks.to_numpy()[week, None],
        np.array(explanation.names),
        explanation.values,
        explanation.shap * unit_m,
        (explanation.base[:, None] + drift) * unit_m,
        (model.predict(panel, week, well)[:, :1] + drift) * unit_m,
    )
    return pd.DataFrame({name: column.ravel() for name, column in zip(SHAP_COLUMNS, columns, strict=True)})
