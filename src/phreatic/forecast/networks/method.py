"""A network as a forecasting method: its grid search, its refit, and the fitted model."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from tqdm import tqdm

from phreatic.errors import InputError
from phreatic.forecast.inputs.feature import Feature, Kind
from phreatic.forecast.inputs.panel import Panel
from phreatic.forecast.inputs.record import ForecastRecord
from phreatic.forecast.inputs.scaling import FeatureScaler, fit_scaler, tells_the_date
from phreatic.forecast.models.base import MAX_TARGET, Explanation, ForecastModel, Method, Validation
from phreatic.forecast.networks.architectures import ForecastArchitecture, NetworkTuning

if TYPE_CHECKING:
    from phreatic.forecast.networks.session import Session

log = logging.getLogger(__name__)


def _is_used(panel: Panel, weeks: int, feature: Feature) -> bool:
    """The graph is a network's only view of other wells."""
    return feature.kind != Kind.NEIGHBOURS and not tells_the_date(feature, panel, weeks)


@dataclass(eq=False, repr=False)
class FittedNetwork(ForecastModel):
    architecture: ForecastArchitecture
    tuning: NetworkTuning
    scaler: FeatureScaler
    seed: int
    weights: dict[str, np.ndarray]
    """Torch's state dict."""

    def __post_init__(self) -> None:
        self._session: Session | None = None

    def session(self, panel: Panel, gpus: int = 0) -> "Session":
        """Kept between calls, since hindcasts come in chunks and the inputs are large."""
        from phreatic.forecast.networks.session import Session  # loads torch

        if self._session is None or self._session.panel is not panel:
            self._session = Session(self.architecture, self.tuning, self.scaler, panel, self.seed, gpus)
            self._session.restore(self.weights)
        return self._session

    def release(self) -> None:
        self._session = None

    def predict(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        return self.session(panel).predict(week, well)

    def explain(self, panel: Panel, week: np.ndarray, well: np.ndarray) -> Explanation | None:
        return self.session(panel).explain(week, well) if self.architecture.explained else None


@dataclass(frozen=True)
class Network(Method):
    architecture: ForecastArchitecture
    grid: list[NetworkTuning]
    """`validate` tries each; `fit` takes the first."""
    max_epochs: int
    patience: int
    samples_per_epoch: int
    seed: int
    gpus: int
    epochs: int | None = None
    """How long `fit` trains, once `validate` has found it."""

    @classmethod
    def searching(
        cls, architecture: ForecastArchitecture, settings: Mapping[str, Any], seed: int, gpus: int
    ) -> Self:
        """From the settings of the config's `forecast.network`."""
        lists = {key: settings[key] for key in ("hidden", "learning_rate", "batch_size")}
        lists |= architecture.searched(settings)
        grid = [NetworkTuning(**dict(zip(lists, values, strict=True))) for values in product(*lists.values())]
        schedule = settings["epochs"], settings["patience"], settings["samples_per_epoch"]
        return cls(architecture, grid, *schedule, seed, gpus)

    def _train(
        self, panel: Panel, tuning: NetworkTuning, targets: np.ndarray, validation: np.ndarray | None = None
    ) -> tuple[FittedNetwork, pd.DataFrame]:
        from phreatic.forecast.networks.training import Schedule

        scaler = fit_scaler(panel, targets, partial(_is_used, panel, len(targets)))
        model = FittedNetwork(self.architecture, tuning, scaler, self.seed, {})
        epochs = self.epochs or self.max_epochs
        schedule = Schedule(
            tuning.learning_rate, tuning.batch_size, epochs, self.patience, self.samples_per_epoch
        )
        held_out = None if validation is None else validation.clip(-MAX_TARGET, MAX_TARGET)
        session = model.session(panel, self.gpus)
        losses = session.train(targets.clip(-MAX_TARGET, MAX_TARGET), schedule, held_out)
        model.weights = session.weights()
        if not all(np.isfinite(values).all() for values in model.weights.values()):
            raise InputError(f"A network diverged with {tuning}. Lower forecast.network.learning_rate.")
        epoch = pd.RangeIndex(1, len(losses) + 1, name="epoch")
        return model, pd.DataFrame(losses, epoch, ["training_loss", "validation_loss"])

    def fit(self, panel: Panel, targets: np.ndarray) -> FittedNetwork:
        return self._train(panel, self.grid[0], targets)[0]

    def validate(self, record: ForecastRecord) -> Validation:
        """Train with each tuning on the weeks before validation, stopping early on the validation weeks."""
        panel, start, stop = record.panel, record.periods.validation, record.periods.test
        targets, validation = record.targets(start), record.targets(stop)
        validation[: start - 1] = np.nan
        trials = []
        for tuning in tqdm(self.grid, "Searching", unit=" settings", delay=30, mininterval=5):
            log.info("Trying %s", tuning)
            trials.append(self._train(panel, tuning, targets, validation))
            trials[-1][0].release()
        search = pd.DataFrame(map(asdict, self.grid)).dropna(axis=1)
        search["validation_loss"] = [losses["validation_loss"].min() for _, losses in trials]
        search["epochs"] = [losses["validation_loss"].idxmin() for _, losses in trials]
        best = search["validation_loss"].idxmin()
        model, losses = trials[best]
        model.session(panel, self.gpus)
        return Validation(
            model.hindcast(panel, start, stop),
            replace(self, grid=[self.grid[best]], epochs=int(search.loc[best, "epochs"])),
            search.assign(selected=search.index == best),
            losses.reset_index(),
        )

    def ablations(self) -> dict[str, Method]:
        variants = self.architecture.ablations()
        return {name: replace(self, architecture=variant, epochs=None) for name, variant in variants.items()}
