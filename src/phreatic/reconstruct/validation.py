"""Validation as the product is used: earlier months and whole wells hidden, errors at real readings."""

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.interpolation.pixels import at_wells
from phreatic.reconstruct.comparison import compare

AT_WELLS, IN_PIXELS, UNSEEN = TESTS = ["hidden_months_at_wells", "hidden_months", "hidden_wells"]
RETRIEVAL_TESTS = ["retrieval_at_wells", "retrieval"]


def by_test(at_well: np.ndarray, in_pixel: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Pick (test, ..., well) from two arrays shaped (fold, ..., well).

    A well's hidden months are judged in the first fold that sees the well, and the well itself in
    the fold that hides it. Folds that a model was not fitted to give NaN.
    """

    def pick(values: np.ndarray, folds: np.ndarray) -> np.ndarray:
        index = np.broadcast_to(folds.clip(max=len(values) - 1), (1, *values.shape[1:]))
        return np.where(folds < len(values), np.take_along_axis(values, index, axis=0)[0], np.nan)

    seen_in = (fold == 0).astype(int)
    return np.stack([pick(at_well, seen_in), pick(in_pixel, seen_in), pick(in_pixel, fold)])


def validate(outputs: dict[str, xr.Dataset], fits: xr.Dataset) -> xr.Dataset:
    """The comparison of every candidate on the hidden months.

    `outputs` maps `interpolation/model` to a well model's `wells` dataset or a network's `fits`.
    """
    estimates = [_tested(output, fits) for output in outputs.values()]
    coords = {"candidate": list(outputs), "test": TESTS, "time": fits.time, "well": fits.well}
    hidden = fits["hidden_month"].sel(fit="validation").values
    return compare(xr.DataArray(np.stack(estimates), coords), fits["level_m"], ~hidden, hidden)


def _tested(output: xr.Dataset, fits: xr.Dataset) -> np.ndarray:
    if "tested_m" in output:
        return output["tested_m"].compute().values
    in_pixel = at_wells(output["level_anomaly"].sel(fit=["validation"]), fits)
    return by_test(in_pixel, in_pixel, fits["fold"].values)


def common_ground(comparison: xr.Dataset) -> xr.Dataset:
    """Keep the readings that every candidate estimated, so that their scores compare."""
    shared = comparison["estimate_m"].notnull().all("candidate")
    return comparison.assign(estimate_m=comparison["estimate_m"].where(shared))


def compare_retrieval(answer: xr.Dataset, level_m: xr.DataArray, fits: xr.Dataset) -> xr.Dataset:
    """The comparison at readings of the retrieval period, which no model saw: the truest test there is."""
    time = pd.date_range(*answer.time.values[[0, -1]], freq="MS", name="time")
    level_m = level_m.reindex(time=time)
    known = time.isin(fits.time.values)
    scored = time.isin(answer.time.values) & ~known & level_m.notnull().any("well").values
    comparison = compare(answer["candidate_m"], level_m, known, scored)
    answer = answer[["well_half_width_m", "half_width_m", "years"]].sel(time=time[scored])
    widths_m = np.stack([answer["well_half_width_m"].values, at_wells(answer["half_width_m"], fits)])
    return comparison.assign(half_width_m=(("test", "time", "well"), widths_m), years=answer["years"])
