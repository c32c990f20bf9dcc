"""Levels from saved weights, and the account of how each fit's training went."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.errors import InputError
from phreatic.files.fields import Fields
from phreatic.reconstruct.networks.architectures import WINDOW, NetworkName
from phreatic.reconstruct.networks.fitting import NetworkFits
from phreatic.reconstruct.networks.pixels import TrainedPixels, build_network, estimate_levels
from phreatic.training.chunks import read_chunk
from phreatic.training.devices import map_on_cores

log = logging.getLogger(__name__)


class NetworkLevels(Fields):
    __slots__ = ()
    level_anomaly: xr.DataArray
    """[m] from the training period's mean, on (time, lat, lon)."""


class Attention(Fields):
    __slots__ = ()
    attention: xr.DataArray
    """On (layer, lag): the weight that the estimated month gives to itself and to each month before it."""


def retrieve(
    weights: Sequence[Path], predictors: xr.DataArray, in_training: xr.DataArray, threads: int = 1
) -> tuple[NetworkLevels, Attention | None]:
    """Level anomalies, and a Transformer's mean attention, from `predictors` (time, lat, lon, predictor).

    `in_training` has every month to estimate on its time axis, and is true in those of the training period.
    """
    values, time = predictors.values, in_training.indexes["time"]
    months = np.array([predictors.indexes["time"].get_loc(month) for month in time])
    names = predictors["predictor"].values.tolist()
    grid = {axis: predictors[axis].values.tolist() for axis in ("lat", "lon")}
    levels = np.full((len(months), *values.shape[1:3]), np.nan, "float32")

    def fill(path: Path) -> np.ndarray | None:
        tensors, saved = read_chunk(path)
        trained = TrainedPixels.from_tensors(tensors)
        if json.loads(saved["predictors"]) != names or json.loads(saved["grid"]) != grid:
            raise InputError(
                f"{path} was trained on another grid or other predictors. Run train_network again."
            )
        network = build_network(cast(NetworkName, saved["model"]), len(names), json.loads(saved["shape"]))
        expected = {name: (len(trained.pixel), *part[:2]) for name, part in network.layout.items()}
        if {name: weight.shape for name, weight in trained.weights.items()} != expected:
            raise InputError(
                f"{path} is damaged (its weights do not fit its network). Delete its folder to train again."
            )
        estimates, attention = estimate_levels(network, trained, values, months)
        levels.reshape(len(months), -1)[:, trained.pixel.numpy()] = estimates.T
        return None if attention is None else attention.numpy()

    attention = [part for part in map_on_cores(fill, weights, threads) if part is not None]
    anomaly = xr.DataArray(levels, {"time": time.values} | grid)
    anomaly = anomaly - anomaly[in_training.values].mean("time")
    anomaly.attrs = {"units": "m", "long_name": "groundwater level anomaly from the training period's mean"}
    return NetworkLevels({"level_anomaly": anomaly}), _mean_attention(attention) if attention else None


def _mean_attention(by_pixel: list[np.ndarray]) -> Attention:
    mean = np.nanmean(np.concatenate(by_pixel), axis=0)
    meaning = "attention of a window's last month, averaged over heads, months and pixels"
    return Attention(
        {"attention": (("layer", "lag"), mean, {"units": "1", "long_name": meaning})},
        {
            "layer": ("layer", np.arange(1, len(mean) + 1), {"units": "1", "long_name": "encoder layer"}),
            "lag": ("lag", np.arange(WINDOW), {"units": "1", "long_name": "months before the estimated one"}),
        },
    )


def summarise_training(fits: NetworkFits, wanted: xr.DataArray) -> pd.DataFrame:
    """A row per fit. `wanted` (fit, lat, lon) marks the pixels that it should have covered."""
    grid, trained = ["lat", "lon"], fits["epochs"].notnull()
    columns = {
        "pixels": trained.sum(grid),
        "skipped_pixels": (wanted & ~trained).sum(grid),
        "median_best_epoch": fits["best_epoch"].median(grid),
        "median_epochs": fits["epochs"].median(grid),
    }
    table = xr.Dataset(columns).to_dataframe().reset_index()
    for row in table[table["skipped_pixels"] > 0].itertuples():
        log.warning("Fit '%s' skipped %d pixels that lack targets or predictors", row.fit, row.skipped_pixels)
    return table
