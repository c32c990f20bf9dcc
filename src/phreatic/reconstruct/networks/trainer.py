"""Train one architecture over a grid, chunk by chunk, keeping each finished chunk on disk."""

import json
import logging
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, NotRequired, TypedDict

import numpy as np
import torch
import xarray as xr
from tqdm import tqdm

from phreatic.errors import InputError
from phreatic.reconstruct.networks.architectures import WINDOW, NetworkName, Settings
from phreatic.reconstruct.networks.pixels import (
    MIN_MONTHS,
    PixelNetwork,
    TrainedPixels,
    batches,
    build_network,
    estimate_levels,
    shape_of,
    train_pixels,
    training_dtype,
)
from phreatic.reconstruct.networks.windows import complete_windows
from phreatic.training.chunks import digest, is_finished, keep_only, read_chunk, write_chunk
from phreatic.training.devices import map_on_cores
from phreatic.training.engine import Schedule

log = logging.getLogger(__name__)

Keeps = Literal["weights", "levels", "nothing"]
"""What a chunk saves beside the record of its training. `levels` are those of the training period."""


class SharedSchedule(TypedDict):
    """The fields of a `Schedule` that no search varies."""

    epochs: int
    patience: int
    dropout: NotRequired[float]
    seed: NotRequired[int]


class Chunk(NamedTuple):
    path: Path
    fit: str
    network: PixelNetwork
    schedule: Schedule
    dtype: torch.dtype
    pixels: np.ndarray
    months: np.ndarray
    keeps: Keeps
    metadata: dict[str, str]

    def read(self) -> TrainedPixels:
        return TrainedPixels.from_tensors(read_chunk(self.path)[0])


@dataclass
class Trainer:
    model: NetworkName
    predictors: xr.DataArray
    """(time, lat, lon, predictor)"""
    targets_m: xr.DataArray
    """(fit, time, lat, lon), over the training period."""
    schedule: SharedSchedule
    folder: Path
    """For finished chunks. Anything else in it is deleted."""
    code: str
    """A fingerprint of the code. It is part of each chunk's name, so new code trains anew."""
    device: torch.device
    precision: str = "auto"
    threads: int = 1

    def __post_init__(self) -> None:
        # Months that only the retrieval needs stay out, so that a longer retrieval retrains nothing.
        first, last = self.targets_m.indexes["time"][[0, -1]]
        lead_in = self.predictors.sel(time=slice(None, first))["time"][-WINDOW:]
        self.predictors = self.predictors.sel(time=slice(lead_in[0], last))
        self.period = self.predictors.indexes["time"].get_indexer(self.targets_m.indexes["time"])
        self.fits: list[str] = self.targets_m["fit"].values.tolist()
        aligned = self.targets_m.reindex(time=self.predictors["time"]).values
        self.levels_m = dict(zip(self.fits, aligned.reshape(*aligned.shape[:2], -1), strict=True))
        complete = complete_windows(self.predictors.values)
        self.usable = {fit: complete & np.isfinite(levels) for fit, levels in self.levels_m.items()}

    @cached_property
    def _inputs_digest(self) -> str:
        return digest(self.predictors.values, self.code, self.device.type)

    def trainable(self, fit: str) -> np.ndarray:
        counts = self.usable[fit].sum(0)
        if counts.max() < MIN_MONTHS:
            first, last = self.targets_m.indexes["time"][[0, -1]].strftime("%Y-%m")
            raise InputError(
                f"reconstruct.training ({first} to {last}) leaves the '{fit}' fit of {self.model} at most "
                f"{counts.max()} months with both a map of the wells and predictors; a network needs "
                f"{MIN_MONTHS}. Lengthen the period, or use `models: [pooled]`."
            )
        return np.flatnonzero(counts >= MIN_MONTHS)

    def plan(self, fit: str, settings: Settings, pixels: np.ndarray, keeps: Keeps) -> list[Chunk]:
        shape = shape_of(settings)
        names = self.predictors["predictor"].values.tolist()
        network = build_network(self.model, len(names), shape)
        schedule = Schedule(settings["learning_rate"], **self.schedule)
        dtype = training_dtype(network, self.precision, self.device)
        log.info("Fit '%s': %d pixels in %s with %s", fit, len(pixels), dtype, settings)
        grid = {axis: self.predictors[axis].values.tolist() for axis in ("lat", "lon")}
        metadata = {"model": self.model, "shape": json.dumps(shape), "predictors": json.dumps(names)}
        metadata["grid"] = json.dumps(grid)
        key = digest(self._inputs_digest, self.levels_m[fit], schedule, dtype, keeps, metadata)
        chunks = []
        for members, months in batches(network, pixels, self.usable[fit], self.device, dtype):
            path = self.folder / f"{fit}-{members[0]:06d}-{digest(key, members)}.safetensors"
            chunks.append(Chunk(path, fit, network, schedule, dtype, members, months, keeps, metadata))
        return chunks

    def run(self, chunks: list[Chunk], label: str) -> None:
        """Train the chunks that are not on disk yet, showing progress on the terminal."""
        keep_only(self.folder, (chunk.path for chunk in chunks))
        pending = [chunk for chunk in chunks if not is_finished(chunk.path)]
        log.info("%d of %d chunks to train on %s", len(pending), len(chunks), self.device)
        total, left = (sum(len(chunk.pixels) for chunk in some) for some in (chunks, pending))
        if self.device.type == "cpu":
            finished = map_on_cores(self._train, pending, self.threads)
        else:
            finished = map(self._train, pending)
        with tqdm(desc=label, total=total, initial=total - left, unit=" networks", mininterval=5) as progress:
            for chunk in finished:
                progress.update(len(chunk.pixels))

    def _train(self, chunk: Chunk) -> Chunk:
        network, predictors, levels_m = chunk.network, self.predictors.values, self.levels_m[chunk.fit]
        trained = train_pixels(
            network,
            chunk.schedule,
            predictors,
            levels_m,
            chunk.pixels,
            chunk.months,
            self.device,
            chunk.dtype,
        )
        if not trained.best_epoch.all():
            raise InputError(
                f"{self.model} diverged from its first epoch at a learning rate of "
                f"{chunk.schedule.learning_rate:g}. Lower reconstruct.network.learning_rate."
            )
        if chunk.keeps == "levels":
            level_m, _ = estimate_levels(network, trained, predictors, self.period, self.device)
            trained = replace(trained, level_m=level_m)
        if chunk.keeps != "weights":
            trained = replace(trained, weights={})
        write_chunk(chunk.path, trained.tensors(), chunk.metadata)
        return chunk
