"""Time the batched engine beside the plain `torch.nn` loop, at the paper's size and at a narrow one.

    python benchmarks/training.py --quick    the five networks beside the plain loop
    python benchmarks/training.py            also float32, autocast, torch.func.vmap and the engine on torch's
                                             own operations
    python benchmarks/training.py --avx2     as on a processor that has nothing newer than AVX2

The last line is JSON. Its `speedup` is for all five networks together, as in the paper's experiment, and
`narrow_speedup` for the four Transformers with `dim: 32, layers: 2`. Those settings leave the LSTM as it is;
`narrow_speedup_with_lstm` counts it too.
"""

# ruff: noqa: E402  (the libraries read their limits on import, and a bare GPU machine has no package)
import argparse
import json
import os
import sys
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

if "--avx2" in sys.argv or os.environ.get("ATEN_CPU_CAPABILITY") == "avx2":
    os.environ |= {
        "ATEN_CPU_CAPABILITY": "avx2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "+avx2,+fma",
    }

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in ("src", "tests")]

from plain_networks import plain_network, train_plainly

from phreatic.reconstruct.networks.architectures import WINDOW
from phreatic.reconstruct.networks.lstm import Lstm
from phreatic.reconstruct.networks.pixels import training_dtype
from phreatic.reconstruct.networks.transformer import Transformer
from phreatic.reconstruct.networks.windows import windows
from phreatic.training.devices import CPU, choose_dtype, map_on_cores
from phreatic.training.engine import Batch, Samples, Schedule, batch_size, fastest_layers, train
from phreatic.training.layers import Layers

PREDICTORS, FITTING, STOPPING = 6, 40, 10
NETWORKS = {
    "transformer": Transformer(PREDICTORS),
    "transformer_kfea": Transformer(PREDICTORS, ratio=16),
    "dsff_transformer": Transformer(PREDICTORS, kernel=3),
    "dsff_transformer_kfea": Transformer(PREDICTORS, kernel=3, ratio=16),
    "lstm": Lstm(PREDICTORS),
}
NARROW = {name: replace(network, dim=32, layers=2) for name, network in NETWORKS.items() if name != "lstm"}


def samples(network, pixels, device, dtype=torch.float32):
    """Levels that follow the inputs, so that epochs improve and the best weights have to be kept."""
    months = np.arange(FITTING + STOPPING) + WINDOW - 1
    shape = (pixels, months[-1] + 1, network.kernel**2 * PREDICTORS)
    series = torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(device)
    targets = series[..., :PREDICTORS].mean(-1)
    return [
        Samples(windows(series.to(dtype), part), targets[:, part]) for part in np.split(months, [FITTING])
    ]


def plain_samples(network, pixels, device):
    return [(cut.series[:, cut.steps], targets) for cut, targets in samples(network, pixels, device)]


def engine(network, schedule, device, dtype):
    """This and the next three return a function that trains some pixels, and how many."""
    pixels = batch_size(network, FITTING, device, dtype)
    return partial(train, network, schedule, range(pixels), *samples(network, pixels, device, dtype)), pixels


def engine_on_torch(*setting):
    """What a GPU runs, and what the CPU's kernels have to beat."""
    run, pixels = engine(*setting)
    return partial(run, layers=Layers), pixels


def plain_loop(network, schedule, device, autocast=False):
    data = [(inputs[0], targets[0]) for inputs, targets in plain_samples(network, 1, device)]

    def run():
        with torch.autocast(device.type, torch.bfloat16, autocast, cache_enabled=False):
            train_plainly(plain_network(network, schedule.dropout).to(device), schedule, *data)

    return run, 1


def vmapped(network, schedule, device):
    """Stacked plain models. They skip the keeping of best weights, which flatters them a little."""
    pixels = batch_size(network, FITTING, device, torch.float32)
    (fitting, fitting_targets), (stopping, stopping_targets) = plain_samples(network, pixels, device)

    def run():
        models = [plain_network(network, schedule.dropout).to(device) for _ in range(pixels)]
        weights, _ = torch.func.stack_module_state(models)
        optimizer = torch.optim.Adam(weights.values(), schedule.learning_rate, fused=True)
        forward = torch.func.vmap(partial(torch.func.functional_call, models[0]), randomness="different")
        with sdpa_kernel(SDPBackend.MATH), warnings.catch_warnings(action="ignore"):
            for _ in range(schedule.epochs):
                models[0].train()
                optimizer.zero_grad()
                (forward(weights, fitting) - fitting_targets).square().mean(1).sum().backward()
                optimizer.step()
                models[0].eval()
                with torch.no_grad():
                    (forward(weights, stopping) - stopping_targets).square().mean(1).tolist()

    return run, pixels


