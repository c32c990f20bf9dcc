"""One network and one panel's inputs, together on a device."""

from functools import cache

import numpy as np
import torch

from phreatic.forecast.inputs.panel import Panel
from phreatic.forecast.inputs.scaling import FeatureScaler
from phreatic.forecast.models.base import Explanation
from phreatic.forecast.networks.architectures import ForecastArchitecture, NetworkTuning
from phreatic.forecast.networks.examples import Examples
from phreatic.forecast.networks.training import Schedule, predict, train
from phreatic.training.devices import choose_device

# A process that holds a card would wait for itself if it asked again.
_device = cache(choose_device)


class Session:
    def __init__(
        self,
        architecture: ForecastArchitecture,
        tuning: NetworkTuning,
        scaler: FeatureScaler,
        panel: Panel,
        seed: int,
        gpus: int,
    ) -> None:
        self.panel, self.features, self.seed, self.device = panel, scaler.features, seed, _device(gpus)
        channels = np.flatnonzero([feature.in_sequence for feature in scaler.features])
        self.examples = Examples(
            torch.from_numpy(scaler.scaled(panel, np.s_[:, :])).to(self.device),
            self._tensor(channels),
            self._tensor(panel.neighbour),
            self._tensor(panel.neighbour_weight).float(),
            tuning.sampled_neighbours or 1,
        )
        torch.manual_seed(seed)
        self.network = architecture.build(tuning, len(channels), len(self.features), panel.horizon)
        self.network.to(self.device)

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, device=self.device)

    def weights(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        """Without `weights`, the network keeps its random start."""
        if weights:
            self.network.load_state_dict({name: self._tensor(values) for name, values in weights.items()})

    def train(
        self, targets: np.ndarray, schedule: Schedule, validation: np.ndarray | None
    ) -> list[tuple[float, float]]:
        held_out = None if validation is None else self._tensor(validation)
        return train(self.network, self.examples, self._tensor(targets), schedule, held_out)

    def predict(self, week: np.ndarray, well: np.ndarray) -> np.ndarray:
        return predict(self.network, self.examples, self._tensor(week), self._tensor(well)).cpu().numpy()

    def explain(self, week: np.ndarray, well: np.ndarray) -> Explanation:
        from phreatic.forecast.networks.explain import explain_drivers  # shap is slow to load

        np.random.seed(self.seed)  # noqa: NPY002 (shap draws its coalitions from the global generator)
        return explain_drivers(
            self.network, self.examples, self.features, self._tensor(week), self._tensor(well)
        )
