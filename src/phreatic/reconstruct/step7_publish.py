"""Step 7: the levels as the files that users open."""

import logging
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import mean_over_time
from phreatic.evaluation.distribution import STANDARD_DEVIATIONS
from phreatic.evaluation.trends import TrendMaps, disagreement
from phreatic.interpolation.methods import MIN_WELLS
from phreatic.reconstruct import verdict
from phreatic.reconstruct.holdouts import WELL_READ
from phreatic.reconstruct.level_maps import ChangeMaps, LevelMaps
from phreatic.reconstruct.result import Reconstruction
from phreatic.reconstruct.step1_predictors import Period
from phreatic.reconstruct.step6_fit import ReconstructionModel

log = logging.getLogger(__name__)


class Published(NamedTuple):
    levels: LevelMaps
    well_levels: pd.DataFrame
    series: pd.DataFrame
    trend_maps: TrendMaps
    trend_table: pd.DataFrame
    change_maps: ChangeMaps
    change_table: pd.DataFrame
    scores: pd.DataFrame
    by_year: pd.DataFrame
    well_scores: pd.DataFrame


def publish(model: ReconstructionModel, changes: list[Period], other_trends: pd.DataFrame) -> Published:
    """Without `changes`, that from the first year to the last month.

    `other_trends` are GRACE's and the wells'.
    """
    result = model.levels()
    levels, wells = _level_maps(model, result), _well_levels(model, result)
    if conflict := disagreement(pd.concat([result.trends, other_trends])):
        log.warning(conflict)
        levels.attrs["verdict"] = f"{conflict} {model.verdict}"
    wells |= {"extrapolated": model.plan.wells.at_wells(levels.extrapolated)}
    wells |= {flag: levels[flag].values[:, None] for flag in ("validated", "season_read")}
    months, ids = result.wells.time.strftime("%Y-%m"), result.wells.places
    keys = {
        "well_id": pd.Categorical.from_codes(np.arange(len(ids)).repeat(len(months)), ids),
        "month": pd.Categorical.from_codes(np.tile(np.arange(len(months)), len(ids)), months),
    }
    columns = {
        name: np.broadcast_to(values, (len(months), len(ids))).T.ravel() for name, values in wells.items()
    }
    return Published(
        levels,
        pd.DataFrame(keys | columns).assign(model=model.choice.model),
        _series(model, result, wells["observed_m"], wells["anomaly_m"]),
        result.trend_maps,
        result.trends,
        *_changes(model, result, changes),
        model.scores,
        model.skill_by_year,
        model.well_scores,
    )


def _level_maps(model: ReconstructionModel, result: Reconstruction) -> LevelMaps:
    plan, (lower_m, upper_m) = model.plan, result.grid.interval()
    anomaly_m, bound = result.as_map(result.grid.median), "bound of the 90% interval for a well in the pixel"
    read = plan.wells.indexes["time"][
        plan.wells.read.sum(axis=1) >= min(MIN_WELLS, plan.wells.read.sum(axis=1).max())
    ]
    maps, region = result.trend_maps, result.trends.iloc[0]
    trend_sd = (maps["level_trend_upper"] - maps["level_trend"]) / STANDARD_DEVIATIONS
    shared_sd = (region["upper_mm_per_month"] - region["trend_mm_per_month"]) / STANDARD_DEVIATIONS
    described = {
        "level_anomaly": (anomaly_m, "m", "groundwater level less its reference mean; up is positive"),
        "level_anomaly_lower": (result.as_map(lower_m), "m", f"lower {bound}"),
        "level_anomaly_upper": (result.as_map(upper_m), "m", f"upper {bound}"),
        "extrapolated": (
            plan.predictors.outside_range(read, plan.time) & anomaly_m.notnull(),
            "1",
            "a predictor lies outside its range in the years read",
        ),
        "validated": (
            xr.DataArray(verdict.validated(plan, model.skill_by_year), dims="time"),
            "1",
            "a test reaches this far from training",
        ),
        "season_read": (
            xr.DataArray(verdict.season_read(plan), dims="time"),
            "1",
            "wells were read in this calendar month",
        ),
        "skill": (
            result.as_map(pd.Series(model.pixel_skill)),
            "1",
            "validation skill over climatology, cut off at -1",
        ),
        "well_distance_km": (
            plan.fits.well_distance_km.where(result.mapped),
            "km",
            "distance to the nearest well",
        ),
        "trend_model_sd": (trend_sd, "mm/month", "standard deviation of the trend of one pixel"),
        "trend_shared_sd": (
            trend_sd.clip(max=shared_sd),
            "mm/month",
            "the part of it that the region's mean keeps",
        ),
    }
    training, reference = plan.fits.indexes["time"], plan.time[plan.months.in_reference.values]
    retrieval = plan.time if (outside := plan.time.difference(training)).empty else outside
    attrs = {
        "title": "Reconstructed groundwater levels",
        "model": model.choice.model,
        "interpolation": model.choice.interpolation,
        "training": _period(training),
        "retrieval": _period(retrieval),
        "reference": _period(reference),
        "beats_climatology": int(model.choice.beats_climatology),
        "verdict": model.verdict,
    }
    variables = {
        name: (field.dims, field.values, {"units": units, "long_name": text})
        for name, (field, units, text) in described.items()
    }
    return LevelMaps(variables, anomaly_m.coords, attrs)


