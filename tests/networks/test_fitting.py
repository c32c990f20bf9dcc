from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr
from safetensors.torch import save_file

from phreatic.errors import InputError
from phreatic.files.tables import read_table, write_table
from phreatic.reconstruct.networks import trainer as trainer_module
from phreatic.reconstruct.networks.fitting import train_fits
from phreatic.reconstruct.networks.retrieval import retrieve, summarise_training
from phreatic.reconstruct.networks.search import chosen_settings, search_grid
from phreatic.reconstruct.networks.trainer import Trainer
from phreatic.training.chunks import read_chunk
from phreatic.training.devices import CPU

MONTHS = pd.date_range("2010-01", "2016-12", freq="MS")
TRAINING = MONTHS[-50:]
SETTINGS = {"learning_rate": 0.02, "dim": 8, "layers": 1, "heads": 2}


class Basin:
    """Levels in 2 × 3 pixels that follow their own storage exactly, inside a halo of one pixel."""

    def __init__(self, folder):
        rng = np.random.default_rng(0)
        grid = {"time": MONTHS, "lat": np.arange(4.0), "lon": np.arange(5.0), "predictor": ["tws", "rain"]}
        value = xr.DataArray(rng.normal(200, 30, (len(MONTHS), 4, 5, 2)).astype("float32"), grid)
        self.predictors = value
        self.inside = value["lat"].isin([1, 2]) & value["lon"].isin([1, 2, 3])
        self.truth = (value.sel(predictor="tws", drop=True) * value["lon"] / 50).where(self.inside)
        final = self.truth.sel(time=TRAINING)
        paper = final.where(final["time"] < TRAINING[40])
        self.targets = xr.concat([final, paper], pd.Index(["final", "paper"], name="fit"))
        self.folder = folder

    def trainer(
        self, model="transformer", epochs=4, seed=0, code="a", threads=1, precision="auto", name="run"
    ):
        schedule = {"epochs": epochs, "patience": 20, "seed": seed}
        arrays = self.predictors, self.targets
        return Trainer(model, *arrays, schedule, self.folder / name / "chunks", code, CPU, precision, threads)

    def fit(self, settings=SETTINGS, share=(1, 1), **options):
        trainer = self.trainer(**options)
        self.chunks, weights = trainer.folder, trainer.folder.parent / "weights"
        fits = train_fits(trainer, dict.fromkeys(trainer.fits, settings), weights, "test", *share)
        self.weights = sorted(weights.iterdir())
        return fits

    def retrieve(self):
        months = self.predictors["time"][11:]
        return retrieve(self.weights, self.predictors, months >= TRAINING[0])

    def levels(self, *arguments, **options):
        self.fit(*arguments, **options)
        return self.retrieve()[0]["level_anomaly"]


@pytest.fixture
def basin(tmp_path):
    return Basin(tmp_path)


@pytest.fixture
def trained(monkeypatch):
    """The pixels of every chunk that is really trained, with at most two to a chunk."""
    chunks, train = [], trainer_module.train_pixels
    monkeypatch.setattr("phreatic.reconstruct.networks.pixels.batch_size", lambda *_: 2)
    monkeypatch.setattr(trainer_module, "train_pixels", lambda *args: chunks.append(args[4]) or train(*args))
    return chunks


def test_retrieves_planted_levels_in_the_right_place_month_and_unit(basin):
    fits = basin.fit(epochs=60)
    levels, attention = basin.retrieve()
    anomaly = levels["level_anomaly"]
    assert anomaly.indexes["time"].equals(MONTHS[11:])
    assert (anomaly.notnull() == basin.inside).all()
    assert abs(anomaly.sel(time=TRAINING).mean("time")).max() < 1e-5
    error = (anomaly - basin.truth + basin.truth.sel(time=TRAINING).mean("time")).sel(time=MONTHS[11:-50])
    assert ((error**2).mean("time") / basin.truth.var("time")).max() < 0.3
    hidden = (fits["level_anomaly"].sel(fit="paper") - basin.truth).sel(time=TRAINING[40:])
    assert ((hidden**2).mean("time") / basin.truth.var("time")).mean() < 0.3
    np.testing.assert_allclose(attention["attention"].sum("lag"), 1, rtol=1e-5)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_results_depend_on_the_seed_and_not_on_threads(basin, trained, precision):
    levels = basin.levels(precision=precision)
    assert read_chunk(basin.weights[0])[0]["readout.weight"].dtype == getattr(torch, precision)
    xr.testing.assert_identical(basin.levels(precision=precision, threads=3, name="again"), levels)
    assert abs(basin.levels(precision=precision, seed=1) - levels).max() > 0.01


