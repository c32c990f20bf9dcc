"""The Yellow River paper's protocol: the last fifth of the months, scored on the interpolated field.

It lets users compare with the paper. That field is no measurement, so nothing is decided by it.
"""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import mean_over_time
from phreatic.evaluation.areas import area_means
from phreatic.evaluation.climatology import climatology
from phreatic.evaluation.scores import mae, nse, rmse
from phreatic.evaluation.significance import ALPHA, clark_west, diebold_mariano, discoveries
from phreatic.files.fields import Fields
from phreatic.reconstruct.networks.architectures import ARCHITECTURES

PROTOCOL = "paper: last 20% of the months, against the interpolated field"
CLIMATOLOGY = "climatology"
WELLS = "interpolated_wells"
REFERENCES = (CLIMATOLOGY, "transformer", "lstm")
TESTS = {"clark_west": clark_west, "diebold_mariano": diebold_mariano}
METRICS = {"r2": (nse, "1"), "rmse": (rmse, "m"), "mae": (mae, "m")}
GOOD_R2 = 0.7


class PixelScores(Fields):
    """`results/paper/pixels.nc`: on (model, lat, lon), and the tests on (model, reference, lat, lon)."""

    __slots__ = ()
    r2: xr.DataArray
    rmse: xr.DataArray
    mae: xr.DataArray
    clark_west_p: xr.DataArray
    diebold_mariano_p: xr.DataArray
    months: xr.DataArray


def climatology_maps(field: xr.DataArray) -> xr.DataArray:
    return field.copy(data=climatology(field.values))


def score_pixels(estimates: dict[str, xr.DataArray], field: xr.DataArray, hidden: np.ndarray) -> PixelScores:
    """Score and compare models in the `hidden` months. All are (time, lat, lon), each with any datum."""
    observed = field.values[hidden]
    shifted = {}
    for model, estimate in estimates.items():
        values = estimate.compute().reindex(time=field.time).values
        shifted[model] = values[hidden] - mean_over_time((values - field.values)[~hidden])
    references = [model for model in REFERENCES if model in shifted]
    pixels = PixelScores(
        coords={"model": list(shifted), "reference": references, "lat": field.lat, "lon": field.lon},
        attrs={"protocol": PROTOCOL},
    )
    for name, (metric, units) in METRICS.items():
        scores = np.stack([metric(values, observed) for values in shifted.values()])
        pixels[name] = ("model", "lat", "lon"), scores, {"units": units, "long_name": name.upper()}
    for name, test in TESTS.items():
        p_values = [
            [test(values, shifted[other], observed) for other in references] for values in shifted.values()
        ]
        attrs = {"units": "1", "long_name": f"{name} p-value: the model is better than the reference"}
        pixels[f"{name}_p"] = ("model", "reference", "lat", "lon"), np.array(p_values, np.float32), attrs
        pixels[f"{name}_p"] = pixels[f"{name}_p"].where(pixels.model != pixels.reference)
    count = np.isfinite(observed).sum(axis=0)
    return pixels.assign(months=(("lat", "lon"), count, {"units": "1", "long_name": "months scored"}))


def score_table(pixels: PixelScores, masks: dict[str, np.ndarray]) -> pd.DataFrame:
    """The paper's Tables 3 to 5. It leaves out pixels with R² < 0, as the `_valid` columns do."""
    rows = []
    for area, mask in masks.items():
        for method in pixels.interpolation.values:
            for model in pixels.model.values:
                one = pixels.sel(interpolation=method, model=model)
                mapped = mask & (one.months.values > 0)
                scores = pd.DataFrame({name: one[name].values[mapped] for name in METRICS})
                rows.append(
                    {"area": area, "interpolation": method, "model": model}
                    | {"pixels": len(scores), "pixels_unscored": scores.r2.isna().sum()}
                    | {"months": one.months.max().item()}
                    | _summary(scores[scores.r2 >= 0], "_valid")
                    | _summary(scores, "_all")
                    | {
                        "median_r2_all": scores.r2.median(),
                        "share_r2_below_0": (scores.r2.dropna() < 0).mean(),
                        "share_r2_above_0_7": (scores.r2.dropna() > GOOD_R2).mean(),
                        "protocol": PROTOCOL,
                    }
                )
    return pd.DataFrame(rows)


def _summary(scores: pd.DataFrame, suffix: str) -> dict[str, float]:
    return scores.mean().rename({"rmse": "rmse_m", "mae": "mae_m"}).add_suffix(suffix).to_dict()


def comparison_table(pixels: PixelScores) -> pd.DataFrame:
    """The share of pixels where a model beats a reference. Clark-West holds only where `nested`."""
    rows = []
    for method, model, reference in pd.MultiIndex.from_product(
        [pixels.indexes[name] for name in ("interpolation", "model", "reference")]
    ):
        for test in TESTS if model not in (reference, CLIMATOLOGY) else ():
            p_value = pixels[f"{test}_p"].sel(interpolation=method, model=model, reference=reference).values
            p_value = p_value[np.isfinite(p_value)]
            rows.append(
                {
                    "interpolation": method,
                    "model": model,
                    "reference": reference,
                    "test": test,
                    "nested": _nests(model, reference),
                    "pixels": p_value.size,
                    "share_significant": pd.Series(p_value < ALPHA).mean(),
                    "share_significant_fdr": pd.Series(discoveries(p_value)).mean(),
                }
            )
    return pd.DataFrame(rows)


def _nests(model: Any, reference: Any) -> bool:
    """Whether `model` is `reference` with something added."""
    if model in ARCHITECTURES and reference in ARCHITECTURES:
        return ARCHITECTURES[model].family == ARCHITECTURES[reference].family
    return model not in ARCHITECTURES and reference == CLIMATOLOGY


def basin_series(method: str, model: str, field: xr.DataArray, weights_km2: xr.DataArray) -> pd.DataFrame:
    """The region's mean, in the months that have one."""
    month, anomaly_m = field.indexes["time"].strftime("%Y-%m"), area_means(field.values, weights_km2)[:, 0]
    return pd.DataFrame(
        {"interpolation": method, "model": model, "month": month, "anomaly_m": anomaly_m}
    ).dropna()
