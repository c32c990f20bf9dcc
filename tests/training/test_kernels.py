import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from phreatic.training.cpu.layers import CpuLayers
from phreatic.training.cpu.products import multiply, new_panel
from phreatic.training.layers import Layers


def test_products_of_any_shape_and_layout_are_right_and_write_nothing_else():
    random = np.random.default_rng(0)
    torch.manual_seed(0)

    def matrices(rows, columns):
        """Inside a frame of NaN, which would show in the result if it were read."""
        transposed = random.random() < 0.5
        framed = torch.full((2, *np.add((columns, rows) if transposed else (rows, columns), 2)), torch.nan)
        inside = framed[:, 1:-1, 1:-1].normal_()
        return inside.mT if transposed else inside

    for rows, inner, columns in random.choice(
        [1, 2, 5, 6, 7, 15, 16, 17, 31, 32, 33, 49, 257, 300], (150, 3)
    ):
        left, right = matrices(rows, inner), matrices(inner, columns)
        start = torch.randn(2, random.choice([0, 1, rows]), columns)
        framed = torch.zeros(2, rows + 2, columns + 2)
        multiply(framed[:, 1:-1, 1:-1], start, left, right, new_panel().fill_(torch.nan))
        expected = torch.zeros_like(framed)
        expected[:, 1:-1, 1:-1] = left.double() @ right.double() + (start if start.numel() else 0)
        torch.testing.assert_close(framed, expected, atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("size", [1e-3, 1, 30, 1e4])
def test_attention_and_gates_stay_exact_for_small_and_saturating_inputs(size):
    torch.manual_seed(0)
    query, key, value = torch.randint(-4, 5, (3, 2, 5, 12, 8)).float()  # so that the scores are exact
    weights = {
        "weight": torch.randn(2, 1, 20),
        "recurrent": torch.randn(2, 5, 20) / 5,
        "bias": torch.zeros(2, 1, 20),
    }
    weights, inputs = (
        {f"0.{name}": weight for name, weight in weights.items()},
        size * torch.randn(2, 12, 7, 1),
    )
    found, exact = (
        (*layers.attend(query, key, value, 2, size), layers.lstm("0", inputs))
        for layers in (CpuLayers(weights), Layers(weights))
    )
    torch.testing.assert_close(found, exact, atol=2e-6, rtol=1e-5)


def test_the_kernels_are_right_with_avx2_alone_and_kept_for_the_next_job(tmp_path):
    if not torch.cpu.get_capabilities().get("avx2"):
        pytest.skip("needs AVX2")
    code = """
import torch
from phreatic.training.cpu.products import multiply, new_panel
left, right = torch.randn(2, 13, 300), torch.randn(2, 41, 300).mT
out = torch.empty(2, 13, 41)
multiply(out, out[:, :0], left, right, new_panel())
torch.testing.assert_close(out, left @ right, atol=1e-3, rtol=0)
"""
    held = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    environment = os.environ | held | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    first, second = (subprocess.check_output([sys.executable, "-c", code], env=environment) for _ in range(2))
    assert b"data saved" in first and b"data loaded" in second and b"data saved" not in second


SMALL_KERNEL = """
import torch
from phreatic.training.cpu.rows import drop_relu
drop_relu(values := torch.tensor([[[-1.0, 2.0]]]), torch.empty(0, 1, 2), torch.empty(0, dtype=torch.int64))
assert values.tolist() == [[[0, 2]]]
"""


def run_small_kernel(**settings):
    subprocess.run([sys.executable, "-c", SMALL_KERNEL], env=os.environ | settings, check=True)


def test_nodes_with_different_processors_share_no_file_of_the_cache(tmp_path):
    """Numba numbers the entries of one index without a lock, so a node could load another's code."""
    run_small_kernel(NUMBA_CACHE_DIR=str(tmp_path))
    run_small_kernel(NUMBA_CACHE_DIR=str(tmp_path), NUMBA_CPU_NAME="generic")
    assert len(list(tmp_path.rglob("*.nbi"))) == len(list(tmp_path.rglob("*.nbc"))) == 2


def test_the_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    run_small_kernel(
        NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator", NUMBA_CACHE_DIR=str(tmp_path / "file/cache")
    )
