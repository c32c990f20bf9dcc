"""torch's fused Adam, called as a function. Its optimizer classes import the compiler, which is slow."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class Adam:
    """The update of `torch.optim.AdamW`, which without decay is Adam's, applied to `weights` in place."""

    def __init__(self, weights: Iterable[Tensor], learning_rate: float, weight_decay: float = 0.0) -> None:
        self.weights = list(weights)
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.squares = [torch.zeros_like(weight) for weight in self.weights]
        self.steps = [torch.zeros((), device=weight.device) for weight in self.weights]

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor]) -> None:
        adamw(
            self.weights,
            [gradient.contiguous() for gradient in gradients],
            self.means,
            self.squares,
            [],
            self.steps,
            fused=True,
            lr=self.learning_rate,
            beta1=0.9,
            beta2=0.999,
            weight_decay=self.weight_decay,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )

    def keep(self, rows: Tensor) -> None:
        """Go on with copies of these rows of every weight."""
        self.weights, self.means, self.squares = (
            [tensor[rows] for tensor in tensors] for tensors in (self.weights, self.means, self.squares)
        )
