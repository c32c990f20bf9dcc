"""Train and run the networks of a few pixels. Pixels are positions in the flattened grid."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from phreatic.arrays import rows_by_gaps
from phreatic.reconstruct.networks.architectures import ARCHITECTURES, NetworkName, Settings
from phreatic.reconstruct.networks.lstm import Lstm
from phreatic.reconstruct.networks.transformer import Transformer
from phreatic.reconstruct.networks.windows import fit_scaler, neighbourhoods, standardise, windows
from phreatic.training.devices import CPU, choose_dtype
from phreatic.training.engine import Samples, Schedule, batch_size, fastest_layers, train

PixelNetwork = Transformer | Lstm
FAMILIES: dict[str, type[PixelNetwork]] = {"transformer": Transformer, "lstm": Lstm}

MIN_MONTHS = 5  # so that a fifth of them is a whole month
NARROW_DIM = 32


@dataclass(frozen=True)
class TrainedPixels:
    """The networks of some pixels, a row each. The fields' names are those of the saved tensors."""

    pixel: Tensor
    input_mean: Tensor
    input_sd: Tensor
    level_mean_m: Tensor
    level_sd_m: Tensor
    best_epoch: Tensor
    """The epoch whose weights were kept; 0 if none had a finite error."""
    epochs: Tensor
    stopping_mse_m2: Tensor
    """The error in the months that decide when to stop, and next the variance of their levels."""
    stopping_variance_m2: Tensor
    level_m: Tensor | None = None
    """The estimates (pixel, month) of the training period, where they were asked for."""
    weights: dict[str, Tensor] = field(default_factory=dict)

    def tensors(self) -> dict[str, Tensor]:
        named = {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}
        return {name: tensor.contiguous() for name, tensor in (named | self.weights).items()}

    @classmethod
    def from_tensors(cls, tensors: dict[str, Tensor]) -> Self:
        weights = dict(tensors)
        named = {part.name: weights.pop(part.name) for part in fields(cls) if part.name in tensors}
        return cls(**named, weights=weights)


def shape_of(settings: Settings) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key != "learning_rate"}


def build_network(model: NetworkName, predictors: int, shape: dict[str, Any]) -> PixelNetwork:
    return FAMILIES[ARCHITECTURES[model].family](predictors, **shape)


def training_dtype(network: PixelNetwork, precision: str, device: torch.device) -> torch.dtype:
    """`auto` keeps to float32 where bfloat16 is no faster."""
    gains = network.dim >= NARROW_DIM and not (isinstance(network, Lstm) and device == CPU)
    return choose_dtype("float32" if precision == "auto" and not gains else precision, device)


def split_months(months: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The months to fit, and the last fifth, which decides when to stop."""
    cut = len(months) - round(len(months) / 5)
    return months[:cut], months[cut:]


def batches(
    network: PixelNetwork, pixels: np.ndarray, usable: np.ndarray, device: torch.device, dtype: torch.dtype
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pixels that train together, and their months. `usable` is (month, pixel of the grid).

    Only pixels with the same months share a batch, so that no pixel's gaps touch another.
    """
    for same, known in rows_by_gaps(usable[:, pixels].T):
        members, months = pixels[same], np.flatnonzero(known)
        size = batch_size(network, len(split_months(months)[0]), device, dtype)
        for batch in np.array_split(members, -(-len(members) // size)):
            yield batch, months


def train_pixels(
    network: PixelNetwork,
    schedule: Schedule,
    predictors: np.ndarray,
    targets_m: np.ndarray,
    pixels: np.ndarray,
    months: np.ndarray,
    device: torch.device,
    dtype: torch.dtype,
) -> TrainedPixels:
    """`predictors` is (month, lat, lon, predictor), and `targets_m` (month, pixel of the grid)."""
    fitting, stopping = split_months(months)
    series = neighbourhoods(predictors, pixels, network.kernel)
    levels = torch.from_numpy(targets_m[:, pixels].T).float()
    input_scaler = fit_scaler(series[:, fitting[0] : fitting[-1] + 1])
    level_scaler = fit_scaler(levels[:, fitting])
    inputs = standardise(series, *input_scaler).to(device, dtype)
    targets = standardise(levels, *level_scaler).to(device)
    to_fit, to_stop = (Samples(windows(inputs, part), targets[:, part]) for part in (fitting, stopping))
    trained = train(network, schedule, pixels.tolist(), to_fit, to_stop)
    return TrainedPixels(
        torch.tensor(pixels),
        *input_scaler,
        *level_scaler,
        best_epoch=trained.best_epoch,
        epochs=trained.last_epoch,
        stopping_mse_m2=trained.loss * level_scaler[1][:, 0] ** 2,
        stopping_variance_m2=levels[:, stopping].var(1, correction=0),
        weights={name: weight.cpu() for name, weight in trained.weights.items()},
    )


def estimate_levels(
    network: PixelNetwork,
    trained: TrainedPixels,
    predictors: np.ndarray,
    months: np.ndarray,
    device: torch.device = CPU,
) -> tuple[Tensor, Tensor | None]:
    """Levels (pixel, month) in metres, and a Transformer's attention (pixel, layer, lag).

    Always in float32, so that the same weights give the same map on any machine.
    """
    levels, attention = [], []
    for rows in torch.arange(len(trained.pixel)).split(
        batch_size(network, len(months), device, torch.float32)
    ):
        series = neighbourhoods(predictors, trained.pixel[rows].numpy(), network.kernel)
        inputs = windows(
            standardise(series, trained.input_mean[rows], trained.input_sd[rows]).to(device), months
        )
        weights = {name: trained.weights[name][rows].to(device, torch.float32) for name in network.layout}
        layers = fastest_layers(device)(weights)
        if isinstance(network, Transformer):
            scaled, attended = network.explain(layers, inputs)
            attention.append(attended.cpu())
        else:
            scaled = network(layers, inputs)
        levels.append(scaled.cpu())
    levels_m = torch.cat(levels) * trained.level_sd_m + trained.level_mean_m
    return levels_m, torch.cat(attention) if attention else None
