"""Train many independent models at once, as batched matrix products."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from phreatic.training.adam import Adam
from phreatic.training.dropout import STARTS, Dropout, mask_pool
from phreatic.training.layers import Layers, Windows
from phreatic.training.memory import (
    CPU_BATCH_BYTES,
    GPU_MEMORY_SHARE,
    HOST_BATCH_BYTES,
    MAX_BATCH,
    MAX_CPU_BATCH,
)
from phreatic.training.weights import Layout, initial_weights, sizes, unflatten


class Network(Protocol):
    @property
    def layout(self) -> Layout: ...

    @property
    def masks(self) -> list[int]:
        """For each dropout mask that a pass draws, at most how many numbers it takes per sample."""

    @property
    def activations(self) -> int:
        """About how many numbers one sample keeps for the backward pass."""

    def __call__(self, layers: Layers, windows: Windows) -> Tensor:
        """Estimates, as (model, window)."""


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    epochs: int
    patience: int
    dropout: float = 0.1
    seed: int = 0


class Samples(NamedTuple):
    windows: Windows
    """On the device and in the precision to compute in."""
    targets: Tensor
    """(model, window), float32."""


class Trained(NamedTuple):
    weights: dict[str, Tensor]
    """Those of each model's best epoch; NaN for a model whose loss was never finite."""
    loss: Tensor
    """Mean squared error on the stopping samples at that epoch."""
    best_epoch: Tensor
    last_epoch: Tensor


def batch_size(network: Network, samples: int, device: torch.device, dtype: torch.dtype) -> int:
    """As many models as keep a core busy, or else as fit the memory of the card and of its host."""
    # Float32 weights, gradients and two moments; working, best and gradient copies in `dtype`.
    weight_bytes = sum(sizes(network.layout)) * (16 + 3 * dtype.itemsize)
    model_bytes = weight_bytes + samples * network.activations * dtype.itemsize
    most, budget = MAX_CPU_BATCH, CPU_BATCH_BYTES
    if device.type == "cuda":
        most, budget = MAX_BATCH, GPU_MEMORY_SHARE * torch.cuda.get_device_properties(device).total_memory
    on_host = HOST_BATCH_BYTES / (4 * sum(sizes(network.layout)))
    return max(1, int(min(most, budget / model_bytes, on_host)))


def fastest_layers(device: torch.device) -> type[Layers]:
    if device.type != "cpu":
        return Layers
    from phreatic.training.cpu.layers import CpuLayers  # numba is slow to import, and a GPU needs none

    return CpuLayers


class Batch:
    """The models still in training. Adam updates float32 weights; passes in bfloat16 use a copy."""

    def __init__(
        self,
        network: Network,
        schedule: Schedule,
        ids: Sequence[int],
        fitting: Samples,
        stopping: Samples,
        layers: type[Layers] | None = None,
    ) -> None:
        self.network, self.schedule, self.fitting, self.stopping = network, schedule, fitting, stopping
        device = fitting.windows.series.device
        self.layers = layers or fastest_layers(device)
        generators = [np.random.default_rng([schedule.seed, number]) for number in ids]
        self.adam = Adam([initial_weights(network.layout, generators).to(device)], schedule.learning_rate)
        starts = [
            generator.integers(STARTS, size=(schedule.epochs, len(network.masks))) for generator in generators
        ]
        self.mask_starts = torch.from_numpy(np.stack(starts, axis=-1)).to(device)
        longest = fitting.targets.shape[1] * max(network.masks, default=0)
        self.mask_pool = mask_pool(
            schedule.seed, schedule.dropout, longest, fitting.windows.series.dtype, device
        )
        self._bind()

    def _bind(self) -> None:
        (self.flat,) = self.adam.weights
        self.gradient = torch.empty_like(self.flat)
        masters = unflatten(self.network.layout, self.flat)
        self.masters = list(masters.values())
        self.gradients = list(unflatten(self.network.layout, self.gradient).values())
        self.working = {
            name: master.to(self.fitting.windows.series.dtype).detach().requires_grad_()
            for name, master in masters.items()
        }

    def losses(self, samples: Samples, dropout: Dropout | None = None) -> Tensor:
        estimates = self.network(self.layers(self.working, dropout), samples.windows)
        return (estimates.float() - samples.targets).square().mean(1)

    def step(self, epoch: int) -> Tensor:
        """One full-batch update. Returns each model's loss on its stopping samples after it."""
        working = list(self.working.values())
        dropout = Dropout(self.mask_pool, self.mask_starts[epoch]) if self.schedule.dropout else None
        # The models share no weight, so the gradient of the sum is each one's own.
        gradients = torch.autograd.grad(self.losses(self.fitting, dropout).sum(), working)
        with torch.no_grad():
            for gathered, gradient in zip(self.gradients, gradients, strict=True):
                gathered.copy_(gradient)
            self.adam.step([self.gradient])
            if working[0].dtype != self.flat.dtype:
                for rounded, master in zip(working, self.masters, strict=True):
                    rounded.copy_(master)
            return self.losses(self.stopping)

    def keep(self, rows: Tensor) -> None:
        self.adam.keep(rows)
        self.mask_starts = self.mask_starts[..., rows]
        self.fitting, self.stopping = (
            Samples(windows.of(rows), targets[rows]) for windows, targets in (self.fitting, self.stopping)
        )
        self._bind()


def train(
    network: Network,
    schedule: Schedule,
    ids: Sequence[int],
    fitting: Samples,
    stopping: Samples,
    layers: type[Layers] | None = None,
) -> Trained:
    """Fit one model per id, each until its loss on `stopping` has not fallen for `patience` epochs.

    A model's random numbers depend on the seed, its id and the epoch alone. `layers` are by default the
    fastest for the samples' device.
    """
    batch = Batch(network, schedule, ids, fitting, stopping, layers)
    best = torch.full_like(batch.flat, torch.nan, dtype=fitting.windows.series.dtype)
    best_loss = torch.full((len(ids),), torch.inf)
    best_epoch = torch.zeros(len(ids), dtype=torch.int64)
    members = torch.arange(len(ids))
    for epoch in range(1, schedule.epochs + 1):
        loss = batch.step(epoch - 1).cpu()
        improved = (loss < best_loss[members]) & (epoch - best_epoch[members] <= schedule.patience)
        rows, winners = improved.nonzero()[:, 0].to(best.device), members[improved]
        best_loss[winners], best_epoch[winners] = loss[improved], epoch
        best.index_copy_(0, winners.to(best.device), batch.flat.index_select(0, rows).to(best.dtype))
        running = epoch - best_epoch[members] < schedule.patience
        if not running.any():
            break
        # Shrinking the batch takes time, so it waits until a tenth of the models have stopped.
        if running.sum() <= 0.9 * len(members):
            batch.keep(running.to(best.device))
            members = members[running]
    weights = {name: weight.contiguous() for name, weight in unflatten(network.layout, best).items()}
    return Trained(
        weights, best_loss, best_epoch, (best_epoch + schedule.patience).clamp(max=schedule.epochs)
    )
