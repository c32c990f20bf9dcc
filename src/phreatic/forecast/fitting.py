"""One model's whole course: validate, refit and hindcast the test period, refit on everything."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.forecast.forecaster import Forecaster, Weights
from phreatic.forecast.models import make_model
from phreatic.forecast.outlook import latest_origins
from phreatic.forecast.panel import Panel

log = logging.getLogger(__name__)

EXPLAINED_FORECASTS = 100
COLUMNS = {
    "shap": ["well_id", "origin", "feature", "value", "shap_m", "base_m", "change_m"],
    "losses": ["epoch", "training_loss", "validation_loss"],
    "search": ["validation_loss", "epochs", "selected"],
}


@dataclass
class Fitted:
    changes: xr.Dataset
    """`hindcast` from the validation and test origins, and `latest` from the refit on everything."""
    weights: Weights
    tables: dict[str, pd.DataFrame]


def shap_table(model: Forecaster, weights: Weights, panel: Panel, seed: int) -> pd.DataFrame | None:
    """SHAP values in metres of the first week's change, for a sample of the test forecasts."""
    points = np.argwhere(panel.usable[panel.periods.test - 1 : panel.periods.end - 1])
    origin, well = np.random.default_rng(seed).permutation(points)[:EXPLAINED_FORECASTS].T
    week = origin + panel.periods.test - 1
    explanation = model.explain(weights, panel, week, well) if len(week) else None
    if explanation is None:
        return None
    unit_m = panel.unit_m[week, well, :1]
    columns = np.broadcast_arrays(
        panel.wells[well, None],
        panel.weeks.to_numpy()[week, None],
        explanation.names,
        explanation.values,
        explanation.shap * unit_m,
        explanation.base[:, None] * unit_m,
        model.predict(weights, panel, week, well)[:, :1] * unit_m,
    )
    return pd.DataFrame({name: column.ravel() for name, column in zip(COLUMNS["shap"], columns, strict=True)})


def fit_model(model: Forecaster, panel: Panel, seed: int, final: bool = True) -> Fitted:
    """Without `final`, the model is only scored: it is neither explained nor refitted on the test weeks."""
    periods = panel.periods
    validation = model.validate(panel)
    weights = model.fit(panel, panel.targets(periods.test))
    hindcast = np.concatenate([validation, model.hindcast(weights, panel, periods.test, periods.end)])
    changes, tables = xr.Dataset({"hindcast": (("origin", "well", "horizon"), hindcast)}), model.history()
    if final:
        if (shap := shap_table(model, weights, panel, seed)) is not None:
            tables["shap"] = shap
        weights = model.fit(panel, panel.targets())
        changes["latest"] = (
            ("recent", "well", "horizon"),
            model.forecast(weights, panel, latest_origins(panel)),
        )
    return Fitted(changes, weights, tables)


def fit_models(
    names: list[str], panel: Panel, seed: int, network: dict[str, Any]
) -> Iterator[tuple[str, Fitted]]:
    """An ablation follows STGPM in `names`, and takes the settings that its search selected."""
    for name in names:
        log.info("Fitting %s", name)
        fitted = fit_model(make_model(name, seed, network), panel, seed, final=not name.startswith("stgpm_"))
        if name == "stgpm":
            selected = fitted.tables["search"].query("selected").drop(columns=COLUMNS["search"])
            network = network | selected.to_dict("list")
        yield name, fitted


def gather(fits: dict[str, Fitted], table: str) -> pd.DataFrame:
    """One table for several models, with its header even if none of them has it."""
    parts = [fit.tables[table].assign(model=name) for name, fit in fits.items() if table in fit.tables]
    return (
        pd.concat(parts).set_index("model").reset_index()
        if parts
        else pd.DataFrame(columns=["model", *COLUMNS[table]])
    )
