"""Storage of the region and its zones, as a depth and as a volume."""

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.evaluation.areas import area_means, area_totals
from phreatic.storage.variables import Storage

KM_PER_MM = 1e-6
FOOTPRINT_KM2 = 111_300
"""A three-degree mascon: GRACE resolves nothing smaller, however fine its grid."""
LEAST_AREA_KM2 = FOOTPRINT_KM2 / 2
"""In a smaller area most of what GRACE sees lies outside it, so it gets no volume."""


def km3_per_mm(area_km2: np.ndarray) -> np.ndarray:
    """NaN for an area that GRACE cannot resolve."""
    return np.where(area_km2 >= LEAST_AREA_KM2, area_km2 * KM_PER_MM, np.nan)


def storage_series(storage: Storage, weights_km2: xr.DataArray) -> pd.DataFrame:
    """A row per area and month. Uncertainties are one standard deviation, where the inputs have one."""
    months = storage.indexes["time"].strftime("%Y-%m").rename("month")
    series = xr.Dataset(coords={"month": months, "area": weights_km2.area})
    for name in ("tws", "gws"):
        area_km2 = area_totals(storage[name].notnull().any("time").values, weights_km2)
        depths_mm = {name: area_means(storage[name].values, weights_km2)}
        if f"{name}_uncertainty" in storage:
            depths_mm[f"{name}_uncertainty"] = _uncertainty_mm(storage, name, weights_km2)
        for label, depth_mm in depths_mm.items():
            series[f"{label}_mm"] = ("month", "area"), depth_mm
            series[f"{label}_km3"] = ("month", "area"), depth_mm * km3_per_mm(area_km2)
    for flag in ("filled", "tws_filled"):
        series[flag] = ("month", "area"), area_totals(storage[flag].values, weights_km2) > 0
    estimates = np.maximum(weights_km2.sum(["lat", "lon"]).values // FOOTPRINT_KM2, 1).astype(int)
    return (
        series.assign(independent_estimates=("area", estimates)).to_dataframe(["area", "month"]).reset_index()
    )


def _uncertainty_mm(storage: Storage, name: str, weights_km2: xr.DataArray) -> np.ndarray:
    """Errors average out between mascons, where these are known, and never between pixels."""
    sigma_mm = storage[f"{name}_uncertainty"].values
    if "mascon" not in storage or "tws_uncertainty" not in storage:
        return area_means(sigma_mm, weights_km2)
    grace_mm = np.where(np.isfinite(sigma_mm), storage["tws_uncertainty"].values, np.nan)
    land_mm = np.sqrt(np.maximum(sigma_mm**2 - grace_mm**2, 0))
    mascon = storage["mascon"].values
    parts = (
        np.nan_to_num(grace_mm[:, mascon == number]) @ weights_km2.values[:, mascon == number].T
        for number in np.unique(mascon)
    )
    covered_km2 = np.maximum(area_totals(np.isfinite(grace_mm), weights_km2), 1e-9)
    return np.hypot(np.sqrt(sum(part**2 for part in parts)) / covered_km2, area_means(land_mm, weights_km2))