def seconds(run, device, threads=1):
    """Every contender gets one single-threaded worker per core, and each worker does the whole of `run`.

    One core is timed by its CPU time, which other programs disturb less.
    """
    clock = time.process_time if device == CPU and threads == 1 else time.perf_counter
    start = clock()
    if device.type == "cuda":
        run()
        torch.cuda.synchronize()
    else:
        list(map_on_cores(lambda _: run(), range(threads), threads))
    return (clock() - start) / threads


def product_rate(device, dtype, threads):
    """Operations per second in large matrix products, by the faster of torch and the engine."""
    side, repeats = (8192 if device.type == "cuda" else 768), 10
    matrix = torch.randn(1, side, side, device=device, dtype=dtype)

    def run(product):
        for _ in range(repeats):
            product(matrix, matrix)

    products = [torch.bmm, fastest_layers(device)({}).product]
    return (
        repeats
        * 2
        * side**3
        / min(seconds(partial(run, product), device, threads) for product in products * 3)
    )


def operations(network):
    """In the matrix products that the engine really does for one pixel and epoch."""
    batch = Batch(network, Schedule(1e-4, 1, 1), [0], *samples(network, 1, CPU), Layers)
    with FlopCounterMode(display=False) as counter:
        batch.step(0)
    return counter.get_total_flops()


def time_network(network, device, dtype, threads, quick):
    """Milliseconds per pixel and epoch, start-up included: each contender's best round, taken in turns."""
    epochs = (10 if quick else 20) * (3 if isinstance(network, Lstm) or network.dim < 64 else 1)
    setting = network, Schedule(1e-4, epochs, patience=epochs), device
    contenders = {"plain": plain_loop(*setting), "engine": engine(*setting, dtype)}
    if not quick:
        contenders["engine_float32"] = engine(*setting, torch.float32)
        if device == CPU and threads == 1:
            contenders["engine_on_torch"] = engine_on_torch(*setting, dtype)
        if choose_dtype("auto", device) == torch.bfloat16:
            contenders["plain_autocast"] = plain_loop(*setting, autocast=True)
        if isinstance(network, Transformer):  # vmap has no rule for torch.nn.LSTM
            contenders["vmap"] = vmapped(*setting)
    rounds = [
        {name: seconds(run, device, threads) / pixels for name, (run, pixels) in contenders.items()}
        for _ in range(4 if quick else 3)
    ]
    return {f"{name}_ms": 1000 * min(times[name] for times in rounds) / epochs for name in contenders}


def compare(device, precision="auto", threads=1, quick=False):
    dtypes = dict.fromkeys([choose_dtype(precision, device), torch.float32])
    rates = {dtype: product_rate(device, dtype, threads) for dtype in dtypes}

    def measure(name, network):
        dtype = training_dtype(network, precision, device)
        row = time_network(network, device, dtype, threads, quick)
        row["speedup"] = row["plain_ms"] / row["engine_ms"]
        if not quick:
            row["speedup_float32"] = row["plain_ms"] / row["engine_float32_ms"]
        row["share_of_product_rate"] = operations(network) / (row["engine_ms"] / 1000) / rates[dtype]
        print(f"{name:29}", *(f"{key} {value:.3g} " for key, value in row.items()), flush=True)
        return {key: round(value, 4) for key, value in row.items()}

    def together(rows):
        plain, batched = (sum(row[key] for row in rows) for key in ("plain_ms", "engine_ms"))
        return round(plain / batched, 2)

    rows = {name: measure(name, network) for name, network in NETWORKS.items()}
    narrow = {name: measure(f"narrow {name}", network) for name, network in NARROW.items()}
    return {
        "speedup": together(rows.values()),
        "narrow_speedup": together(narrow.values()),
        "narrow_speedup_with_lstm": together((rows | narrow).values()),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
        "processor": torch.cpu.get_capabilities().get("cpu_name"),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "precision": str(next(iter(rates))).removeprefix("torch."),
        "threads": threads,
        "product_gflops": round(next(iter(rates.values())) / 1e9),
        "networks": rows,
        "narrow_networks": narrow,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--avx2", action="store_true")
    parser.add_argument("--precision", choices=["auto", "float32", "bfloat16"], default="auto")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    print(json.dumps(compare(CPU, options.precision, options.threads, options.quick)))
