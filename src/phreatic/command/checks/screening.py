"""Checks of the screening with hindsight."""

import logging

from phreatic.config.study import Study
from phreatic.sources.region import Region
from phreatic.storage.variables import Drivers
from phreatic.wells.aquifers import in_aquifer
from phreatic.wells.hindsight.chain import screen_with_hindsight
from phreatic.wells.mappable import require_mappable
from phreatic.wells.observations import Wells
from phreatic.wells.resample import MonthlyMeans, monthly_means

log = logging.getLogger(__name__)


def check_monthly(study: Study, wells: Wells) -> MonthlyMeans:
    assert study.wells
    training = study.reconstruct.training if study.reconstruct else None
    wells = in_aquifer(screen_with_hindsight(wells, training, study.wells.screen), study.wells.aquifer)
    log.info("%s readings of %d wells are kept", f"{len(wells.readings):,}", len(wells.sites))
    return monthly_means(wells.readings, wells.sites)


def check_mappable(wells: Wells, monthly: MonthlyMeans, region: Region, drivers: Drivers) -> None:
    require_mappable(monthly.level_m, wells.sites, region, drivers)
