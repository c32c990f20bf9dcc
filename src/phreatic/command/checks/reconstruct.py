"""Checks of the reconstruction's periods and wells."""

from typing import Any


def check_reconstruction(study: Any, region: Any, drivers: Any, monthly: Any, weather: Any) -> Any:
    from phreatic.api.reconstruct import make_plan  # slow to load

    return make_plan(region, drivers, monthly.level_m, weather, study.reconstruct, study.seed)
