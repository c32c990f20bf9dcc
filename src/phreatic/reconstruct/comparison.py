"""Estimates beside the readings that they never saw, and the score tables made from them.

A comparison is a dataset of `estimate_m` (candidate, test, time, well), `observed_m` and
`climatology_m` (time, well), `years` (time) from the months that were fitted, and, for the selected
candidate, `half_width_m` (test, time, well).
"""

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import mean_over_time, month_numbers
from phreatic.evaluation import scores
from phreatic.evaluation.climatology import climatology

# A month stands for the region when this share of its wells was read.
WELL_READ = 0.3


def compare(
    estimate_m: xr.DataArray, level_m: xr.DataArray, known: np.ndarray, scored: np.ndarray
) -> xr.Dataset:
    """Line `estimate_m` up with `level_m` (time, well) on its `scored` months.

    No model can know a well's datum, so the datum and the climatology come from the `known` months.
    """
    known_m = level_m.where(xr.DataArray(known, dims="time"))
    estimate_m = estimate_m.transpose("candidate", "test", "time", "well")
    # One candidate at a time, to bound memory.
    datums_m = [(known_m[known] - one.sel(time=level_m.time[known])).mean("time") for one in estimate_m]
    datum_m = xr.concat(datums_m, "candidate").astype("float32")
    observed_m = level_m[scored].where(known_m.notnull().any("time"))
    fitted = level_m.indexes["time"][known_m.notnull().any("well").values]
    return xr.Dataset(
        {
            "estimate_m": estimate_m.sel(time=observed_m.time) + datum_m,
            "observed_m": observed_m,
            "climatology_m": (("time", "well"), climatology(known_m.values)[scored]),
            "years": ("time", years_from(fitted, observed_m.indexes["time"])),
        }
    ).transpose("candidate", "test", "time", "well", ...)


def years_from(fitted: pd.DatetimeIndex, time: pd.DatetimeIndex) -> np.ndarray:
    """How many years each of `time` lies after the `fitted` months, or before them (negative)."""
    month, span = month_numbers(time), month_numbers(fitted)
    return (month - month.clip(span.min(), span.max())) / 12


def whole_years_before(years: np.ndarray) -> np.ndarray:
    """1 for the twelve months before the fitted ones, -1 for the twelve after, and so on."""
    return -np.sign(years) * np.ceil(np.abs(years))


def score_wells(one: xr.Dataset) -> pd.DataFrame:
    """A row per well, for one candidate and test."""
    estimate_m, observed_m = one["estimate_m"].values, one["observed_m"].values
    half_width_m = one["half_width_m"].values
    return pd.DataFrame(
        {
            "readings": np.isfinite(estimate_m + observed_m).sum(axis=0),
            "rmse_m": scores.rmse(estimate_m, observed_m),
            "mae_m": scores.mae(estimate_m, observed_m),
            "nse": scores.nse(estimate_m, observed_m),
            "skill": scores.skill(estimate_m, observed_m, one["climatology_m"].values),
            "coverage": scores.coverage(estimate_m - half_width_m, estimate_m + half_width_m, observed_m),
        }
    )


def summarise(one: xr.Dataset) -> dict[str, float]:
    """Scores over all wells of one candidate and test. Poor wells stay in, and are counted."""
    wells = score_wells(one).query("readings > 0")
    weight = wells["readings"] / wells["readings"].sum()
    error_m = one["estimate_m"].values - one["observed_m"].values
    well_read = np.isfinite(error_m).sum(axis=1) >= WELL_READ * len(wells)
    return {
        "wells": len(wells),
        "readings": wells["readings"].sum(),
        "rmse_m": np.sqrt((weight * wells["rmse_m"] ** 2).sum()),
        "mae_m": (weight * wells["mae_m"]).sum(),
        "median_nse": wells["nse"].median(),
        "skill": wells["skill"].median(),
        "share_worse_than_climatology": (wells["skill"] < -1e-4).mean(),
        "region_rmse_m": np.sqrt(mean_over_time(mean_over_time(error_m[well_read].T) ** 2)),
        "coverage": (weight * wells["coverage"]).sum(min_count=1),
    }


def score_table(comparison: xr.Dataset, areas: dict[str, np.ndarray], selected: str) -> pd.DataFrame:
    """A row per test, candidate and area. `areas` maps names to masks of wells."""
    rows = []
    for test in comparison.test.values:
        for candidate in comparison.candidate.values:
            one = comparison.sel(test=test, candidate=candidate)
            if candidate != selected:
                one["half_width_m"] = one["half_width_m"] * np.nan
            interpolation, model = candidate.split("/")
            label = {"test": test, "interpolation": interpolation, "model": model}
            for area, wells in areas.items():
                row = summarise(one.isel(well=wells))
                if row["readings"]:
                    rows.append(label | {"area": area} | row | {"selected": candidate == selected})
    return pd.DataFrame(rows)


def skill_by_year(comparison: xr.Dataset, selected: str) -> pd.DataFrame:
    """The selected candidate's scores by whole years before the months fitted; negative years lie after."""
    years = whole_years_before(comparison["years"].values)
    rows = [
        {"test": test, "years_before_training": int(year)}
        | summarise(comparison.sel(candidate=selected, test=test).isel(time=years == year))
        for test in comparison.test.values
        for year in np.unique(years)
    ]
    return pd.DataFrame([row for row in rows if row["readings"]])
