"""What the screening does to real wells, and how many planted faults it finds in them.

Faults are planted in a fifth of the wells at a time, until each well with ten readings has had one. Wells in
another unit are planted in one of twenty at a time.
"""

import logging
from collections.abc import Callable
from contextlib import chdir
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from phreatic.config.file import CONFIG_FILE, read_config
from phreatic.config.paths import files_named
from phreatic.config.wells import Wells as WellSettings
from phreatic.wells.hindsight.chain import screen_with_hindsight
from phreatic.wells.observations import Wells
from phreatic.wells.read import read_wells
from phreatic.wells.screen import screen_for_forecasts

NETWORKS = {
    "Swiss, daily": "swiss-forecast",
    "Basel, daily": "basel-forecast",
    "Bangkok, monthly": "bangkok-simulate",
    "Chile, every two months": "chile-mixed",
    "Ganga, quarterly": "ganga-mixed",
    "Beryl, mostly yearly": "beryl",
}
FAULTS = {"spike": "Spike", "jump": "Datum jump", "late jump": "Late datum jump"}
SIZES_M = (3, 10, 20, 50)
MIN_READINGS, LATE_DAYS = 10, 120

Plant = Callable[[pd.DataFrame, np.random.Generator], pd.Series]
"""From one well's readings to the faulty levels of some of them."""


def read_study(folder: Path) -> tuple[Wells, str]:
    settings = WellSettings.model_validate(read_config(folder / CONFIG_FILE)["wells"])
    with chdir(folder):
        sites = files_named("sites", settings.sites) if settings.sites else []
        wells = read_wells(files_named("levels", settings.levels), sites, **settings.layout)
    return Wells(wells.sites, wells.readings), settings.measure


def step(size_m: float, kind: str, own: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    start = rng.integers(len(own) // 3, 2 * len(own) // 3)
    if kind == "late jump":
        start = min(
            own["date"].searchsorted(own["date"].iloc[-1] - pd.Timedelta(days=LATE_DAYS)), len(own) - 1
        )
    return own["level_m"].iloc[start : start + 1 if kind == "spike" else None] + size_m * rng.choice([-1, 1])


def in_unit(times: float, zero_m: pd.Series, own: pd.DataFrame, _: np.random.Generator) -> pd.Series:
    zero = zero_m[own["well_id"].iloc[0]]
    return zero + ((own["level_m"] - zero) * times).round(2)


def found_share(wells: Wells, plant: Plant, rounds: int, forecasts: bool = False) -> str:
    """The share of wells at which the fault is found, with hindsight and perhaps for forecasts."""
    rng, found = np.random.default_rng(0), []
    records = [own for _, own in wells.readings.groupby("well_id") if len(own) >= MIN_READINGS]
    for first in range(min(rounds, len(records))):
        planted = [plant(own, rng) for own in records[first::rounds]]
        readings = wells.readings.copy()
        readings.update(pd.concat(planted))
        screened = screen_with_hindsight(replace(wells, readings=readings)).readings["level_m"]
        held = screen_for_forecasts(readings, wells.sites)[0] if forecasts else readings
        for own, faulty in zip(records[first::rounds], planted, strict=True):
            # Found means that what is left of the well is right, to a third of the fault, on some datum.
            left_m = (screened.reindex(own.index) - own["level_m"]).dropna()
            size_m = (faulty - own["level_m"]).abs().min()
            mended = left_m.empty or (len(faulty) < len(own) and np.ptp(left_m) < size_m / 3)
            found.append((mended, faulty.index[0] not in held.index))
    return " / ".join(f"{share:.0%}" for share in np.mean(found, axis=0)[: 1 + forecasts])


def screened_records(cases):
    for label, name in NETWORKS.items():
        wells, _ = read_study(cases.folder / name)
        reasons = screen_with_hindsight(wells).decisions["reason"].value_counts()
        found = ", ".join(f"{reason}: {count}" for reason, count in reasons[reasons > 0].items())
        yield {
            "Network": label,
            "Wells": len(wells.sites),
            "Readings": f"{len(wells.readings):,}",
            "Found": found or "nothing",
        }


def planted_faults(cases):
    logging.disable(logging.WARNING)
    columns = {}
    for label, name in NETWORKS.items():
        wells, measure = read_study(cases.folder / name)
        column = columns[label] = {}
        for (kind, fault), size_m in product(FAULTS.items(), SIZES_M):
            plant = partial(step, size_m, kind)
            column[f"{fault}, {size_m} m"] = found_share(wells, plant, 5, kind != "late jump")
        zero_m = wells.sites.set_index("well_id")["elevation_m"].fillna(0) * (measure != "head")
        for unit, times in {"centimetres": 100, "feet": 1 / 0.3048}.items():
            column[f"A well in {unit}"] = found_share(wells, partial(in_unit, times, zero_m), 20)
    return pd.DataFrame(columns).reset_index(names="Fault")


TABLES = [screened_records, planted_faults]
