"""From the grid of predictors, as (month, lat, lon, predictor), to each pixel's windows of months."""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from phreatic.reconstruct.networks.architectures import WINDOW
from phreatic.training.layers import Windows


def complete_windows(predictors: np.ndarray) -> np.ndarray:
    """(month, pixel): whether the pixel has every predictor in the window that ends at that month."""
    present = np.isfinite(predictors).all(-1).reshape(len(predictors), -1)
    padded = np.pad(present, [(WINDOW - 1, 0), (0, 0)])
    return np.logical_and.reduce(sliding_window_view(padded, WINDOW, axis=0), axis=-1)


def neighbourhoods(predictors: np.ndarray, pixels: np.ndarray, kernel: int) -> Tensor:
    """(pixel, month, neighbour × predictor). A neighbour at sea takes the pixel's own values."""
    grid = predictors.shape[1:3]
    offsets = np.indices((kernel, kernel)).reshape(2, 1, -1) - kernel // 2
    places = np.array(np.unravel_index(pixels, grid))[..., None] + offsets
    rows, columns = (place.clip(0, size - 1) for place, size in zip(places, grid, strict=True))
    around = predictors[:, rows, columns]
    around = np.where(np.isfinite(around), around, around[:, :, [kernel**2 // 2]])
    return torch.from_numpy(around).float().transpose(0, 1).flatten(2)


def fit_scaler(series: Tensor) -> tuple[Tensor, Tensor]:
    """Mean and standard deviation over the months (axis 1). A deviation as small as rounding becomes 0."""
    series = series.double()
    mean = series.nanmean(1, keepdim=True)
    deviation = (series - mean).square().nanmean(1, keepdim=True).sqrt()
    return mean.float(), (deviation * (deviation > 1e-6 * mean.abs())).float()


def standardise(series: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    """A series that was constant in training gives zero in every month, as the network knows no other."""
    return (series - mean) / deviation.where(deviation > 0, torch.inf)


def windows(series: Tensor, months: np.ndarray) -> Windows:
    """The windows that end at `months`, of series (pixel, month, feature)."""
    ends = torch.from_numpy(months).to(series.device)
    seen, steps = (ends[:, None] + torch.arange(1 - WINDOW, 1, device=series.device)).unique(
        return_inverse=True
    )
    return Windows(series[:, seen], steps)
