"""Maps of head and depth, and storage from wells."""

from pathlib import Path
from typing import Any

from phreatic.api.settings import checked
from phreatic.config import sources, water_table
from phreatic.config.paths import find_inputs
from phreatic.water_table.chain import fit_water_table, score_water_table
from phreatic.water_table.step1_networks import survey
from phreatic.water_table.step5_grid import Grid
from phreatic.water_table.step6_storage import Yields
from phreatic.water_table.step7_model import WaterTableModel
from phreatic.wells.aquifers import in_aquifer
from phreatic.wells.hindsight.chain import screen_with_hindsight
from phreatic.wells.observations import Wells


class WaterTable:
    """Maps heads and depths from wells. `settings` are the keys of the config's `water_table` section."""

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        self.settings, self.seed = checked(water_table.WaterTable, settings), seed
        find_inputs(self.settings, Path())

    def fit(
        self,
        wells: Wells,
        region: str | Path | dict[str, Any] | None = None,
        aquifer: str | None = None,
        screen: bool = True,
    ) -> WaterTableModel:
        """Screen the readings, fit every aquifer or the one named, and score the fit at hidden wells.

        `region` is the file of an outline, or the keys of the config's `region` section.
        """
        settings, shapes = self.settings, None
        if region is not None:
            from phreatic.sources.outlines import read_shapes  # slow to load

            of_region = checked(sources.Region, region if isinstance(region, dict) else {"outline": region})
            find_inputs(of_region, Path())
            shapes = read_shapes(**of_region.model_dump(exclude={"resolution"}))
        wells = in_aquifer(screen_with_hindsight(Wells.of(wells), find_faults=screen), aquifer)
        known = survey(wells, shapes, **settings.of_survey)
        grid, yields = Grid.of(known, settings.resolution), Yields.of(settings.specific_yield, wells)
        model = fit_water_table(known, grid, yields, settings.confined, settings.max_distance_km, self.seed)
        if settings.scores:
            model.scores = score_water_table(known, settings.confined, self.seed)[0]
        return model

    def __repr__(self) -> str:
        given = self.settings.model_dump(exclude_unset=True)
        return f"WaterTable({', '.join(f'{key}={value!r}' for key, value in given.items())})"
