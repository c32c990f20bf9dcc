"""Monthly levels on a grid."""

from typing import Any

import xarray as xr

from phreatic.api.basin import Basin
from phreatic.api.settings import checked
from phreatic.config.reconstruct import Reconstruct
from phreatic.errors import InputError
from phreatic.reconstruct.chain import fit_reconstruction
from phreatic.reconstruct.plan import Plan, complete_plan, prepare_training
from phreatic.reconstruct.step1_predictors import months_to_estimate
from phreatic.reconstruct.step6_fit import ReconstructionModel
from phreatic.sources.region import Region
from phreatic.storage.variables import Drivers
from phreatic.weather.record import Weather
from phreatic.wells.mappable import require_mappable
from phreatic.wells.observations import Wells
from phreatic.wells.resample import monthly_means
from phreatic.wells.screen import screen_for_maps


class Reconstructor:
    """Estimates monthly levels on a grid. `settings` are the keys of the config's `reconstruct` section."""

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        self.settings, self.seed = checked(Reconstruct, settings), seed
        if self.settings.networks:
            raise InputError(
                "The per-pixel networks train through the workflow. Leave them out of models here."
            )

    def fit(
        self,
        wells: Wells,
        basin: Basin,
        weather: Weather | None = None,
        aquifer: str | None = None,
        screen: bool = True,
    ) -> ReconstructionModel:
        """Screen the readings of one `aquifer`, validate the models, and fit the best to every reading."""
        if not isinstance(basin, Basin):
            raise InputError("basin must come from phreatic.read_basin, which reads the outline and storage.")
        wells = Wells.of(wells)
        if wells.sites[["lon", "lat"]].isna().any(axis=None):
            raise InputError("A map needs every well's coordinates. Read the wells with their sites.")
        readings, sites, _ = screen_for_maps(
            wells.readings, wells.sites, self.settings.training, aquifer, screen
        )
        level_m, weather = (
            monthly_means(readings, sites).level_m,
            None if weather is None else Weather.of(weather),
        )
        require_mappable(level_m, sites, basin.region, basin.drivers)
        return fit_reconstruction(
            make_plan(basin.region, basin.drivers, level_m, weather, self.settings, self.seed)
        )

    def __repr__(self) -> str:
        given = self.settings.model_dump(exclude_unset=True)
        return f"Reconstructor({', '.join(f'{key}={value!r}' for key, value in given.items())})"


def make_plan(
    region: Region,
    drivers: Drivers,
    level_m: xr.DataArray,
    weather: Weather | None,
    settings: Reconstruct,
    seed: int,
) -> Plan:
    """The first three steps, which are quick and find what is wrong with the periods and the wells."""
    training = prepare_training(region, drivers, level_m, **settings.of_training, seed=seed)
    months = months_to_estimate(training.predictors, settings.training, settings.retrieval, settings.changes)
    return complete_plan(region, training, months, weather, **settings.of_well_models, seed=seed)
