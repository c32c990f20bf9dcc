"""The selected model's levels with their intervals. Only training readings reach anything here."""

import logging
from statistics import NormalDist

import numpy as np
import xarray as xr

from phreatic.evaluation.intervals import LEVEL
from phreatic.interpolation.idw import inverse_distance
from phreatic.interpolation.methods import merge_spots
from phreatic.interpolation.pixels import at_wells, centres, on_grid, well_pixels
from phreatic.reconstruct import uncertainty
from phreatic.reconstruct.comparison import score_wells, years_from
from phreatic.reconstruct.fits import network_months
from phreatic.reconstruct.predictors import storage_covers
from phreatic.reconstruct.selection import members, select
from phreatic.reconstruct.trend_doubt import regional_errors, slope_doubt
from phreatic.reconstruct.validation import IN_PIXELS, RETRIEVAL_TESTS, UNSEEN, common_ground, validate

GRID, WELLS = ("time", "lat", "lon"), ("time", "well")

log = logging.getLogger(__name__)


def select_answer(
    levels: dict[str, xr.Dataset], outputs: dict[str, xr.Dataset], fits: xr.Dataset, predictors: xr.Dataset
) -> tuple[xr.Dataset, xr.Dataset]:
    """The winner's estimates and intervals, and the validation's comparison of all candidates.

    Both mappings go from `interpolation/model` to that model's files; see `validate` for `outputs`.
    The answer's `candidate_m` holds every candidate's final estimates at the wells and in their pixels.
    """
    has_storage = storage_covers(predictors, next(iter(levels.values())).indexes["time"])
    selected, comparison = select(validate(outputs, fits), has_storage)
    log.info("Selected %s", selected)
    errors = uncertainty.hidden_errors(comparison.sel(candidate=selected, drop=True), fits)
    errors["half_width_m"] = uncertainty.cross_fitted_half_widths(errors)
    has_tws = "tws" in predictors.predictor
    storage_mm = predictors["value"].sel(predictor="tws", drop=True) if has_tws else predictors["storage"]
    finals = {}
    for candidate in comparison.candidate.values:
        grid_m, wells_m = _final_estimates(candidate, levels, outputs, fits)
        finals[candidate] = np.stack([wells_m, at_wells(grid_m, fits)])
        if candidate == selected:
            answer = _with_intervals(grid_m, wells_m, errors, fits, storage_mm)
    coords = {
        "candidate": list(finals),
        "test": RETRIEVAL_TESTS,
        "time": answer.time,
        "well": fits.well.values,
    }
    answer["candidate_m"] = xr.DataArray(np.stack(list(finals.values())), coords)
    comparison = common_ground(comparison).assign(half_width_m=errors["half_width_m"])
    return answer.assign_attrs(selected=selected), comparison.reset_coords(drop=True)


def _final_estimates(
    candidate: str, levels: dict[str, xr.Dataset], outputs: dict[str, xr.Dataset], fits: xr.Dataset
) -> tuple[xr.DataArray, np.ndarray]:
    """A candidate's anomalies on the grid and at the wells. A network's at a well are its pixel's."""
    grids = {name: levels[name]["level_anomaly"].compute() for name in members(candidate)}
    wells = [
        outputs[name]["at_well"].compute().values if "at_well" in outputs[name] else at_wells(grid, fits)
        for name, grid in grids.items()
    ]
    return xr.concat(grids.values(), "member").mean("member", skipna=False), np.mean(wells, axis=0)


def _with_intervals(
    grid_m: xr.DataArray, wells_m: np.ndarray, errors: xr.Dataset, fits: xr.Dataset, storage_mm: xr.DataArray
) -> xr.Dataset:
    """The anomalies with their 90% half widths, the slope's own uncertainty and a map of skill."""
    model, mapped = uncertainty.calibrate(errors), grid_m.notnull().any("time")
    time, read = grid_m.indexes["time"], fits["level_m"].notnull().values
    years = years_from(fits.indexes["time"][network_months(read)], time)
    well_size_m, size_m, distance_km = uncertainty.error_sizes(fits["level_m"].values, fits, centres(mapped))

    shared, gain_error = regional_errors(errors)
    storage_mm = storage_mm.sel(time=slice(time[0], time[-1]))
    level_m = grid_m.reindex(time=storage_mm.time)
    doubt = slope_doubt(level_m.values[:, mapped.values], storage_mm.values[:, mapped.values], gain_error)
    drift = model.slope_sd_m_per_year(size_m, storage_mm.sizes["time"] / 12)
    # Two hidden years cannot show a wrong slope, which matters most in the years beyond them.
    tilt_m = NormalDist().inv_cdf((1 + LEVEL) / 2) * np.outer(years, doubt)
    widening = uncertainty.season_widening(fits["level_m"], grid_m.time)[:, None]
    half_width_m = np.hypot(widening * model.half_width_m(size_m, distance_km, years), tilt_m)
    well_tilt_m = at_wells(grid_m.copy(data=on_grid(tilt_m, mapped)), fits)
    well_half_width_m = np.hypot(widening * model.half_width_m(well_size_m, None, years), well_tilt_m)

    def as_map(values: np.ndarray, units: str, long_name: str) -> tuple:
        return ("lat", "lon"), on_grid(values, mapped), {"units": units, "long_name": long_name}

    def as_trend_map(drift_m_per_year: np.ndarray, scope: str) -> tuple:
        sd_mm_per_month = np.hypot(drift_m_per_year, doubt) * 1000 / 12
        return as_map(sd_mm_per_month, "mm/month", f"model's own standard deviation of the trend, {scope}")

    skill = _skill(errors, fits, mapped, distance_km)
    return xr.Dataset(
        {
            "level_anomaly": grid_m,
            "half_width_m": (GRID, on_grid(half_width_m, mapped)),
            "well_anomaly_m": (WELLS, wells_m),
            "well_half_width_m": (WELLS, well_half_width_m),
            "years": ("time", years),
            "season_read": ("time", widening[:, 0] == 1),
            "trend_model_sd": as_trend_map(drift, "for one pixel"),
            "trend_shared_sd": as_trend_map(shared * drift, "the part that all pixels share"),
            "skill": as_map(skill, "1", "validation skill over climatology, cut off at -1"),
            "well_distance_km": fits["well_distance_km"].where(mapped),
        }
    )


def _skill(errors: xr.Dataset, fits: xr.Dataset, mapped: xr.DataArray, distance_km: np.ndarray) -> np.ndarray:
    """The skill at a pixel's own wells or, where it has none, at the hidden wells around it."""
    skills = np.array(
        [score_wells(errors.sel(test=test))["skill"].clip(lower=-1) for test in (IN_PIXELS, UNSEEN)]
    )
    around = inverse_distance(*merge_spots(skills, well_pixels(fits)), centres(mapped))
    around[np.isnan(skills).all(axis=1)] = np.nan
    return np.where(distance_km > 0, around[1], around[0])
