"""On a machine with a GPU, torch and numpy: check the GPU against the CPU, then time it.

    python benchmarks/training_gpu.py

It fails if the results differ. The last line is JSON.
"""

import json
import sys
from functools import partial

import torch
from training import (
    CPU,
    FITTING,
    NETWORKS,
    Batch,
    Layers,
    Schedule,
    batch_size,
    choose_dtype,
    compare,
    samples,
    seconds,
    train,
)

from phreatic.training.devices import choose_device

PAPER_PIXELS, INTERPOLATIONS = 1277, 2
TOLERANCES = {torch.float32: 5e-3, torch.bfloat16: 0.15}


def largest_errors(network, device, dtype):
    """Relative to float32 on the CPU: of the first gradient, and of the losses after five epochs."""
    results = []
    for place in ((CPU, torch.float32), (device, dtype)):
        setting = network, Schedule(1e-4, 5, 5), range(3), *samples(network, 3, *place), Layers
        batch = Batch(*setting)
        batch.step(0)
        results.append((batch.gradient.cpu(), train(*setting).loss))
    return [float((found - exact).norm() / exact.norm()) for exact, found in zip(*results, strict=True)]


def check(device):
    for name, network in NETWORKS.items():
        for dtype in dict.fromkeys([torch.float32, choose_dtype("auto", device)]):
            gradient, loss = largest_errors(network, device, dtype)
            print(f"{name:22} {dtype}: gradient off by {gradient:.1e}, loss by {loss:.1e}", flush=True)
            if not (gradient < TOLERANCES[dtype] and loss < TOLERANCES[dtype]):
                sys.exit(f"{name} on {device} disagrees with the CPU")


def graphed(batch):
    """One epoch as a CUDA graph, warmed up on a side stream as capture requires."""
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            batch.step(0)
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        batch.step(0)
    return graph.replay


def compiled(batch):
    batch.losses = torch.compile(batch.losses)
    return partial(batch.step, 0)


def try_acceleration(prepare, network, device, dtype):
    """Milliseconds per pixel and epoch and the seconds to prepare, or why it cannot be done."""
    pixels, steps = batch_size(network, FITTING, device, dtype), []
    batch = Batch(network, Schedule(1e-4, 1, 1), range(pixels), *samples(network, pixels, device, dtype))
    try:
        preparation_s = seconds(lambda: (steps.append(prepare(batch)), steps[0]()), device)
        epoch_s = min(seconds(steps[0], device) for _ in range(10))
    except RuntimeError as error:
        return {"failed": str(error)[:300]}
    return {"ms": round(1000 * epoch_s / pixels, 5), "preparation_s": round(preparation_s, 1)}


def full_experiment(device, dtype):
    """The paper's pixels, networks and interpolations, each for all 200 epochs."""
    for network in [*NETWORKS.values()] * INTERPOLATIONS:
        for ids in torch.arange(PAPER_PIXELS).split(batch_size(network, FITTING, device, dtype)):
            train(network, Schedule(1e-4, 200, 200), ids.tolist(), *samples(network, len(ids), device, dtype))


if __name__ == "__main__":
    if (card := choose_device(1)) == CPU:
        sys.exit("This torch has no GPU to use. benchmarks/training.py times the CPU.")
    precision = choose_dtype("auto", card)
    check(card)
    report = compare(card)
    report["full_experiment_s"] = round(seconds(partial(full_experiment, card, precision), card), 1)
    print(json.dumps(report), flush=True)
    ways = {"eager": lambda batch: partial(batch.step, 0), "compiled": compiled, "cuda_graph": graphed}
    for way, prepare in ways.items():
        report[way] = {
            name: try_acceleration(prepare, NETWORKS[name], card, precision)
            for name in ("dsff_transformer_kfea", "lstm")
        }
    print(json.dumps(report))