def test_jobs_share_the_pixels_without_changing_them(basin):
    whole, weights = basin.levels(), []
    for part in range(1, 8):  # one more job than pixels
        basin.fit(share=(part, 7), name=f"part{part}")
        weights += basin.weights
    basin.weights = weights
    xr.testing.assert_allclose(basin.retrieve()[0]["level_anomaly"], whole, atol=1e-4)


def test_one_pixels_data_reaches_no_other_pixel(basin):
    before = basin.levels()
    basin.targets[:, ::3, 1, 1] = np.nan
    basin.predictors[:, 1, 1] **= 2
    changed = abs(basin.levels() - before).max("time") > 1e-4
    assert np.argwhere(changed.values).tolist() == [[1, 1]]


def test_dsff_sees_its_neighbours_and_no_further(basin):
    options = {"settings": SETTINGS | {"kernel": 3}, "model": "dsff_transformer"}
    before = basin.levels(**options)
    basin.predictors[:, 0, 1] = np.nan  # the sea, in the halo
    after = basin.levels(**options)
    assert (after.notnull() == basin.inside).all()
    assert np.argwhere((abs(after - before).max("time") > 1e-4).values).tolist() == [[1, 1], [1, 2]]


def test_pixels_without_targets_or_predictors_are_skipped_and_counted(basin, caplog):
    basin.targets[:, :, 1, 1] = np.nan
    basin.predictors[:, 2, 2, 1] = np.nan
    basin.targets[:, :, 2, 3] = 4.0
    fits = basin.fit({"learning_rate": 0.02, "dim": 4, "layers": 2}, model="lstm")
    levels, attention = basin.retrieve()
    assert attention is None
    assert levels["level_anomaly"].notnull().all("time").sum() == 4
    assert (levels["level_anomaly"][:, 2, 3] == 0).all()
    table = summarise_training(fits, basin.inside)
    assert table[["pixels", "skipped_pixels"]].values.tolist() == [[4, 2], [4, 2]]
    assert "skipped 2 pixels" in caplog.text


def test_a_fit_with_too_few_months_stops_before_any_training(basin, trained):
    basin.targets[1, 4:] = np.nan
    with pytest.raises(InputError, match=r"2012-11 to 2016-12.*'paper' fit.*at most 4 months"):
        basin.fit()
    assert not trained


def test_a_predictor_that_was_constant_in_training_is_ignored(basin):
    basin.predictors[..., 1] = 0.1
    before = basin.levels()
    basin.predictors[:20, :, :, 1] = 500
    xr.testing.assert_identical(basin.levels(), before)


def test_the_test_months_reach_no_scaler_setting_or_weight(basin):
    def run():
        table = search_grid(basin.trainer(), [SETTINGS, SETTINGS | {"dim": 4}], pixels=3, label="test")
        fit = basin.fit().sel(fit="paper", time=TRAINING[:40])
        return table[table["fit"] == "paper"], fit, read_chunk(next(basin.chunks.glob("paper*")))[0]

    table, fit, state = run()
    basin.predictors[-10:] += 1000
    basin.targets[:, -10:] += 1000
    table_after, fit_after, state_after = run()
    pd.testing.assert_frame_equal(table_after, table, check_exact=True)
    xr.testing.assert_identical(fit_after, fit)
    for name in set(state) - {"level_m"}:
        assert torch.equal(state_after[name], state[name])


