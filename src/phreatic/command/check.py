"""Run a study's first, quick steps in memory, and tell what they find. Nothing is written or fetched."""

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

from phreatic.command.checks.forecast import check_forecast
from phreatic.command.checks.grids import (
    check_downloads,
    check_drivers,
    check_grace,
    check_land,
    check_region,
)
from phreatic.command.checks.networks import check_networks
from phreatic.command.checks.reconstruct import check_reconstruction
from phreatic.command.checks.records import check_weather, check_wells
from phreatic.command.checks.screening import check_mappable, check_monthly
from phreatic.command.checks.simulate import check_simulation
from phreatic.command.checks.water_table import check_water_table
from phreatic.config.file import CONFIG_FILE, read_config
from phreatic.config.inputs import weather_files
from phreatic.config.study import Study, load_study
from phreatic.errors import InputError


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


def check_study(folder: Path, overlays: Sequence[Path] = ()) -> bool:
    """Print the findings, and return whether the study can run."""
    study = load_study(_settings(folder / CONFIG_FILE, overlays), folder)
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


def _settings(own: Path, overlays: Sequence[Path]) -> dict[str, Any]:
    """As in Snakemake, later files win key by key, and overlays may stand in for the study's own file."""
    if not overlays:
        return read_config(own)
    from snakemake.utils import update_config  # slow to load

    config = read_config(own) if own.exists() else {}
    for overlay in overlays:
        if not overlay.is_file():
            raise InputError(f"There is no {overlay.resolve()}. Give --configfile from the current folder.")
        update_config(config, read_config(overlay))
    return config


def _run_steps(study: Study) -> int:
    steps = _Steps()
    steps.run("Downloads", check_downloads, study)
    region = steps.run("Region", check_region, study) if study.region else (None, None)
    grid, bounds = region or (None, None)
    drivers = wells = None
    if study.grace and study.land:
        grace = steps.run("GRACE", check_grace, _on_disk(study.grace.files), grid, study.grace)
        land = steps.run("Land model", check_land, _on_disk(study.land.files), grid)
        drivers = steps.run("Storage", check_drivers, study, grid, grace, land)
    if study.wells:
        files = _on_disk({"levels": study.wells.levels or []})
        wells = steps.run("Wells", lambda _: check_wells(study, bounds), files)
        monthly = steps.run("Screening", check_monthly, study, wells)
    weather = None
    if study.weather:
        files = _on_disk({"weather": weather_files(study)})
        weather = steps.run("Weather", lambda wells, _: check_weather(study, wells), wells, files)
    if study.reconstruct:
        steps.run("Wells to map", check_mappable, wells, monthly, grid, drivers)
        plan = steps.run(
            "Reconstruction", partial(check_reconstruction, weather=weather), study, grid, drivers, monthly
        )
        if study.reconstruct.networks:
            steps.run("Networks", check_networks, study.reconstruct, plan)
    if study.forecast:
        steps.run("Forecast", lambda wells: check_forecast(study, wells, weather), wells)
    if study.simulate:
        steps.run("Simulation", check_simulation, study, wells, weather)
    if study.water_table:
        steps.run("Water table", check_water_table, study, wells, region)
    return steps.problems


def _on_disk(files: dict[str, list[str]]) -> list[list[str]] | None:
    found = all(Path(path).exists() for paths in files.values() for path in paths)
    return list(files.values()) if found else None
