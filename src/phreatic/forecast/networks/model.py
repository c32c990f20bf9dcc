"""A network as a forecaster: its inputs, its grid search and its refit."""

import json
import logging
import re
from dataclasses import fields
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from phreatic.errors import InputError
from phreatic.forecast.features import SLOW_FEATURES
from phreatic.forecast.forecaster import MAX_TARGET, Explanation, Forecaster, Weights
from phreatic.forecast.networks.examples import Examples
from phreatic.forecast.networks.stgpm import STGPM, Recurrent
from phreatic.forecast.networks.training import Schedule, predict, train
from phreatic.forecast.panel import Panel
from phreatic.forecast.scaling import Scaled, fit_scaler
from phreatic.training.devices import choose_device

log = logging.getLogger(__name__)

CHANNELS = re.compile(r": (this week|last reading|against mean|annual sin|annual cos)$")

# A process that holds a card would wait for itself if it asked again.
_device = cache(choose_device)


def search_grid(name: str, settings: dict[str, Any]) -> list[dict[str, Any]]:
    grid = {key: settings[key] for key in ("hidden", "learning_rate", "batch_size")}
    if name.startswith("stgpm"):
        grid |= {key: settings[key] for key in ("sampled_neighbours", "aggregator")}
    else:
        grid |= {
            "hidden": settings["baseline_hidden"] or grid["hidden"],
            "layers": settings["baseline_layers"],
        }
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


class Network(Forecaster):
    """`validate` searches the settings and the number of epochs, which later fits then use."""

    def __init__(self, name: str, settings: dict[str, Any], seed: int) -> None:
        self.name, self.settings, self.seed = name, settings, seed
        self.device = _device(settings.get("gpus", 0))
        self.chosen: dict[str, Any] = {}
        self.tables: dict[str, pd.DataFrame] = {}
        self._restored: tuple[Weights, Panel, torch.nn.Module, Examples] | None = None

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, device=self.device)

    def _build(
        self, scaler: Weights, panel: Panel, design: dict[str, Any]
    ) -> tuple[torch.nn.Module, Examples]:
        features = torch.from_numpy(Scaled(scaler, panel)[:, :]).to(self.device)
        channels = np.flatnonzero([bool(CHANNELS.search(name)) for name in scaler["names"]])
        neighbour, weight = (self._tensor(panel.record[name].values) for name in ("neighbour", "weight"))
        examples = Examples(
            features, self._tensor(channels), neighbour, weight.float(), design.get("sampled_neighbours", 1)
        )
        network: torch.nn.Module
        if self.name.startswith("stgpm"):
            sizes = len(channels), features.shape[-1], design["hidden"], len(panel.horizons)
            network = STGPM(*sizes, design["aggregator"], ablation=self.name.partition("_")[2])
        else:
            network = Recurrent(
                self.name, len(channels), design["hidden"], design["layers"], len(panel.horizons)
            )
        return network.to(self.device), examples

    def _train(
        self, panel: Panel, design: dict[str, Any], targets: np.ndarray, validation: np.ndarray | None = None
    ) -> tuple[Weights, pd.DataFrame]:
        torch.manual_seed(self.seed)
        # The graph is a network's only view of other wells.
        scaler = fit_scaler(panel, targets, without=f"^neighbours:|{SLOW_FEATURES}")
        schedule = Schedule(*((self.settings | design)[field.name] for field in fields(Schedule)))
        network, examples = self._build(scaler, panel, design)
        held_out = None if validation is None else self._tensor(validation.clip(-MAX_TARGET, MAX_TARGET))
        losses = train(
            network, examples, self._tensor(targets.clip(-MAX_TARGET, MAX_TARGET)), schedule, held_out
        )
        if not all(weight.isfinite().all() for weight in network.parameters()):
            raise InputError(f"{self.name} diverged with {design}. Lower forecast.network.learning_rate.")
        state = {f"network.{name}": tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
        table = pd.DataFrame(
            losses, pd.RangeIndex(1, len(losses) + 1, name="epoch"), ["training_loss", "validation_loss"]
        )
        return scaler | state | {"design": np.array(json.dumps(design))}, table

    def validate(self, panel: Panel) -> np.ndarray:
        start, stop = panel.periods.validation, panel.periods.test
        targets, validation = panel.targets(start), panel.targets(stop)
        validation[: start - 1] = np.nan
        grid, trials = search_grid(self.name, self.settings), []
        for design in tqdm(grid, f"Searching {self.name}", unit=" settings", delay=30, mininterval=5):
            log.info("%s with %s", self.name, design)
            trials.append(self._train(panel, design, targets, validation))
        search = pd.DataFrame(grid).assign(
            validation_loss=[losses["validation_loss"].min() for _, losses in trials],
            epochs=[losses["validation_loss"].idxmin() for _, losses in trials],
        )
        best = search["validation_loss"].idxmin()
        weights, losses = trials[best]
        self.chosen = grid[best] | {"epochs": int(search.loc[best, "epochs"])}
        self.tables = {"search": search.assign(selected=search.index == best), "losses": losses.reset_index()}
        return self.hindcast(weights, panel, start, stop)

    def fit(self, panel: Panel, targets: np.ndarray) -> Weights:
        return self._train(panel, self.chosen, targets)[0]

    def history(self) -> dict[str, pd.DataFrame]:
        return self.tables

    def _restore(self, weights: Weights, panel: Panel) -> tuple[torch.nn.Module, Examples]:
        """Kept between calls, since hindcasts come in chunks and the inputs are large."""
        if not self._restored or self._restored[0] is not weights or self._restored[1] is not panel:
            network, examples = self._build(weights, panel, json.loads(weights["design"].item()))
            network.load_state_dict(
                {name: self._tensor(weights[f"network.{name}"]) for name in network.state_dict()}
            )
            self._restored = weights, panel, network, examples
        return self._restored[2:]

    def predict(self, weights: Weights, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        return predict(*self._restore(weights, panel), self._tensor(week), self._tensor(well)).cpu().numpy()

    def explain(
        self, weights: Weights, panel: Panel, week: np.ndarray, well: np.ndarray
    ) -> Explanation | None:
        if self.name != "stgpm":
            return None
        from phreatic.forecast.networks.explain import explain_drivers

        np.random.seed(self.seed)  # noqa: NPY002 (shap draws its coalitions from the global generator)
        return explain_drivers(
            *self._restore(weights, panel), weights["names"], self._tensor(week), self._tensor(well)
        )
