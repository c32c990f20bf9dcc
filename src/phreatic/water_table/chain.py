"""The water table's steps in order. The rules and the library both run these."""

import logging

import pandas as pd

from phreatic.errors import InputError
from phreatic.water_table.step1_networks import Survey
from phreatic.water_table.step3_aquifer import Aquifer
from phreatic.water_table.step4_scores import HIDDEN_COLUMNS, hidden_estimates, score_table
from phreatic.water_table.step5_grid import Grid
from phreatic.water_table.step6_storage import Yields
from phreatic.water_table.step7_model import WaterTableModel

log = logging.getLogger(__name__)


def fit_water_table(
    survey: Survey,
    grid: Grid,
    yields: Yields,
    confined: bool | None,
    max_distance_km: float | None,
    seed: int,
) -> WaterTableModel:
    """Fitted to every reading, and not yet scored."""
    aquifers = [Aquifer.fit(network, confined, max_distance_km, seed=seed) for network in survey.networks]
    scores = score_table(pd.DataFrame(columns=HIDDEN_COLUMNS))
    model = WaterTableModel(survey.months, survey.sites, scores, survey.land, grid, aquifers, yields)
    if not model.mapped_km2:
        raise InputError(
            "No cell of the map lies near a well. Check the region's outline, or lower "
            "water_table.resolution, or raise water_table.max_distance_km."
        )
    for aquifer in aquifers:
        if aquifer.follows_ground and not survey.land.terrain:
            log.warning(
                "The heads%s follow the ground, which is unknown between the wells. The maps therefore keep "
                "within %.1f km of a well, with wide intervals. For better ones, give water_table.terrain.",
                f" of {aquifer.network.name}" * bool(aquifer.network.name),
                aquifer.bare_reach_km,
            )
    return model


def score_water_table(survey: Survey, confined: bool | None, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores, and the estimates at hidden wells behind them. They need no fitted model."""
    hidden = hidden_estimates(survey.networks, confined, seed)
    return score_table(hidden), hidden
