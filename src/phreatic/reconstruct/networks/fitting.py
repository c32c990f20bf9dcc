"""A training job: every fit of one network, on its share of the pixels."""

from pathlib import Path

import numpy as np
import xarray as xr

from phreatic.files.fields import Fields
from phreatic.reconstruct.networks.architectures import Settings
from phreatic.reconstruct.networks.trainer import Chunk, Trainer
from phreatic.training.chunks import publish

FINAL = "final"


class NetworkFits(Fields):
    """How each fit of one network went. Pixels that were not trained are NaN."""

    __slots__ = ()
    level_anomaly: xr.DataArray
    """Estimates [m] of the training period on (fit, time, lat, lon). The final fit keeps weights instead."""
    best_epoch: xr.DataArray
    """On (fit, lat, lon): the epoch whose weights were kept."""
    epochs: xr.DataArray
    """On (fit, lat, lon): how many epochs were trained."""


def train_fits(
    trainer: Trainer,
    settings: dict[str, Settings],
    weights: Path,
    label: str,
    part: int = 1,
    parts: int = 1,
) -> NetworkFits:
    """Train each fit with its `settings`, on share `part` of `parts` of the pixels that have a target.

    The final fit leaves its weights in the folder `weights`; the others return their estimates.
    """
    chunks = []
    for fit in trainer.fits:
        pixels = np.array_split(trainer.trainable(fit), parts)[part - 1]
        chunks += trainer.plan(fit, settings[fit], pixels, keeps="weights" if fit == FINAL else "levels")
    trainer.run(chunks, label)
    publish((chunk.path for chunk in chunks if chunk.fit == FINAL), weights)
    return _gather(trainer.targets_m, chunks)


def _gather(targets_m: xr.DataArray, chunks: list[Chunk]) -> NetworkFits:
    levels = np.full(targets_m.shape, np.nan, "float32")
    best_epoch, epochs = np.full((2, *levels[:, 0].shape), np.nan, "float32")
    for chunk in chunks:
        trained = chunk.read()
        fit = targets_m.indexes["fit"].get_loc(chunk.fit)
        rows, columns = np.unravel_index(chunk.pixels, levels.shape[2:])
        best_epoch[fit, rows, columns], epochs[fit, rows, columns] = trained.best_epoch, trained.epochs
        if trained.level_m is not None:
            levels[fit, :, rows, columns] = trained.level_m
    maps = ("fit", "lat", "lon")
    return NetworkFits(
        {
            "level_anomaly": (targets_m.dims, levels, {"units": "m", "long_name": "estimated level anomaly"}),
            "best_epoch": (maps, best_epoch, {"units": "1", "long_name": "epoch whose weights were kept"}),
            "epochs": (maps, epochs, {"units": "1", "long_name": "epochs trained"}),
        },
        {axis: targets_m[axis].values for axis in targets_m.dims},
    )
