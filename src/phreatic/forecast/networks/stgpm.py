"""STGPM: GraphSAGE in space, three GRU branches in time, and cross-attention from one to the other."""

import torch
from torch import Tensor, nn

from phreatic.forecast.networks.examples import WINDOWS_WEEKS, Batch
from phreatic.forecast.networks.gru import GRU, LSTM

DROPOUT = 0.1


def readout(inputs: int, hidden: int, horizons: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(hidden, horizons)
    )


class SageLayer(nn.Module):
    """Hamilton, Ying and Leskovec's layer: a node's features joined with a summary of its neighbours'."""

    def __init__(self, inputs: int, hidden: int, aggregator: str | None) -> None:
        super().__init__()
        self.pool = nn.Linear(inputs, hidden) if aggregator == "pool" else None
        self.lstm = nn.LSTM(inputs, hidden) if aggregator == "lstm" else None
        self.summary_width = {None: 0, "mean": inputs}.get(aggregator, hidden)
        self.join = nn.Linear(inputs + self.summary_width, hidden)

    def summarise(self, neighbours: Tensor) -> Tensor:
        """Over the second axis of (node, neighbour, example, feature)."""
        if self.pool:
            return self.pool(neighbours).amax(dim=1).relu()
        if self.lstm:
            return self.lstm(neighbours.transpose(0, 1).flatten(1, 2))[0][-1].unflatten(
                0, (len(neighbours), -1)
            )
        return neighbours.mean(dim=1)

    def forward(self, own: Tensor, neighbours: Tensor) -> Tensor:
        if self.summary_width:
            own = torch.cat([own, self.summarise(neighbours.unflatten(0, (len(own), -1)))], dim=-1)
        return self.join(own).relu()


class STGPM(nn.Module):
    """Each of the last four arguments switches off one module, for an ablation."""

    def __init__(
        self,
        channels: int,
        features: int,
        hidden: int,
        horizons: int,
        aggregator: str | None,
        graph: bool = True,
        three_scales: bool = True,
        branch_attention: bool = True,
        cross_attention: bool = True,
    ) -> None:
        super().__init__()
        self.windows = WINDOWS_WEEKS if three_scales else WINDOWS_WEEKS[1:2]
        summary = aggregator if graph else None
        self.outer, self.inner = SageLayer(features, hidden, summary), SageLayer(hidden, hidden, summary)
        self.branches = nn.ModuleList(GRU(channels, hidden) for _ in self.windows)
        self.importance = None
        if branch_attention:
            self.importance = nn.Sequential(
                nn.Linear(hidden, hidden), nn.Tanh(), nn.Linear(hidden, 1, bias=False)
            )
        self.crossed = cross_attention
        if self.crossed:
            self.query, self.key, self.value = (nn.Linear(hidden, hidden, bias=False) for _ in range(3))
        self.readout = readout((2 + self.crossed) * hidden, hidden, horizons)

    def spatial(self, nodes: Tensor) -> Tensor:
        # With s neighbours a hop there are 1 + s + s² nodes, and those after the first are the neighbours,
        # in order, of the first 1 + s.
        near = self.outer(nodes[: int(len(nodes) ** 0.5) + 1], nodes[1:])
        return self.inner(near[:1], near[1:])[0]

    def temporal(self, sequence: Tensor) -> tuple[Tensor, Tensor]:
        """The branches' outputs, weighted by attention and summed with ends aligned; and the last step."""
        outputs = [
            branch(sequence[-window:]) for branch, window in zip(self.branches, self.windows, strict=True)
        ]
        last = torch.stack([output[-1].T for output in outputs])
        scores = self.importance(last) if self.importance else torch.zeros_like(last[..., :1])
        shares = scores.softmax(dim=0)
        fused = outputs[0] * shares[0].T
        for output, share in zip(outputs[1:], shares[1:], strict=True):
            earlier, later = (output * share.T).split([len(output) - len(fused), len(fused)])
            fused = torch.cat([earlier, later + fused])
        return fused, (last * shares).sum(dim=0)

    def attend(self, spatial: Tensor, temporal: Tensor) -> Tensor:
        """With one query, the key and value projections move out of the sum over steps."""
        query = (self.key.weight.T @ self.query(spatial).T) / spatial.shape[-1] ** 0.5
        attention = (temporal * query).sum(dim=1, keepdim=True).softmax(dim=0)
        return self.value((temporal * attention).sum(dim=0).T)

    def forward(self, batch: Batch) -> Tensor:
        spatial, (temporal, last) = self.spatial(batch.nodes), self.temporal(batch.sequence)
        parts = [spatial, last, *([self.attend(spatial, temporal)] if self.crossed else [])]
        return self.readout(torch.cat(parts, dim=-1))


class Recurrent(nn.Module):
    """The baselines: one GRU or LSTM over the well's own last year."""

    def __init__(
        self, cell: type[GRU | LSTM], channels: int, hidden: int, layers: int, horizons: int
    ) -> None:
        super().__init__()
        self.cell = cell(channels, hidden, layers)
        self.readout = readout(hidden, hidden, horizons)

    def forward(self, batch: Batch) -> Tensor:
        return self.readout(self.cell(batch.sequence)[-1].T)
