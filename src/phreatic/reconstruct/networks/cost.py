"""What training will take, from a few epochs of each network on made-up numbers."""

from time import perf_counter
from typing import NamedTuple

import numpy as np
import torch

from phreatic.reconstruct.networks.architectures import WINDOW, NetworkName, Settings
from phreatic.reconstruct.networks.pixels import (
    MIN_MONTHS,
    PixelNetwork,
    build_network,
    shape_of,
    split_months,
    training_dtype,
)
from phreatic.reconstruct.networks.windows import windows
from phreatic.training.devices import CPU, map_on_cores
from phreatic.training.engine import Batch, Samples, Schedule, batch_size
from phreatic.training.weights import sizes


class FitSize(NamedTuple):
    pixels: int
    months: np.ndarray
    """Those that have a map of the wells, as numbers of months."""


class Cost(NamedTuple):
    """Of one architecture under one interpolation."""

    networks: int
    epoch_s: float
    """For one epoch of them all."""
    bytes_per_pixel: int
    """Of the weights that are kept."""


def training_cost(
    model: NetworkName,
    candidates: list[Settings],
    search_pixels: int,
    fits: list[FitSize],
    predictors: int,
    precision: str,
    threads: int,
) -> Cost:
    """On `threads` cores of this machine. Every candidate of a search counts as the largest."""
    shapes = (build_network(model, predictors, shape_of(settings)) for settings in candidates)
    network = max(shapes, key=lambda network: sum(sizes(network.layout)))
    dtype, networks, epoch_s = training_dtype(network, precision, CPU), 0, 0.0
    for pixels, months in fits:
        if len(months) >= MIN_MONTHS:
            count = pixels + len(candidates) * min(search_pixels, pixels)
            networks += count
            epoch_s += count * _seconds_per_epoch(network, months, pixels, dtype, threads)
    return Cost(networks, epoch_s, sum(sizes(network.layout)) * dtype.itemsize)


def _seconds_per_epoch(
    network: PixelNetwork, months: np.ndarray, pixels: int, dtype: torch.dtype, threads: int
) -> float:
    """For one pixel, while every thread is at work."""
    parts = split_months(months - months[0] + WINDOW - 1)
    models = min(pixels, batch_size(network, len(parts[0]), CPU, dtype))
    shape = models, parts[1][-1] + 1, network.kernel**2 * network.predictors
    series = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    fitting, stopping = (Samples(windows(series.to(dtype), part), series[:, part, 0]) for part in parts)

    def fastest_epoch(_: int) -> float:
        batch, ends = Batch(network, Schedule(1e-4, 1, 1), range(models), fitting, stopping), []
        for _ in range(3):  # the first may have to compile, and is not timed
            batch.step(0)
            ends.append(perf_counter())
        return min(np.diff(ends))

    return float(np.median(list(map_on_cores(fastest_epoch, range(threads), threads)))) / models / threads
