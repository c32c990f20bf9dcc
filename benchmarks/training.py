"""Time the batched engine beside the plain `torch.nn` loop, at the paper's size. Needs only torch and numpy.

    python benchmarks/training.py --quick    the five networks beside the plain loop
    python benchmarks/training.py            also float32, autocast and torch.func.vmap

The last line is JSON. Its `speedup` is for all five networks together, as in the paper's experiment.
"""

# ruff: noqa: E402  (a bare GPU machine has the checkout but not the package)
import argparse
import json
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in ("src", "tests")]

from plain_networks import plain_network, train_plainly

from phreatic.reconstruct.networks.lstm import Lstm
from phreatic.reconstruct.networks.transformer import Transformer
from phreatic.training.devices import CPU, choose_dtype, map_on_cores
from phreatic.training.engine import Batch, Samples, Schedule, batch_size, train

PREDICTORS, FITTING, STOPPING = 6, 40, 10
NETWORKS = {
    "transformer": Transformer(PREDICTORS),
    "transformer_kfea": Transformer(PREDICTORS, ratio=16),
    "dsff_transformer": Transformer(PREDICTORS, kernel=3),
    "dsff_transformer_kfea": Transformer(PREDICTORS, kernel=3, ratio=16),
    "lstm": Lstm(PREDICTORS),
}


def samples(network, pixels, device, dtype=torch.float32):
    """Levels that follow the inputs, so that epochs improve and the best weights have to be kept."""
    shape = (pixels, FITTING + STOPPING, 12, network.kernel**2 * PREDICTORS)
    inputs = torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(device)
    targets = inputs[:, :, -1, :PREDICTORS].mean(-1)
    parts = slice(FITTING), slice(FITTING, None)
    return [Samples(inputs[:, part].to(dtype).contiguous(), targets[:, part]) for part in parts]


def engine(network, schedule, device, dtype):
    """This and the next two return a function that trains some pixels, and how many."""
    pixels = batch_size(network, FITTING, device, dtype)
    return partial(train, network, schedule, range(pixels), *samples(network, pixels, device, dtype)), pixels


def plain_loop(network, schedule, device, autocast=False):
    data = [(inputs[0], targets[0]) for inputs, targets in samples(network, 1, device)]

    def run():
        with torch.autocast(device.type, torch.bfloat16, autocast, cache_enabled=False):
            train_plainly(plain_network(network, schedule.dropout).to(device), schedule, *data)

    return run, 1


def vmapped(network, schedule, device):
    """Stacked plain models. They skip the keeping of best weights, which flatters them a little."""
    pixels = batch_size(network, FITTING, device, torch.float32)
    fitting, stopping = samples(network, pixels, device)

    def run():
        models = [plain_network(network, schedule.dropout).to(device) for _ in range(pixels)]
        weights, _ = torch.func.stack_module_state(models)
        optimizer = torch.optim.Adam(weights.values(), schedule.learning_rate, fused=True)
        forward = torch.func.vmap(partial(torch.func.functional_call, models[0]), randomness="different")
        with sdpa_kernel(SDPBackend.MATH), warnings.catch_warnings(action="ignore"):
            for _ in range(schedule.epochs):
                models[0].train()
                optimizer.zero_grad()
                (forward(weights, fitting.inputs) - fitting.targets).square().mean(1).sum().backward()
                optimizer.step()
                models[0].eval()
                with torch.no_grad():
                    (forward(weights, stopping.inputs) - stopping.targets).square().mean(1).tolist()

    return run, pixels


def seconds(run, device, threads=1):
    """Every contender gets one single-threaded worker per core, and each worker does the whole of `run`."""
    start = time.perf_counter()
    if device.type == "cuda":
        run()
        torch.cuda.synchronize()
    else:
        list(map_on_cores(lambda _: run(), range(threads), threads))
    return (time.perf_counter() - start) / threads


def product_rate(device, dtype, threads):
    """Operations per second in large matrix products."""
    side, repeats = (8192 if device.type == "cuda" else 1024), 10
    matrix = torch.randn(side, side, device=device, dtype=dtype)
    best = min(seconds(lambda: [matrix @ matrix for _ in range(repeats)], device, threads) for _ in range(3))
    return repeats * 2 * side**3 / best


def operations(network):
    """In the matrix products that the engine really does for one pixel and epoch."""
    batch = Batch(network, Schedule(1e-4, 1, 1), [0], *samples(network, 1, CPU))
    with FlopCounterMode(display=False) as counter:
        batch.step(0)
    return counter.get_total_flops()


def time_network(network, device, dtype, threads, quick):
    """Milliseconds per pixel and epoch, start-up included: each contender's best round, taken in turns."""
    epochs = (10 if quick else 20) * (3 if isinstance(network, Lstm) else 1)
    setting = network, Schedule(1e-4, epochs, patience=epochs), device
    contenders = {"plain": plain_loop(*setting), "engine": engine(*setting, dtype)}
    if not quick:
        contenders["engine_float32"] = engine(*setting, torch.float32)
        if dtype == torch.bfloat16:
            contenders["plain_autocast"] = plain_loop(*setting, autocast=True)
        if isinstance(network, Transformer):  # vmap has no rule for torch.nn.LSTM
            contenders["vmap"] = vmapped(*setting)
    rounds = [
        {name: seconds(run, device, threads) / pixels for name, (run, pixels) in contenders.items()}
        for _ in range(3)
    ]
    return {f"{name}_ms": 1000 * min(times[name] for times in rounds) / epochs for name in contenders}


def compare(device, precision="auto", threads=1, quick=False):
    dtype = choose_dtype(precision, device)
    rate, rows = product_rate(device, dtype, threads), {}
    for name, network in NETWORKS.items():
        row = time_network(network, device, dtype, threads, quick)
        row["speedup"] = row["plain_ms"] / row["engine_ms"]
        if not quick:
            row["speedup_float32"] = row["plain_ms"] / row["engine_float32_ms"]
        row["share_of_product_rate"] = operations(network) / (row["engine_ms"] / 1000) / rate
        rows[name] = row
        print(f"{name:22}", *(f"{key} {value:.3g} " for key, value in row.items()), flush=True)
    plain, batched = (sum(row[key] for row in rows.values()) for key in ("plain_ms", "engine_ms"))
    return {
        "speedup": round(plain / batched, 2),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
        "precision": str(dtype).removeprefix("torch."),
        "threads": threads,
        "product_gflops": round(rate / 1e9),
        "networks": {
            name: {key: round(value, 4) for key, value in row.items()} for name, row in rows.items()
        },
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--precision", choices=["auto", "float32", "bfloat16"], default="auto")
    parser.add_argument("--threads", type=int, default=1)
    print(json.dumps(compare(CPU, **vars(parser.parse_args()))))
