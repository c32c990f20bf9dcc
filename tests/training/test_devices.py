import subprocess
import sys
from types import SimpleNamespace

import torch

from phreatic.reconstruct.networks.transformer import Transformer
from phreatic.training.devices import CPU, choose_device, choose_dtype, claim_card, map_on_cores
from phreatic.training.engine import batch_size


def fake_cards(monkeypatch, count, memory=80e9):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
    monkeypatch.setattr(torch.cuda, "set_device", lambda index: None)
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda card: SimpleNamespace(uuid=card, total_memory=memory)
    )


def test_each_job_gets_its_own_card_and_none_without_the_resource(monkeypatch, tmp_path):
    fake_cards(monkeypatch, 2)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert [str(choose_device(gpus)) for gpus in (0, 1, 1)] == ["cpu", "cuda:0", "cuda:1"]


def test_a_killed_job_frees_its_card_and_the_engine_needs_only_torch_and_numpy(tmp_path):
    code = """
import pathlib, sys
import phreatic.reconstruct.networks.pixels
from phreatic.training.devices import claim_card
claim_card(["card"], pathlib.Path(sys.argv[1]))
print(sorted({"pandas", "pydantic", "safetensors", "torch._dynamo"} & set(sys.modules)), flush=True)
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
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert choose_dtype("auto", CPU) == torch.float32
    assert choose_dtype("bfloat16", CPU) == torch.bfloat16
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    assert choose_dtype("auto", CPU) == torch.bfloat16
    assert choose_dtype("float32", CPU) == torch.float32


def test_the_batch_follows_the_cards_memory(monkeypatch):
    sizes = []
    for memory in (1e6, 4e9, 16e9):
        fake_cards(monkeypatch, 1, memory)
        sizes.append(batch_size(Transformer(6), 40, torch.device("cuda"), torch.bfloat16))
    assert sizes[0] == 1 and sizes[2] // 4 == sizes[1] > 10


def test_workers_have_one_thread_each_and_keep_the_order():
    before = torch.get_num_threads()
    found = list(map_on_cores(lambda task: (task, torch.get_num_threads()), range(5), threads=3))
    assert found == [(task, 1) for task in range(5)]
    assert torch.get_num_threads() == before
