"""Checks of downloads, the region and storage."""

import logging
from pathlib import Path
from typing import Any

from phreatic.command.checks.spans import span
from phreatic.config.inputs import study_inputs
from phreatic.config.sources import Grace
from phreatic.sources.catalogue import describe_download
from phreatic.sources.credentials import require_credentials
from phreatic.sources.manifest import data_files

log = logging.getLogger(__name__)


def check_downloads(study: Any) -> None:
    sources = list(
        dict.fromkeys(source for _, source, path in study_inputs(study) if not Path(path).exists())
    )
    for source in sources:
        log.info("Will download %s", describe_download(source))
    if not sources:
        log.info("None.")
    require_credentials(sources)


def check_region(study: Any) -> tuple[Any, Any]:
    from phreatic.sources.grid import region_grid  # geopandas is slow to load
    from phreatic.sources.outlines import read_shapes

    shapes = read_shapes(**study.region.model_dump(exclude={"resolution"}))
    return region_grid(shapes, study.region.resolution), tuple(shapes.total_bounds)


def check_grace(sources: list[list[str]], grid: Any, settings: Grace) -> list[Any]:
    from phreatic.sources.grace import read_grace

    units = map(settings.unit_of, settings.files)
    return [
        _told(read_grace(data_files(files), grid, unit)) for files, unit in zip(sources, units, strict=True)
    ]


def check_land(sources: list[list[str]], grid: Any) -> list[Any]:
    from phreatic.sources.gldas import read_land

    return [_told(read_land(data_files(files), grid, 1)) for files in sources]


def _told(product: Any) -> Any:
    log.info("%d months, %s", product.sizes["time"], span(product.indexes["time"]))
    return product


def check_drivers(study: Any, grid: Any, grace: list[Any], land: list[Any]) -> Any:
    from phreatic.storage.balance import water_balance
    from phreatic.storage.stores import read_store

    settings = study.storage.model_dump(include={"gapfill", "smoothing_km"})
    layout = study.storage.layout
    stores = {name: read_store(path, grid, land[0], **layout) for name, path in study.storage.stores.items()}
    return water_balance(grid, grace, land, stores, gain_factors=study.grace.gain_factors, **settings)[1]
