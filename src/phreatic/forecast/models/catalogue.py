"""The one place where a model's name in the config becomes a method."""

from collections.abc import Iterable, Mapping
from typing import Any

from phreatic.forecast.models.base import Method
from phreatic.forecast.models.baselines import Autoregression, Persistence, WeeklyClimatology
from phreatic.forecast.models.ridge import Ridge
from phreatic.forecast.models.trees import Trees
from phreatic.forecast.networks.architectures import Gru, Lstm, Stgpm
from phreatic.forecast.networks.method import Network


def make_methods(
    models: Iterable[str], network: Mapping[str, Any], seed: int, gpus: int = 0
) -> dict[str, Method]:
    """`network` holds the settings of the networks, and may be empty where `models` names none."""
    makers = {
        "persistence": Persistence,
        "climatology": WeeklyClimatology,
        "autoregression": Autoregression,
        "ridge": lambda: Ridge(heavy=False),
        "shrunk_ridge": lambda: Ridge(heavy=True),
        "trees": lambda: Trees(seed),
        "stgpm": lambda: Network.searching(Stgpm(), network, seed, gpus),
        "gru": lambda: Network.searching(Gru(), network, seed, gpus),
        "lstm": lambda: Network.searching(Lstm(), network, seed, gpus),
    }
    return {name: makers[name]() for name in models}
