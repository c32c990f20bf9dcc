"""Models by name."""

from typing import Any

from phreatic.forecast.baselines import Autoregression, Climatology, Persistence
from phreatic.forecast.forecaster import Forecaster
from phreatic.forecast.ridge import Ridge

_LINEAR = {
    "persistence": Persistence(),
    "climatology": Climatology(),
    "autoregression": Autoregression(),
    "ridge": Ridge(heavy=False),
    "shrunk_ridge": Ridge(heavy=True),
}


def make_model(name: str, seed: int = 0, network: dict[str, Any] | None = None) -> Forecaster:
    """Predicting needs the name alone. LightGBM and torch are slow to load, so they wait until asked for."""
    if name in _LINEAR:
        return _LINEAR[name]
    if name == "trees":
        from phreatic.forecast.trees import Trees

        return Trees(seed)
    from phreatic.forecast.networks.model import Network

    return Network(name, network or {}, seed)
