import re

import numpy as np
import pytest

from phreatic.cli import main
from phreatic.demo.basin import synthetic_basin, write_basin
from phreatic.reconstruct.networks import cost
from phreatic.reconstruct.networks.cost import FitSize, training_cost
from phreatic.training.engine import Batch

CONFIG = """
region: {outline: data/outline.geojson}
grace: {source: file, path: data/grace.nc}
land: {source: file, path: data/gldas.nc}
wells: {sites: data/wells.csv, levels: data/levels.csv, measure: depth, unit: m}
reconstruct:
  training: [2018-10, 2023-10]
  interpolation: [kriging, idw]
  models: [pooled, lstm]
  network: {lstm_dim: 4, epochs: 360, patience: 35}
"""


def test_the_cost_counts_every_fit_and_candidate_at_the_timed_pace(monkeypatch):
    now, step = [0.0], Batch.step

    def a_second_for_each_window(batch, epoch):
        now[0] += batch.fitting.targets.numel()
        return step(batch, epoch)

    monkeypatch.setattr(Batch, "step", a_second_for_each_window)
    monkeypatch.setattr(cost, "perf_counter", lambda: now[0])
    candidates = [{"learning_rate": 0.1, "dim": dim, "layers": 1} for dim in (2, 4)]
    fits = [FitSize(100, np.arange(5, 55)), FitSize(3, np.arange(0, 60, 3)), FitSize(9, np.arange(4))]
    found = training_cost("lstm", candidates, 10, fits, predictors=3, precision="float32", threads=1)
    assert found.networks == (100 + 2 * 10) + (3 + 2 * 3)
    assert found.epoch_s == pytest.approx(120 * 40 + 9 * 16)
    assert found.bytes_per_pixel == 4 * (16 * (3 + 4 + 1) + 4 + 1)


def test_check_tells_how_long_the_networks_will_train(tmp_path, capsys, monkeypatch):
    main(["init", str(tmp_path)])
    write_basin(synthetic_basin(), tmp_path / "data")
    (tmp_path / "config/config.yaml").write_text(CONFIG)
    monkeypatch.setattr(cost, "_seconds_per_epoch", lambda *_: 0.1)
    assert main(["check", str(tmp_path)]) == 0
    said = capsys.readouterr().out
    mapped = int(re.search(r"(\d+) of the region's \d+ pixels are mapped", said)[1])
    networks = int(re.search(r"lstm: (\d+) networks", said)[1])
    assert 2 * 2 * mapped < networks <= 2 * (2 * mapped + 3 * 40)  # a well may add its pixel to each fit
    assert f"Expected training time: {networks * 3.6 / 60:.0f} min to {networks / 100:.1f} h" in said
