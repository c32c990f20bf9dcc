"""Minibatch training with early stopping."""

import logging
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from phreatic.forecast.networks.examples import Examples
from phreatic.training.adam import Adam

log = logging.getLogger(__name__)

WEIGHT_DECAY = 0.1
PREDICTION_BATCH = 256


@dataclass
class Schedule:
    learning_rate: float
    batch_size: int
    epochs: int
    patience: int
    samples_per_epoch: int


def squared_error(change: Tensor, target: Tensor, importance: Tensor) -> Tensor:
    """Weighted mean over the horizons that have a target."""
    weight = importance * target.isfinite()
    return ((change - target.nan_to_num()).square() * weight).sum() / weight.sum()


def horizon_importance(targets: Tensor) -> Tensor:
    """Far horizons repeat each other and are mostly noise, which would drown the first weeks."""
    return 1 / torch.arange(1, targets.shape[-1] + 1, device=targets.device) ** 2


@torch.no_grad()
def predict(network: nn.Module, examples: Examples, week: Tensor, well: Tensor) -> Tensor:
    network.eval()
    pairs = zip(week.split(PREDICTION_BATCH), well.split(PREDICTION_BATCH), strict=True)
    return torch.cat([network(examples.batch(*pair)) for pair in pairs])


def _sample(points: Tensor, count: int) -> Tensor:
    return points[torch.randperm(len(points))[:count]]


def _epoch(
    network: nn.Module, optimiser: Adam, examples: Examples, targets: Tensor, batches: tuple[Tensor, ...]
) -> float:
    network.train()
    total, importance = targets.new_zeros(()), horizon_importance(targets)
    for points in batches:
        week, well = points.T
        loss = squared_error(
            network(examples.batch(week, well, random=True)), targets[week, well], importance
        )
        optimiser.step(torch.autograd.grad(loss, optimiser.weights))
        total += loss.detach() / len(batches)
    return total.item()


def train(
    network: nn.Module,
    examples: Examples,
    targets: Tensor,
    schedule: Schedule,
    validation: Tensor | None = None,
) -> list[tuple[float, float]]:
    """Each epoch's training and validation loss. Targets are shaped (week, well, horizon), NaN where unknown.

    With `validation` targets, the best epoch's weights are kept; without, the last's.
    """
    optimiser = Adam(network.parameters(), schedule.learning_rate, WEIGHT_DECAY)
    points = targets.isfinite().any(dim=-1).nonzero()
    if validation is not None:
        week, well = _sample(validation.isfinite().any(dim=-1).nonzero(), schedule.samples_per_epoch).T
    losses: list[tuple[float, float]] = []
    best_loss, best_epoch, best_state = torch.inf, 0, None
    for epoch in range(schedule.epochs):
        batches = _sample(points, schedule.samples_per_epoch).split(schedule.batch_size)
        training_loss, loss = _epoch(network, optimiser, examples, targets, batches), torch.nan
        if validation is not None:
            change = predict(network, examples, week, well)
            loss = squared_error(change, validation[week, well], horizon_importance(targets)).item()
        losses.append((training_loss, loss))
        log.info("Epoch %d: training loss %.4f, validation loss %.4f", epoch + 1, training_loss, loss)
        if loss < best_loss:
            best_loss, best_epoch = loss, epoch
            best_state = {name: tensor.clone() for name, tensor in network.state_dict().items()}
        elif validation is not None and epoch - best_epoch >= schedule.patience:
            break
    if best_state:
        network.load_state_dict(best_state)
    return losses
