"""Monthly maps of the wells' anomalies: what the networks learn from."""

import logging

import numpy as np
import xarray as xr

from phreatic.files.fields import Fields
from phreatic.interpolation.anomalies import well_anomalies
from phreatic.interpolation.choices import VariogramModel
from phreatic.interpolation.methods import MIN_WELLS, interpolate, merge_spots
from phreatic.interpolation.pixels import centres, on_grid
from phreatic.reconstruct.step3_folds import Fits

# A month is mapped with this share of the fullest month's wells, or with this many.
MIN_SHARE = 0.1
PLENTY = 50

log = logging.getLogger(__name__)


class WellMaps(Fields):
    """`results/interpolation/`: the wells on (time, lat, lon) over the training period."""

    __slots__ = ()
    level_anomaly: xr.DataArray
    kriging_variance: xr.DataArray | None
    wells: xr.DataArray
    """How many were mapped each month."""


def mappable_anomalies(level_m: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Anomalies (time, well), blank in months when too few of the wells were read to stand for all."""
    anomaly_m, _ = well_anomalies(level_m, points)
    anomaly_m[:, np.isfinite(anomaly_m).sum(axis=0) < 2] = np.nan  # a lone reading is all datum
    count = np.isfinite(anomaly_m).sum(axis=1)
    anomaly_m[count < np.clip(MIN_SHARE * count.max(), MIN_WELLS, PLENTY)] = np.nan
    return anomaly_m


def interpolate_fits(
    method: str, fits: Fits, model: VariogramModel = "spherical"
) -> tuple[WellMaps, xr.DataArray]:
    """The final fit's maps with their variance, and every fit's `level_anomaly`."""
    maps = {
        name: interpolate_fit(method, fits.sel(fit=name), name == "final", model) for name in fits.fit.values
    }
    return maps["final"], xr.concat([fit.level_anomaly for fit in maps.values()], fits.fit)


def interpolate_fit(
    method: str, fit: Fits, with_variance: bool = False, model: VariogramModel = "spherical"
) -> WellMaps:
    """Map the readings that `fit` has `seen` onto its `pixels`; no other reading has any effect."""
    points, pixels = fit.points, fit.pixels
    anomaly_m = mappable_anomalies(fit.level_m.where(fit.seen).values, points)
    estimate, variance = interpolate(method, anomaly_m, points, centres(pixels), with_variance, model=model)
    maps = WellMaps(coords={name: fit[name].variable for name in ("time", "lat", "lon")})
    for name, values, units, long_name in [
        ("level_anomaly", estimate, "m", f"well level anomaly interpolated by {method}"),
        ("kriging_variance", variance, "m2", "kriging variance for a well in the pixel"),
    ]:
        if values is not None:
            maps[name] = (
                ("time", "lat", "lon"),
                on_grid(values, pixels),
                {"units": units, "long_name": long_name},
            )
    wells = np.isfinite(anomaly_m).sum(axis=1)
    return maps.assign(wells=("time", wells, {"units": "1", "long_name": "wells mapped; 0 if too few"}))


def log_coverage(level_m: np.ndarray, points: np.ndarray) -> None:
    if merged := len(points) - len(merge_spots(level_m, points)[1]):
        log.info("%d wells share a spot with another; their anomalies are averaged", merged)
    if blank := np.isnan(mappable_anomalies(level_m, points)).all(axis=1).sum():
        log.info("%d of %d months have too few wells read, and no map", blank, len(level_m))
