"""Checks of the screening for maps."""

import logging
from typing import Any

from phreatic.wells.resample import monthly_means
from phreatic.wells.screen import screen_for_maps

log = logging.getLogger(__name__)


def check_monthly(study: Any, wells: Any) -> Any:
    training = study.reconstruct and study.reconstruct.training
    readings, sites, _ = screen_for_maps(
        wells.readings, wells.sites, training, study.wells.aquifer, study.wells.screen
    )
    log.info("%s readings of %d wells are kept", f"{len(readings):,}", len(sites))
    return monthly_means(readings, sites)
