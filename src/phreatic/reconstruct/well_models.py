"""Models that are fitted at the wells and then carried to the pixels."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.sparse import csr_array

from phreatic.evaluation.climatology import climatology
from phreatic.interpolation.distance import nearest
from phreatic.interpolation.methods import interpolate, merge_spots
from phreatic.interpolation.pixels import at_wells, centres, holds_well, on_grid, well_pixels, well_points
from phreatic.interpolation.variogram import fit_variogram
from phreatic.reconstruct import baselines
from phreatic.reconstruct.fits import MIN_READINGS, fold_readings
from phreatic.reconstruct.pooled import fit_pooled
from phreatic.reconstruct.predictors import measured
from phreatic.reconstruct.validation import by_test

# The surrounding wells' say in a pixel that holds wells, counted in wells.
SURROUNDINGS = 0.3
# A well that hardly moves counts as this share of the median amplitude, or its logarithm would
# flatten the pixels around it.
LEAST_AMPLITUDE = 0.1
ANOMALY = {"units": "m", "long_name": "groundwater level anomaly"}


@dataclass
class _Estimate:
    """One fit's anomalies at the wells that it saw."""

    anomaly_m: xr.DataArray
    wells: xr.Dataset
    amplitude_m: np.ndarray
    weights: xr.Dataset

    def in_pixels(self, method: str, mask: xr.DataArray, time: xr.DataArray) -> xr.DataArray:
        """Shape and amplitude are interpolated apart, or one lively well would drown its quiet neighbours."""
        targets, points = centres(mask), well_points(self.wells)
        distance_km, index = nearest(well_pixels(self.wells), targets, 1)
        members = csr_array(
            (distance_km[:, 0] < 1e-3, (np.arange(len(points)), index[:, 0])),
            (len(points), len(targets)),
            float,
        )

        anomaly_m = self.anomaly_m.sel(time=time).values
        # The variogram comes from the training months, so that no other month changes their map.
        trained = self.anomaly_m.sel(time=self.wells.time).values / self.amplitude_m
        variogram = fit_variogram(*merge_spots(trained, points))[0] if method == "kriging" else None
        shape, _ = interpolate(method, anomaly_m / self.amplitude_m, points, targets, False, variogram)
        log_amplitude, _ = interpolate(method, np.log(self.amplitude_m)[None], points, targets, False)
        total_m = anomaly_m @ members + SURROUNDINGS * shape * np.exp(log_amplitude)
        pixels_m = on_grid(total_m / (members.sum(axis=0) + SURROUNDINGS), mask)
        return xr.DataArray(pixels_m, [time, mask.lat, mask.lon], attrs=ANOMALY)


class WellModel:
    """`pooled`, or one of the baselines `climatology`, `pooled_climatology` and `regression`."""

    def __init__(self, name: str, predictors: xr.Dataset, fits: xr.Dataset) -> None:
        self.name, self.fits = name, fits
        fields = predictors["storage"].expand_dims(predictor=["storage"], axis=-1)
        fields = measured(predictors) if name == "pooled" else fields
        # A well on the coast takes the nearest pixel with data.
        land = fields.notnull().all(["time", "predictor"])
        pixel = nearest(well_points(fits), centres(land), 1)[1][:, 0]
        row, column = (index[pixel] for index in np.nonzero(land.values))
        self.predictors = fields.values[:, row, column]
        self.names, self.time = fields.predictor.values.tolist(), fields.time

    def fit(self, level_m: xr.DataArray) -> _Estimate:
        """Fit to the readings of `level_m` alone."""
        seen = level_m.count("time").values >= MIN_READINGS
        wells = self.fits.isel(well=seen)
        levels_m, predictors = level_m.reindex(time=self.time).values[:, seen], self.predictors[:, seen]
        weights = xr.Dataset(coords={"well": wells.well.values})
        if self.name == "climatology":
            estimate_m = climatology(levels_m)
        elif self.name == "regression":
            estimate_m = baselines.regression(levels_m, predictors[..., 0])
        else:
            names = self.names if self.name == "pooled" else []
            pooled = fit_pooled(levels_m, predictors[..., : len(names)], names, well_points(wells))
            estimate_m = pooled.level_m
            attrs = {"units": "m", "long_name": "level change for one unit of each scaled regressor"}
            weights["coefficient"] = xr.DataArray(
                pooled.coefficients_m, {**weights.coords, "term": pooled.terms}, attrs=attrs
            )
        first, last = np.flatnonzero(np.isfinite(levels_m).any(axis=1))[[0, -1]]
        fitted_m = estimate_m[first : last + 1]
        anomaly_m = xr.DataArray(
            (estimate_m - fitted_m.mean(axis=0)).astype(np.float32), [self.time, weights.well]
        )
        amplitude_m = fitted_m.std(axis=0)
        least_m = max(LEAST_AMPLITUDE * np.median(amplitude_m), 1e-3)
        return _Estimate(anomaly_m, wells, np.maximum(amplitude_m, least_m), weights)


def reconstruct_from_wells(
    name: str, methods: list[str], predictors: xr.Dataset, fits: xr.Dataset, months: xr.Dataset
) -> dict[str, dict[str, xr.Dataset]]:
    """A model's `levels`, `fits`, `wells` and `weights` under each interpolation.

    `wells` holds the final estimate at each well, and the estimates of the training months that
    each test of the validation scores.
    """
    model, held = WellModel(name, predictors, fits), holds_well(fits)
    final, paper = (model.fit(fits["level_m"].where(fits["seen"].sel(fit=fit))) for fit in ("final", "paper"))
    folds = [model.fit(fold_readings(fits, fold)) for fold in range(int(fits["fold"].max()) + 1)]
    mapped, training = fits["pixels"].sel(fit="final", drop=True), fits.time

    def centred(level_m: xr.DataArray) -> xr.DataArray:
        return (level_m - level_m.sel(time=training).mean("time")).astype("float32").assign_attrs(ANOMALY)

    at_well = centred(final.anomaly_m.sel(time=months.time))
    fold_at_well = np.stack([fold.anomaly_m.reindex(time=training, well=fits.well.values) for fold in folds])
    results = {}
    for method in methods:
        grids = [fold.in_pixels(method, held, training) for fold in folds]
        tested_m = by_test(
            fold_at_well, np.stack([at_wells(grid, fits) for grid in grids]), fits["fold"].values
        )
        other_fits = xr.concat([paper.in_pixels(method, mapped, training), grids[0]], "fit")
        results[method] = {
            "levels": centred(final.in_pixels(method, mapped, months.time)).to_dataset(name="level_anomaly"),
            "fits": other_fits.assign_coords(fit=["paper", "validation"]).to_dataset(name="level_anomaly"),
            "wells": xr.Dataset({"at_well": at_well, "tested_m": (("test", "month", "well"), tested_m)}),
            "weights": final.weights,
        }
    return results
