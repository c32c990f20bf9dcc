"""STGPM's training speed beside the same network in plain `torch.nn`, with the same settings and weights.

python benchmarks/stgpm.py [--quick] [--device cuda]
"""

import argparse
import json
import time

import torch
from torch import nn

from phreatic.forecast.networks.examples import WINDOWS_WEEKS, Examples
from phreatic.forecast.networks.stgpm import STGPM
from phreatic.forecast.networks.training import (
    WEIGHT_DECAY,
    Schedule,
    horizon_importance,
    squared_error,
    train,
)

WELLS, WEEKS, FEATURES, CHANNELS, HORIZONS, SAMPLED = 25, 260, 50, 9, 12, 3


class PlainSage(nn.Module):
    def __init__(self, inputs, hidden):
        super().__init__()
        self.pool, self.join = nn.Linear(inputs, hidden), nn.Linear(inputs + hidden, hidden)

    def forward(self, own, neighbours):
        return self.join(torch.cat([own, self.pool(neighbours).relu().max(dim=-2).values], dim=-1)).relu()


class PlainSTGPM(nn.Module):
    """The paper's equations as written, under the same parameter names as ours."""

    def __init__(self, channels, features, hidden, horizons):
        super().__init__()
        self.outer, self.inner = PlainSage(features, hidden), PlainSage(hidden, hidden)
        self.branches = nn.ModuleList(nn.GRU(channels, hidden, batch_first=True) for _ in WINDOWS_WEEKS)
        self.importance = nn.Sequential(
            nn.Linear(hidden, hidden), nn.Tanh(), nn.Linear(hidden, 1, bias=False)
        )
        self.query, self.key, self.value = (nn.Linear(hidden, hidden, bias=False) for _ in range(3))
        self.readout = nn.Sequential(
            nn.Linear(3 * hidden, hidden), nn.ReLU(), nn.Dropout(0.1), nn.Linear(hidden, horizons)
        )

    def forward(self, batch):
        sequence = batch.sequence.permute(2, 0, 1)
        own, first, second = batch.nodes.transpose(0, 1).split([1, SAMPLED, SAMPLED**2], dim=1)
        spatial = self.inner(
            self.outer(own[:, 0], first), self.outer(first, second.unflatten(1, (SAMPLED, SAMPLED)))
        )
        outputs = torch.stack(
            [
                nn.functional.pad(branch(sequence[:, -weeks:])[0], (0, 0, sequence.shape[1] - weeks, 0))
                for branch, weeks in zip(self.branches, WINDOWS_WEEKS, strict=True)
            ]
        )
        temporal = (outputs * self.importance(outputs[:, :, -1:]).softmax(dim=0)).sum(dim=0)
        attended = nn.functional.scaled_dot_product_attention(
            self.query(spatial)[:, None], self.key(temporal), self.value(temporal)
        )
        return self.readout(torch.cat([spatial, temporal[:, -1], attended[:, 0]], dim=-1))


def make_problem(hidden, device="cpu"):
    torch.manual_seed(0)
    with torch.device(device):
        graph = torch.randint(WELLS, (WELLS, 5)), torch.full((WELLS, 5), 0.2)
        examples = Examples(torch.randn(WEEKS, WELLS, FEATURES), torch.arange(CHANNELS), *graph, SAMPLED)
        ours, plain = (
            STGPM(CHANNELS, FEATURES, hidden, HORIZONS, "pool"),
            PlainSTGPM(CHANNELS, FEATURES, hidden, HORIZONS),
        )
    plain.load_state_dict(ours.state_dict())
    return ours, plain, examples


def train_plainly(network, examples, targets, schedule):
    optimiser = torch.optim.AdamW(network.parameters(), schedule.learning_rate, weight_decay=WEIGHT_DECAY)
    points = targets.isfinite().any(dim=-1).nonzero()
    for batch in points[torch.randperm(len(points))[: schedule.samples_per_epoch]].split(schedule.batch_size):
        week, well = batch.T
        optimiser.zero_grad()
        loss = squared_error(
            network(examples.batch(week, well, random=True)), targets[week, well], horizon_importance(targets)
        )
        loss.backward()
        optimiser.step()
    return loss.item()


def compare(hidden, batch_size, steps, repeats, device):
    ours, plain, examples = make_problem(hidden, device)
    targets = examples.features[..., :HORIZONS]
    schedule = Schedule(0.002, batch_size, epochs=1, patience=1, samples_per_epoch=steps * batch_size)
    # On one thread, CPU time is wall time less what other programs take.
    clock = time.process_time if device == "cpu" else time.perf_counter
    best = {"plain": float("inf"), "phreatic": float("inf")}
    for _ in range(repeats):
        for name, run, network in (("plain", train_plainly, plain), ("phreatic", train, ours)):
            start = clock()
            run(network, examples, targets, schedule)
            best[name] = min(best[name], (clock() - start) / steps * 1000)
    times = {f"{name}_ms_per_step": round(ms, 2) for name, ms in best.items()}
    return {
        "hidden": hidden,
        "batch_size": batch_size,
        **times,
        "speedup": round(best["plain"] / best["phreatic"], 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="the default settings only")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    torch.set_num_threads(1)  # as in the workflow
    for hidden, batch_size in ([] if options.quick else [(32, 16), (32, 64), (64, 128)]) + [(32, 128)]:
        print(json.dumps(compare(hidden, batch_size, steps=10, repeats=6, device=options.device)), flush=True)
