"""Run a study's first, quick steps in memory, and tell what they find. Nothing is written or fetched."""

import logging
import sys
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any

import pandas as pd

from phreatic.config.file import CONFIG_FILE, read_config
from phreatic.config.inputs import study_inputs
from phreatic.config.study import Study, load_study
from phreatic.errors import InputError
from phreatic.forecast.record import prepare_record
from phreatic.notebook import plan_reconstruction
from phreatic.sources.catalogue import describe_download
from phreatic.sources.credentials import require_credentials
from phreatic.sources.manifest import data_files
from phreatic.wells.read import read_wells
from phreatic.wells.resample import monthly_means, weekly_means
from phreatic.wells.screen import screen_for_forecasts, screen_for_maps
from phreatic.wells.weather import read_weather

log = logging.getLogger(__name__)


class _Steps:
    """Runs each step whose inputs are there, so that one check finds every problem that it can."""

    def __init__(self) -> None:
        self.problems = 0

    def run(self, title: str, step: Callable[..., Any], *inputs: Any) -> Any:
        print(title)
        if any(given is None for given in inputs):
            print("  Not checked: it needs a download, or a step that failed above.")
            return None
        try:
            return step(*inputs)
        except InputError as error:
            self.problems += 1
            print(f"  PROBLEM: {error}")
            return None


class _Indented(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"  {'Warning: ' * (record.levelno >= logging.WARNING)}{record.getMessage()}"


def check_study(folder: Path) -> bool:
    """Print the findings, and return whether the study can run."""
    study = load_study(read_config(folder / CONFIG_FILE), folder)
    if study.synthetic:
        print("The config is valid. This is the synthetic demo: a run makes its data and downloads nothing.")
        return True
    handler, library = logging.StreamHandler(sys.stdout), logging.getLogger("phreatic")
    handler.setFormatter(_Indented())
    library.addHandler(handler)
    library.setLevel(logging.INFO)
    try:
        with chdir(folder):
            problems = _run_steps(study)
    finally:
        library.removeHandler(handler)
    print(f"\nProblems to mend: {problems}" if problems else "\nNo problem found.")
    return not problems


def _run_steps(study: Study) -> int:
    steps = _Steps()
    steps.run("Downloads", _downloads, study)
    region = steps.run("Region", _region, study) if study.region else (None, None)
    grid, bounds = region or (None, None)
    drivers = wells = None
    if study.grace and study.land:
        grace = steps.run("GRACE", _grace, _on_disk(study.grace.files), grid)
        land = steps.run("Land model", _land, _on_disk(study.land.files), grid)
        drivers = steps.run("Storage", _drivers, study, grid, grace, land)
    if study.wells:
        files = _on_disk({"levels": study.wells.levels or []})
        wells = steps.run("Wells", lambda _: _wells(study, bounds), files)
    if study.wells and "reconstruct" in study.screenings:
        monthly = steps.run("Screening for maps", _monthly, study, wells)
    if study.reconstruct:
        steps.run(
            "Reconstruction", plan_reconstruction, grid, drivers, monthly, study.reconstruct, study.seed
        )
    weather = steps.run("Weather", _weather, study, wells) if study.weather else None
    if study.forecast:
        steps.run("Forecast", lambda wells: _forecast(study, wells, weather), wells)
    return steps.problems


def _on_disk(files: dict[str, list[str]]) -> list[list[str]] | None:
    found = all(Path(path).exists() for paths in files.values() for path in paths)
    return list(files.values()) if found else None


def _span(dates: Any, spelling: str = "%Y-%m") -> str:
    return " to ".join(pd.Timestamp(date).strftime(spelling) for date in (dates.min(), dates.max()))


def _downloads(study: Any) -> None:
    sources = list(
        dict.fromkeys(source for _, source, path in study_inputs(study) if not Path(path).exists())
    )
    for source in sources:
        log.info("Will download %s", describe_download(source))
    if not sources:
        log.info("None.")
    require_credentials(sources)


def _region(study: Any) -> tuple[Any, Any]:
    from phreatic.sources.grid import region_grid  # geopandas is slow to load
    from phreatic.sources.outlines import read_shapes

    shapes = read_shapes(**study.region.model_dump(exclude={"resolution"}))
    return region_grid(shapes, study.region.resolution), tuple(shapes.total_bounds)


def _grace(sources: list[list[str]], grid: Any) -> list[Any]:
    from phreatic.sources.grace import read_grace

    return [_told(read_grace(data_files(files), grid)) for files in sources]


def _land(sources: list[list[str]], grid: Any) -> list[Any]:
    from phreatic.sources.gldas import read_land

    return [_told(read_land(data_files(files), grid, 1)) for files in sources]


def _told(product: Any) -> Any:
    log.info("%d months, %s", product.sizes["time"], _span(product.indexes["time"]))
    return product


def _drivers(study: Any, grid: Any, grace: list[Any], land: list[Any]) -> Any:
    from phreatic.storage.balance import water_balance
    from phreatic.storage.stores import read_store

    settings = study.storage.model_dump(include={"gapfill", "smoothing_km"})
    layout = study.storage.layout
    stores = {name: read_store(path, grid, land[0], **layout) for name, path in study.storage.stores.items()}
    return water_balance(grid, grace, land, stores, gain_factors=study.grace.gain_factors, **settings)[1]


def _wells(study: Any, bounds: Any) -> Any:
    wells = read_wells(study.wells.levels, study.wells.sites or [], region=bounds, **study.wells.layout)
    level_m = wells.readings["level_m"]
    log.info(
        "%s; levels from %.2f to %.2f m (heads, or minus depths)",
        _span(wells.readings["date"], "%Y-%m-%d"),
        level_m.min(),
        level_m.max(),
    )
    return wells


def _monthly(study: Any, wells: Any) -> Any:
    training = study.reconstruct and study.reconstruct.training
    readings, sites, _ = screen_for_maps(
        wells.readings, wells.sites, training, study.wells.aquifer, study.wells.screen
    )
    log.info("%s readings of %d wells are kept", f"{len(readings):,}", len(sites))
    return monthly_means(readings, sites)


def _weather(study: Any, wells: Any) -> Any:
    if not study.weather.is_table:
        log.info("Not checked: rasters are sampled during the run.")
        return None
    weather = read_weather(study.weather.path, wells.sites["well_id"], **study.weather.layout)
    log.info("%s", _span(weather["date"], "%Y-%m-%d"))
    return weather


def _forecast(study: Any, wells: Any, weather: Any) -> None:
    readings, _ = screen_for_forecasts(wells.readings, wells.sites, study.wells.screen)
    settings = study.forecast.record_settings
    prepare_record(weekly_means(readings, wells.sites), weather, **settings, seed=study.seed)
