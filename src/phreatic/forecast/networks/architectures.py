"""Which network, and which of its settings are searched. Torch is slow to load, so it waits for `build`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

from phreatic.files.stored import Stored

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class NetworkTuning(Stored):
    """One combination of the settings that are searched. Those that a network lacks are None."""

    hidden: int
    learning_rate: float
    batch_size: int
    sampled_neighbours: int | None = None
    aggregator: str | None = None
    layers: int | None = None


class ForecastArchitecture(Stored, ABC):
    explained: ClassVar[bool] = False
    """Whether SHAP values are worked out, which takes many passes through the network."""

    @abstractmethod
    def searched(self, settings: Mapping[str, Any]) -> dict[str, list]:
        """The values to try for the fields of `NetworkTuning` that are its own."""

    @abstractmethod
    def build(self, tuning: NetworkTuning, channels: int, features: int, horizons: int) -> "nn.Module": ...

    def ablations(self) -> Mapping[str, "ForecastArchitecture"]:
        return {}


@dataclass(frozen=True)
class Stgpm(ForecastArchitecture):
    explained = True

    graph: bool = True
    three_scales: bool = True
    branch_attention: bool = True
    cross_attention: bool = True

    def searched(self, settings: Mapping[str, Any]) -> dict[str, list]:
        return {key: settings[key] for key in ("sampled_neighbours", "aggregator")}

    def build(self, tuning: NetworkTuning, channels: int, features: int, horizons: int) -> "nn.Module":
        from phreatic.forecast.networks.stgpm import STGPM

        return STGPM(channels, features, tuning.hidden, horizons, tuning.aggregator, **asdict(self))

    def ablations(self) -> Mapping[str, "Stgpm"]:
        return {
            "stgpm_no_graph": replace(self, graph=False),
            "stgpm_one_scale": replace(self, three_scales=False),
            "stgpm_no_branch_attention": replace(self, branch_attention=False),
            "stgpm_no_cross_attention": replace(self, cross_attention=False),
        }


class RecurrentBaseline(ForecastArchitecture):
    def searched(self, settings: Mapping[str, Any]) -> dict[str, list]:
        return {
            "hidden": settings["baseline_hidden"] or settings["hidden"],
            "layers": settings["baseline_layers"],
        }


@dataclass(frozen=True)
class Gru(RecurrentBaseline):
    def build(self, tuning: NetworkTuning, channels: int, features: int, horizons: int) -> "nn.Module":
        from phreatic.forecast.networks.stgpm import GRU, Recurrent

        return Recurrent(GRU, channels, tuning.hidden, tuning.layers or 1, horizons)


@dataclass(frozen=True)
class Lstm(RecurrentBaseline):
    def build(self, tuning: NetworkTuning, channels: int, features: int, horizons: int) -> "nn.Module":
        from phreatic.forecast.networks.stgpm import LSTM, Recurrent

        return Recurrent(LSTM, channels, tuning.hidden, tuning.layers or 1, horizons)
