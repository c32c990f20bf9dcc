"""A training job: every fit of one network, on its share of the pixels."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from phreatic.reconstruct.networks.trainer import Chunk, Trainer
from phreatic.training.chunks import publish, read_chunk

FINAL = "final"


def train_fits(
    trainer: Trainer,
    settings: dict[str, dict[str, Any]],
    weights: Path,
    label: str,
    part: int = 1,
    parts: int = 1,
) -> xr.Dataset:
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


def _gather(targets_m: xr.DataArray, chunks: list[Chunk]) -> xr.Dataset:
    levels = np.full(targets_m.shape, np.nan, "float32")
    best_epoch, epochs = np.full((2, *levels[:, 0].shape), np.nan, "float32")
    for chunk in chunks:
        state, _ = read_chunk(chunk.path)
        fit = targets_m.indexes["fit"].get_loc(chunk.fit)
        rows, columns = np.unravel_index(chunk.pixels, levels.shape[2:])
        best_epoch[fit, rows, columns], epochs[fit, rows, columns] = state["best_epoch"], state["epochs"]
        if "level_m" in state:
            levels[fit, :, rows, columns] = state["level_m"]
    maps = ("fit", "lat", "lon")
    return xr.Dataset(
        {
            "level_anomaly": (targets_m.dims, levels, {"units": "m", "long_name": "estimated level anomaly"}),
            "best_epoch": (maps, best_epoch, {"units": "1", "long_name": "epoch whose weights were kept"}),
            "epochs": (maps, epochs, {"units": "1", "long_name": "epochs trained"}),
        },
        {axis: targets_m[axis].values for axis in targets_m.dims},
    )
