import numpy as np
import pytest
import torch
from plain_networks import plain_network, train_plainly

from phreatic.reconstruct.networks.lstm import Lstm
from phreatic.reconstruct.networks.transformer import Transformer
from phreatic.reconstruct.networks.windows import windows
from phreatic.training.adam import Adam
from phreatic.training.dropout import STARTS, Dropout, mask_pool
from phreatic.training.engine import Batch, Samples, Schedule, train
from phreatic.training.layers import Layers
from phreatic.training.weights import initial_weights, unflatten

TRANSFORMER = Transformer(2, 8, 2, 2, kernel=3, ratio=2)
each_kind = pytest.mark.parametrize("network", [TRANSFORMER, Lstm(2, 8)], ids=["transformer", "lstm"])


def noisy_samples(network, models):
    torch.manual_seed(1)
    series = torch.randn(models, 31, network.kernel**2 * network.predictors)
    targets = series[:, :, 0] + torch.randn(models, 31)
    return [Samples(windows(series, part), targets[:, part]) for part in np.split(np.arange(11, 31), [16])]


def pick(samples, rows):
    return [Samples(inputs.of(rows), targets[rows]) for inputs, targets in samples]


@each_kind
def test_each_model_trains_and_stops_as_in_the_plain_loop(network):
    schedule, samples = Schedule(0.01, epochs=25, patience=4, dropout=0, seed=3), noisy_samples(network, 6)
    trained = train(network, schedule, range(6), *samples)
    assert len(trained.last_epoch.unique()) > 1
    for number in range(6):
        start = unflatten(
            network.layout, initial_weights(network.layout, [np.random.default_rng([3, number])])
        )
        model = plain_network(network)
        for name, weight in model.counterparts(torch.Tensor.detach).items():
            weight.copy_(start[name][0])
        plain = [(inputs.series[number, inputs.steps], targets[number]) for inputs, targets in samples]
        loss, epoch = train_plainly(model, schedule, *plain)
        assert trained.best_epoch[number] == epoch
        assert trained.loss[number] == pytest.approx(loss, rel=2e-3)
        found = network(Layers(trained.weights), samples[1].windows)[number]
        torch.testing.assert_close(found, model(plain[1][0]), atol=5e-3, rtol=0)


@each_kind
def test_a_model_depends_on_its_seed_and_id_but_not_on_its_batch(network):
    schedule, samples = Schedule(0.01, epochs=12, patience=3), noisy_samples(network, 5)
    together = train(network, schedule, [10, 11, 12, 13, 14], *samples).loss
    regrouped = train(network, schedule, [13, 11], *pick(samples, [3, 1])).loss
    torch.testing.assert_close(regrouped, together[[3, 1]], rtol=1e-4, atol=0)
    assert train(network, schedule, [99], *pick(samples, [3])).loss != pytest.approx(
        together[3].item(), rel=1e-3
    )
    reseeded = train(network, Schedule(0.01, 12, 3, seed=1), [13], *pick(samples, [3])).loss
    assert reseeded != pytest.approx(together[3].item(), rel=1e-3)


def test_stopped_models_leave_the_batch(monkeypatch):
    sizes, step = [], Batch.step
    monkeypatch.setattr(
        Batch, "step", lambda batch, *args: sizes.append(len(batch.flat)) or step(batch, *args)
    )
    trained = train(TRANSFORMER, Schedule(0.01, 60, 3), range(20), *noisy_samples(TRANSFORMER, 20))
    assert len(sizes) == trained.last_epoch.max() < 60
    assert sum(sizes) <= 1.12 * trained.last_epoch.sum() < 20 * len(sizes)


def test_a_model_that_diverges_is_blank_and_spares_the_others():
    schedule, samples = Schedule(0.01, 5, 5), noisy_samples(TRANSFORMER, 3)
    sound = train(TRANSFORMER, schedule, range(3), *samples)
    samples[0].targets[1, 0] = torch.nan
    trained = train(TRANSFORMER, schedule, range(3), *samples)
    assert trained.best_epoch[1] == 0 and trained.weights["readout.bias"][1].isnan().all()
    assert torch.equal(trained.loss[[0, 2]], sound.loss[[0, 2]])


def test_masks_drop_their_share_without_bias_or_repetition():
    starts = torch.from_numpy(np.random.default_rng(0).integers(STARTS, size=(1, 4)))
    layers = Layers({}, Dropout(mask_pool(0, 0.1, 250_000, torch.float32, starts.device), starts))
    masks = layers.drop(torch.ones(4, 250_000))
    np.testing.assert_allclose((masks == 0).float().mean(1), 0.1, atol=0.003)
    np.testing.assert_allclose(masks.mean(1), 1, atol=0.003)
    np.testing.assert_allclose(masks.corrcoef(), np.eye(4), atol=0.01)


@pytest.mark.parametrize("decay", [0, 0.1])
def test_adam_steps_as_torch_optim(decay):
    torch.manual_seed(0)
    ours = torch.randn(3, 50)
    theirs = ours.clone().requires_grad_()
    adam, reference = Adam([ours], 0.01, decay), torch.optim.AdamW([theirs], 0.01, weight_decay=decay)
    for gradient in torch.randn(5, 3, 50):
        adam.step([gradient])
        theirs.grad = gradient
        reference.step()
    torch.testing.assert_close(ours, theirs)