def test_the_stopping_months_reach_no_scaler(basin):
    basin.fit()
    state, _ = read_chunk(basin.weights[0])
    fitted = {"time": TRAINING[:40], "lat": 1, "lon": 1}
    np.testing.assert_allclose(state["input_mean"][0, 0], basin.predictors.sel(fitted).mean("time"), 1e-6)
    np.testing.assert_allclose(state["level_sd_m"][0], basin.truth.sel(fitted).std(), 1e-5)


def test_the_search_picks_the_rate_that_learns(basin, tmp_path):
    candidates = [SETTINGS | {"learning_rate": rate} for rate in (1e-7, 0.02)]
    write_table(search_grid(basin.trainer(epochs=15), candidates, 4, "test"), tmp_path / "search.csv")
    table = read_table(tmp_path / "search.csv")
    assert table["learning_rate"].tolist() == [1e-7, 0.02] * 2 and (table["pixels"] == 4).all()
    assert chosen_settings(table, candidates) == {"final": SETTINGS, "paper": SETTINGS}


def test_a_stopped_run_resumes_and_ends_as_an_unbroken_one(basin, trained, monkeypatch):
    unbroken, write = basin.levels(name="unbroken"), trainer_module.write_chunk

    def die_at_the_third(path, *contents):
        if len(list(path.parent.glob("*.safetensors"))) == 2:
            path.with_suffix(".partial").write_bytes(b"half")
            raise KeyboardInterrupt
        write(path, *contents)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer_module, "write_chunk", die_at_the_third)
        basin.fit()
    trained.clear()
    xr.testing.assert_identical(basin.levels(), unbroken)
    assert len(trained) == 4 and len(list(basin.chunks.iterdir())) == 6


def test_only_stale_or_damaged_chunks_are_trained_again(basin, trained):
    def retrained(*arguments, **options):
        trained.clear()
        basin.fit(*arguments, **options)
        assert len(list(basin.chunks.iterdir())) == 6
        return len(trained)

    assert [retrained(), retrained()] == [6, 0]
    basin.predictors = basin.predictors.isel(time=slice(5, None))  # a shorter retrieval
    assert retrained() == 0
    basin.weights[0].write_bytes(basin.weights[0].read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        basin.retrieve()
    assert retrained() == 1
    basin.targets[1, 0] += 1
    assert retrained() == 3
    basin.predictors[-1] += 1
    assert [retrained(), retrained(code="b"), retrained(SETTINGS | {"heads": 1}, code="b")] == [6, 6, 6]


def test_weights_are_kept_once_and_only_for_the_final_fit(basin):
    basin.fit()
    (weights,), (paper,) = basin.weights, basin.chunks.glob("paper*")
    assert weights.samefile(basin.chunks / weights.name)
    assert "readout.weight" in read_chunk(weights)[0] and "readout.weight" not in read_chunk(paper)[0]


@pytest.mark.parametrize(
    "model, first_months",
    [("lstm", [0.0118, 0.00997, 0.007]), ("dsff_transformer_kfea", [-0.15464, -0.07151, 0.14487])],
)
def test_weights_saved_by_the_first_release_give_the_levels_that_it_gave(basin, model, first_months):
    basin.weights = [Path(__file__).with_name("released") / f"{model}.safetensors"]
    np.testing.assert_allclose(basin.retrieve()[0]["level_anomaly"][:3, 2, 3], first_months, atol=2e-5)


def test_weights_that_do_not_fit_their_network_are_refused(basin):
    basin.fit()
    tensors, saved = read_chunk(basin.weights[0])
    basin.weights = [basin.folder / "edited.safetensors"]
    save_file(tensors, basin.weights[0], saved | {"shape": '{"dim": 16, "layers": 1, "heads": 2}'})
    with pytest.raises(InputError, match="do not fit its network"):
        basin.retrieve()


def test_weights_for_other_predictors_or_of_another_version_are_refused(basin):
    basin.fit()
    basin.predictors = basin.predictors.isel(predictor=[1, 0])
    with pytest.raises(InputError, match="other predictors"):
        basin.retrieve()
    save_file({"pixel": torch.zeros(1)}, basin.weights[0], {"format_version": "2"})
    with pytest.raises(InputError, match="format version 2"):
        basin.retrieve()
