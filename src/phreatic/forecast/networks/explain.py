"""SHAP values of a network, with each driver as one player."""

import numpy as np
import shap
import torch
from torch import nn

from phreatic.forecast.inputs.feature import Feature
from phreatic.forecast.models.base import Explanation
from phreatic.forecast.networks.examples import Batch, Examples

MAX_COALITIONS = 256


@torch.no_grad()
def explain_drivers(
    network: nn.Module, examples: Examples, features: list[Feature], week: torch.Tensor, well: torch.Tensor
) -> Explanation:
    """A driver that is left out stands at its training mean through the whole year of inputs.

    Everything about other wells counts as the driver "neighbours".
    """
    network.eval()
    drivers, first, player = np.unique(
        [feature.driver for feature in features], return_index=True, return_inverse=True
    )
    players = len(drivers) + 1
    values, parts, bases = [], [], []
    for point in zip(week[:, None], well[:, None], strict=True):
        batch = examples.batch(*point)

        def change(coalitions: np.ndarray, batch: Batch = batch) -> np.ndarray:
            present = torch.as_tensor(coalitions).to(batch.nodes)
            own, others = present[:, player], present[:, -1:]
            nodes = torch.cat([batch.nodes[:1] * own, batch.nodes[1:] * others])
            return network(Batch(batch.sequence * own[:, examples.channels].T, nodes))[:, 0].cpu().numpy()

        explainer = shap.KernelExplainer(change, np.zeros((1, players)))
        parts.append(
            explainer.shap_values(
                np.ones(players), nsamples=max(MAX_COALITIONS, 4 * players), l1_reg=0, silent=True
            )
        )
        bases.append(explainer.expected_value)
        nodes = batch.nodes[:, 0].cpu().numpy()
        values.append([*nodes[0, first], nodes[1:, 0].mean()])
    return Explanation([*drivers, "neighbours"], np.array(values), np.array(parts), np.array(bases))
