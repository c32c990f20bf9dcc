"""What groundwater did, does and will do, from wells, weather, satellites and land models.

Each public name is imported when it is first used, so that `import phreatic` takes no time.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # also what lets `fingerprint` see behind these names
    from phreatic.api.basin import read_basin as read_basin
    from phreatic.api.forecast import Forecaster as Forecaster
    from phreatic.api.loading import load as load
    from phreatic.api.reading import read_weather as read_weather
    from phreatic.api.reading import read_wells as read_wells
    from phreatic.api.reconstruct import Reconstructor as Reconstructor
    from phreatic.api.simulate import Simulator as Simulator
    from phreatic.api.water_table import WaterTable as WaterTable
    from phreatic.errors import InputError as InputError
    from phreatic.evaluation.distribution import Distribution as Distribution
    from phreatic.weather.record import Weather as Weather
    from phreatic.wells.observations import Wells as Wells

_MODULES = {
    "read_wells": "api.reading",
    "read_weather": "api.reading",
    "read_basin": "api.basin",
    "Reconstructor": "api.reconstruct",
    "Wells": "wells.observations",
    "Weather": "weather.record",
    "Forecaster": "api.forecast",
    "Simulator": "api.simulate",
    "WaterTable": "api.water_table",
    "Distribution": "evaluation.distribution",
    "load": "api.loading",
    "InputError": "errors",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"phreatic has no {name}; its public names are {', '.join(__all__)}")
    return getattr(import_module(f"phreatic.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
