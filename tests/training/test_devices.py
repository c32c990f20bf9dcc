import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from phreatic.errors import InputError
from phreatic.reconstruct.networks.architectures import ARCHITECTURES, host_memory_mb
from phreatic.reconstruct.networks.pixels import build_network
from phreatic.reconstruct.networks.transformer import Transformer
from phreatic.training.cards import ALLOCATION_VARIABLES, claim_card
from phreatic.training.devices import CPU, choose_device, choose_dtype, map_on_cores
from phreatic.training.engine import batch_size
from phreatic.training.weights import sizes

BUILT_FOR_CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]
V100, L4, H100 = (7, 0), (8, 9), (9, 0)


@pytest.fixture(autouse=True)
def own_machine(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for name in ALLOCATION_VARIABLES:
        monkeypatch.delenv(name, raising=False)


def fake_cards(monkeypatch, *capabilities, memory=80e9):
    fakes = {
        "is_available": lambda: True,
        "device_count": lambda: len(capabilities),
        "set_device": lambda card: None,
        "get_arch_list": lambda: BUILT_FOR_CUDA_13,
        "get_device_capability": lambda card: capabilities[card],
        "get_device_name": lambda card: "card",
        "get_device_properties": lambda card: SimpleNamespace(uuid=card, total_memory=memory),
    }
    for name, fake in fakes.items():
        monkeypatch.setattr(torch.cuda, name, fake)


def old_driver():
    warnings.warn("CUDA initialization: The NVIDIA driver on your system is too old.", stacklevel=1)
    return False


def test_a_card_that_torch_has_no_code_for_is_passed_over(monkeypatch):
    fake_cards(monkeypatch, V100, L4, (13, 0))
    assert [str(choose_device(1)) for _ in range(2)] == ["cuda:1", "cuda:2"]


@pytest.mark.parametrize("cause", ["compute capability 7.0", "driver on your system is too old"])
def test_an_unusable_gpu_is_announced_and_stops_a_job_that_was_allocated_one(monkeypatch, caplog, cause):
    fake_cards(monkeypatch, V100)
    if "driver" in cause:
        monkeypatch.setattr(torch.cuda, "is_available", old_driver)
    assert choose_device(1) == CPU and cause in caplog.text
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    with pytest.raises(InputError, match=f"{cause}.*device: cpu"):
        choose_device(1)
    assert choose_device(0) == CPU


def test_no_gpu_is_worth_a_word_only_where_one_was_allocated(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device(1) == CPU and not caplog.text
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    assert choose_device(1) == CPU and "was given a GPU" in caplog.text


def test_training_needs_no_triton_once_a_card_is_chosen():
    """torch's own routing of products to Triton is set up for the CPU, with a Triton that cannot compile."""
    code = """
import pytest, torch
from torch._native import registry
from torch._native.ops.bmm_outer_product.triton_impl import _is_outer_product
from test_devices import H100, Transformer, choose_device, fake_cards
from phreatic.training.engine import Samples, Schedule, train
from phreatic.training.layers import Layers, Windows

def without_headers(*_):
    raise RuntimeError("Python.h: No such file")

registry.register_op_override("triton", "aten", "bmm", "CPU", _is_outer_product, without_headers)
registry._register_all_overrides()
samples = Samples(Windows(torch.randn(2, 16, 1), torch.arange(16).unfold(0, 12, 1)), torch.randn(2, 5))
arguments = Transformer(1, 4, 1, 1), Schedule(0.1, 2, 2), [0, 1], samples, samples, Layers
with pytest.raises(RuntimeError, match="Python.h"):
    train(*arguments)
with pytest.MonkeyPatch.context() as patch:
    fake_cards(patch, H100)
    choose_device(1)
assert train(*arguments).loss.isfinite().all()
"""
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=True)


@pytest.mark.parametrize("model", ARCHITECTURES)
@pytest.mark.parametrize("dim, layers", [(32, 1), (128, 4), (256, 6), (512, 12)])
def test_the_request_for_host_memory_covers_a_gpus_batch_twice(monkeypatch, model, dim, layers):
    fake_cards(monkeypatch, H100, memory=140e9)
    settings = {"dim": dim, "layers": layers, "heads": 4, "kernel": 5, "ratio": 1}
    shape = {setting: settings[setting] for setting in ARCHITECTURES[model].config_keys}
    network = build_network(model, 8, shape)
    models = batch_size(network, 10, torch.device("cuda"), torch.bfloat16)
    batch_mb = 4e-6 * models * sum(sizes(network.layout))
    assert 2 * batch_mb <= host_memory_mb([shape], threads=1) and batch_mb <= 1000


def test_each_job_gets_its_own_card_and_none_without_the_resource(monkeypatch):
    fake_cards(monkeypatch, H100, H100)
    assert [str(choose_device(gpus)) for gpus in (0, 1, 1)] == ["cpu", "cuda:0", "cuda:1"]


def test_a_killed_job_frees_its_card_and_the_engine_needs_only_torch_and_numpy(tmp_path):
    code = """
import pathlib, sys
import phreatic.reconstruct.networks.pixels
from phreatic.training.cards import claim_card
claim_card(["card"], pathlib.Path(sys.argv[1]))
print(sorted({"numba", "pandas", "pydantic", "safetensors", "torch._dynamo"} & set(sys.modules)), flush=True)
input()
"""
    command = [sys.executable, "-c", code, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout.readline() == "[]\n"
        assert claim_card(["card"], tmp_path) is None
        job.kill()
        job.wait()
    assert claim_card(["card"], tmp_path) == 0


def test_bfloat16_is_chosen_only_where_the_hardware_has_it(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"architecture": "arm64"})
    assert choose_dtype("auto", CPU) == torch.float32
    assert choose_dtype("bfloat16", CPU) == torch.bfloat16
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")  # held back by the user
    assert choose_dtype("auto", CPU) == torch.float32
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    assert choose_dtype("auto", CPU) == torch.bfloat16
    assert choose_dtype("float32", CPU) == torch.float32


def test_the_batch_follows_the_cards_memory(monkeypatch):
    batches = []
    for memory in (1e6, 4e9, 16e9):
        fake_cards(monkeypatch, H100, memory=memory)
        batches.append(batch_size(Transformer(6), 40, torch.device("cuda"), torch.bfloat16))
    assert batches[0] == 1 and batches[2] // 4 == batches[1] > 10


def test_workers_have_one_thread_each_and_keep_the_order():
    before = torch.get_num_threads()
    found = list(map_on_cores(lambda task: (task, torch.get_num_threads()), range(5), threads=3))
    assert found == [(task, 1) for task in range(5)]
    assert torch.get_num_threads() == before