def _period(time: pd.DatetimeIndex) -> str:
    return f"{time[0]:%Y-%m}/{time[-1]:%Y-%m}"


def _well_levels(model: ReconstructionModel, result: Reconstruction) -> dict[str, np.ndarray]:
    """The columns of `well_levels.csv` on (month, well), with head and depth where the well's data allow."""
    wells, estimate_m = model.plan.wells, result.wells.median.to_numpy()
    datum_m = estimate_m[model.plan.months.in_reference.values].mean(axis=0)
    lower_m, upper_m = (bound.to_numpy() for bound in result.wells.interval())
    is_head, elevation_m = wells.measure.values == "head", wells.elevation_m.values
    return {
        "anomaly_m": estimate_m - datum_m,
        "lower_m": lower_m - datum_m,
        "upper_m": upper_m - datum_m,
        "observed_m": wells.level_m.sel(time=model.plan.time).values - datum_m,
        "head_m": np.where(is_head, estimate_m, estimate_m + elevation_m),
        "depth_m": np.where(is_head, elevation_m - estimate_m, -estimate_m),
    }


def _series(
    model: ReconstructionModel, result: Reconstruction, observed_m: np.ndarray, estimate_m: np.ndarray
) -> pd.DataFrame:
    """Each area's mean, beside the mean of its wells in the months when enough were read."""
    tables, (lower_m, upper_m) = [], result.areas.interval()
    for name, members in model.plan.areas.items():
        read = np.isfinite(observed_m[:, members])
        counted = read & (read.sum(axis=1, keepdims=True) >= WELL_READ * read.sum(axis=1).max(initial=0))
        series = {
            "month": result.areas.time.strftime("%Y-%m"),
            "anomaly_m": result.areas.median[name].to_numpy(),
            "lower_m": lower_m[name].to_numpy(),
            "upper_m": upper_m[name].to_numpy(),
            "wells_m": mean_over_time(np.where(counted, observed_m[:, members], np.nan).T),
            "estimate_at_wells_m": mean_over_time(np.where(counted, estimate_m[:, members], np.nan).T),
            "wells": read.sum(axis=1),
        }
        tables.append(pd.DataFrame({"area": name} | series))
    return pd.concat(tables)


def _changes(
    model: ReconstructionModel, result: Reconstruction, periods: list[Period]
) -> tuple[ChangeMaps, pd.DataFrame]:
    time = result.grid.time
    periods = periods or [(f"{time[time.month == time[-1].month][0]:%Y-%m}", f"{time[-1]:%Y-%m}")]
    known = 1 if model.choice.beats_climatology else np.nan
    by_pixel = [result.grid.change(*period) * known for period in periods]
    names = {
        "change_m": "change of the level",
        "lower_m": "its lower 90% bound",
        "upper_m": "its upper 90% bound",
    }
    maps = {
        name: xr.concat([result.as_map(table[name]) for table in by_pixel], "period").assign_attrs(
            units="m", long_name=text
        )
        for name, text in names.items()
    }
    ends = dict(zip(("first_month", "last_month"), zip(*periods, strict=True), strict=True))
    table = pd.concat(
        {tuple(period): result.areas.change(*period) * known for period in periods}, names=list(ends)
    )
    coords = {name: ("period", list(months)) for name, months in ends.items()}
    return ChangeMaps(maps, coords), table.reorder_levels(["area", *ends]).reset_index()
