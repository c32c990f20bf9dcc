"""Opening a study's saved forecaster for an update, or refitting the models of the first release."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from phreatic.errors import InputError
from phreatic.forecast.chain import fit_forecaster
from phreatic.forecast.fitted import FittedForecaster
from phreatic.forecast.models.base import Method
from phreatic.forecast.models.catalogue import make_methods
from phreatic.weather.record import Weather
from phreatic.wells.resample import WeeklyMeans

log = logging.getLogger(__name__)

RETRAIN = "Train the models with the forecast target."


def saved_forecaster(
    path: str | Path,
    released: Mapping[str, str],
    weekly: WeeklyMeans,
    weather: Weather | None,
    settings: Mapping[str, Any],
    screen: bool,
) -> FittedForecaster:
    """The forecaster at `path`, if it has these settings.

    The first release saved each model apart, with inputs that are no longer made. `released` gives those
    files by the model's name. Where only they exist, the models are refitted once and saved at `path`.
    """
    if Path(path).exists():
        fitted = FittedForecaster.load(path)
        _require_same(
            {**fitted.settings, "wells.screen": fitted.screen}, {**settings, "wells.screen": screen}
        )
        return fitted
    if not any(Path(file).exists() for file in released.values()):
        raise InputError(f"{path}: there is no saved model to update a forecast with. {RETRAIN}")
    methods = _released_methods(released, settings)
    log.warning(
        "The forecast models were saved by the first release, whose method has changed. They are "
        "refitted once from the study's inputs, and saved as %s. The earlier models and their scores stay "
        "where they are.",
        path,
    )
    fitted = fit_forecaster(weekly, weather, methods, {**settings, "ablations": False}, screen)
    fitted.settings.update(settings)
    fitted.save(path)
    return fitted


def _require_same(fitted: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    changes = [
        f"{key} was {_shown(fitted.get(key))} and is now {_shown(value)}"
        for key, value in wanted.items()
        if fitted.get(key) != value
    ]
    if changes:
        raise InputError(
            f"The saved forecast models were trained with other settings: {'; '.join(changes)}. "
            "Retrain them with the forecast target, or set that back."
        )


def _shown(value: Any) -> str:
    return json.dumps(value, default=str).replace('"', "")


def _released_methods(files: Mapping[str, str], settings: Mapping[str, Any]) -> dict[str, Method]:
    """A network keeps what its search selected, which took long."""
    methods: dict[str, Method] = {}
    for name, file in files.items():
        selected = json.loads(_released_text(file).get("design", "{}"))
        network = settings["network"] | {key: [value] for key, value in selected.items() if key != "epochs"}
        network |= {"baseline_hidden": None, "baseline_layers": network.get("layers")}
        methods |= make_methods([name], network, settings["seed"])
    return methods


def _released_text(path: str) -> dict[str, Any]:
    try:
        with safe_open(path, "numpy") as file:
            return json.loads(file.metadata()["phreatic"])["text"]
    except (OSError, SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"{path} holds no saved model ({error}). {RETRAIN}") from error
