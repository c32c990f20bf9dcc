"""The reconstruction's plan, for a rule whose inputs include `**PLAN_FILES` and whose params include
`plan`.
"""

from typing import Any

from phreatic.files.netcdf import read_netcdf
from phreatic.reconstruct.plan import Plan, Training, complete_plan
from phreatic.reconstruct.step1_predictors import Months, Predictors
from phreatic.reconstruct.step2_wells import WellRecord
from phreatic.reconstruct.step3_folds import Fits
from phreatic.sources.region import Region
from phreatic.weather.record import Weather


def load_plan(rule: Any) -> Plan:
    kinds = {"region": Region, "predictors": Predictors, "wells": WellRecord, "fits": Fits, "months": Months}
    region, *training, months = (kind.of(read_netcdf(rule.input[name])) for name, kind in kinds.items())
    weather = Weather.read(rule.input.weather) if rule.input.weather else None
    return complete_plan(region, Training(*training), months, weather, **rule.params.plan)


def save_maps(job: Any, maps: Any, folder: str) -> None:
    """Each model's files, in a folder for its interpolation and its name."""
    for one in maps:
        files = {"levels": one.levels_m, "fits": one.fits_m}
        for name, field in files.items():
            job.save(
                field.to_dataset(name="level_anomaly"), f"{folder}/{one.interpolation}/{one.model}/{name}.nc"
            )
        job.save(
            one.coefficients_m.to_dataset(name="coefficient"),
            f"{folder}/{one.interpolation}/{one.model}/weights.nc",
        )
