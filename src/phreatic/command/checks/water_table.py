"""Checks of the water table's months, terrain and grid."""

import logging
from typing import Any

from phreatic.water_table.step1_networks import survey
from phreatic.water_table.step5_grid import Grid
from phreatic.water_table.step6_storage import Yields
from phreatic.wells.aquifers import in_aquifer
from phreatic.wells.observations import Wells

log = logging.getLogger(__name__)


def check_water_table(study: Any, wells: Wells, _: Any) -> None:
    """The last argument is the region's check, which must have passed."""
    from phreatic.sources.outlines import read_shapes  # slow to load

    settings, wells = study.water_table, in_aquifer(wells, study.wells.aquifer)
    shapes = read_shapes(**study.region.model_dump(exclude={"resolution"})) if study.region else None
    known = survey(wells, shapes, **settings.of_survey)
    grid = Grid.of(known, settings.resolution)
    Yields.of(settings.specific_yield, wells)
    months = known.months
    maps = f"{len(months)} maps from {months[0]} to" if len(months) > 1 else "One map, for"
    log.info("%s %s, on %d by %d cells of %g°", maps, months[-1], *grid.shape, grid.resolution)
