import numpy as np
import pytest
import torch
from plain_networks import plain_network
from scipy.stats import ks_2samp

from phreatic.reconstruct.networks.architectures import ARCHITECTURES
from phreatic.reconstruct.networks.lstm import Lstm
from phreatic.reconstruct.networks.transformer import Transformer
from phreatic.reconstruct.networks.windows import windows
from phreatic.training.cpu.layers import CpuLayers
from phreatic.training.dropout import STARTS, Dropout, mask_pool
from phreatic.training.engine import Samples, Schedule, train
from phreatic.training.layers import Layers, Windows
from phreatic.training.weights import sizes

NETWORKS = {
    "transformer": Transformer(3, 16, 3, 4),
    "one layer": Transformer(3, 6, 1, 2),
    "transformer_kfea": Transformer(3, 16, 2, 4, ratio=4),
    "dsff_transformer": Transformer(3, 16, 2, 2, kernel=3),
    "dsff_transformer_kfea": Transformer(1, 9, 2, 3, kernel=5, ratio=2),
    "wider than a tile": Transformer(2, 70, 2, 2),
    "more heads than lanes": Transformer(2, 18, 2, 18),
    "lstm": Lstm(3, 8, 2),
    "wide lstm": Lstm(1, 67, 3),
}
MONTHS = np.array([11, 12, 13, 16, 19, 40, 41])  # windows that overlap by more, by less and not at all
each_device = pytest.mark.parametrize("layers", [Layers, CpuLayers])
each_network = pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)


def random_models(network, count=3):
    torch.manual_seed(0)
    models = [plain_network(network) for _ in range(count)]
    for parameter in (p for model in models for p in model.parameters() if p.requires_grad):
        parameter.data += 0.1 * torch.randn_like(parameter)  # no two layers alike, and no bias of zero
    return models, torch.randn(count, 42, network.kernel**2 * network.predictors)


def stacked(models, of=torch.Tensor.detach):
    found = [model.counterparts(of) for model in models]
    return {name: torch.stack([weights[name] for weights in found]) for name in found[0]}


def cut_plainly(series):
    return torch.stack([series[month - 11 : month + 1] for month in MONTHS])


def some_dropout(network, models, rate=0.3, dtype=torch.float32, windows=MONTHS.size):
    starts = np.random.default_rng(0).integers(STARTS, size=(len(network.masks), models))
    pool = mask_pool(0, rate, windows * max(network.masks), dtype, torch.device("cpu"))
    return Dropout(pool, torch.from_numpy(starts))


def estimates_and_gradient(network, layers, dtype=torch.float32, rate=0):
    models, series = random_models(network)
    weights = {name: weight.to(dtype).requires_grad_() for name, weight in stacked(models).items()}
    dropout = some_dropout(network, len(models), rate, dtype) if rate else None
    estimates = network(layers(weights, dropout), windows(series.to(dtype), MONTHS))
    assert not rate or dropout.drawn == len(network.masks)
    gradients = torch.autograd.grad(estimates.square().sum(), list(weights.values()))
    return estimates.float(), torch.cat([gradient.flatten() for gradient in gradients]).float()


@each_device
@each_network
def test_outputs_and_gradients_equal_those_of_torch_nn(network, layers):
    models, series = random_models(network)
    weights = {name: weight.requires_grad_() for name, weight in stacked(models).items()}
    assert {name: weight.shape[1:] for name, weight in weights.items()} == {
        name: parameter[:2] for name, parameter in network.layout.items()
    }
    expected = torch.stack([model(cut_plainly(own)) for model, own in zip(models, series, strict=True)])
    found = network(layers(weights), windows(series, MONTHS))
    torch.testing.assert_close(found, expected)
    direction = torch.randn_like(found)
    expected.backward(direction)
    found.backward(direction)
    gradients = {name: weight.grad for name, weight in weights.items()}
    torch.testing.assert_close(gradients, stacked(models, lambda p: p.grad), atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("own_products", [True, False])
@each_network
def test_with_the_same_masks_the_kernels_give_what_torch_gives_in_float64(network, own_products, monkeypatch):
    monkeypatch.setattr("phreatic.training.cpu.layers.OWN_PRODUCTS", own_products)
    found = estimates_and_gradient(network, CpuLayers, rate=0.3)
    exact = estimates_and_gradient(network, Layers, torch.float64, rate=0.3)
    torch.testing.assert_close(found, exact, atol=1e-4, rtol=1e-4)


@each_device
@each_network
def test_bfloat16_follows_float32(network, layers):
    results = (
        estimates_and_gradient(network, layers, dtype, 0.2) for dtype in (torch.float32, torch.bfloat16)
    )
    for exact, rounded in zip(*results, strict=True):
        assert (exact - rounded).norm() < 0.1 * exact.norm()


@pytest.mark.parametrize("name", ["transformer", "one layer", "dsff_transformer_kfea", "lstm"])
def test_dropout_scatters_the_estimates_as_in_torch_nn(name):
    network, copies = NETWORKS[name], 5000
    (model,), series = random_models(network, count=1)
    dropping = plain_network(network, dropout=0.4)
    dropping.load_state_dict(model.state_dict())
    steps = torch.arange(12).expand(copies, -1)
    with torch.no_grad():
        layers = CpuLayers(stacked([model]), some_dropout(network, 1, 0.4, windows=copies))
        found, expected = network(layers, Windows(series, steps))[0], dropping(series[0, steps])
    assert ks_2samp(found, expected).pvalue > 0.001


@each_device
@each_network
def test_a_gap_in_the_predictors_blanks_exactly_the_windows_that_hold_it(network, layers):
    models, series = random_models(network, count=2)
    series[1, 2] = torch.nan
    blank = network(layers(stacked(models)), windows(series, MONTHS)).isnan()
    assert blank.nonzero().tolist() == [[1, 0], [1, 1], [1, 2]]


@each_device
def test_attention_is_the_last_months_by_lag(layers):
    network = NETWORKS["transformer"]
    (model,), series = random_models(network, count=1)
    tokens, expected = model.embed(cut_plainly(series[0])) + model.positions, []
    for layer in model.encoder.layers:
        expected.append(layer.self_attn(tokens, tokens, tokens)[1][:, -1].mean(0).flip(0))
        tokens = layer(tokens)
    _, found = network.explain(layers(stacked([model])), windows(series, MONTHS))
    torch.testing.assert_close(found[0], torch.stack(expected))


@each_network
def test_a_pass_leaves_nothing_on_the_cpu_when_its_inputs_are_elsewhere(network):
    models, series = random_models(network)
    weights = {name: weight.to("meta").requires_grad_() for name, weight in stacked(models).items()}
    dropout = some_dropout(network, len(models))
    layers = Layers(weights, Dropout(dropout.pool.to("meta"), dropout.starts.to("meta")))
    network(layers, Windows(*(part.to("meta") for part in windows(series, MONTHS)))).sum().backward()
    assert all(weight.grad.is_meta for weight in weights.values())


def test_the_papers_transformer_has_half_a_million_weights():
    plain = sum(parameter.numel() for parameter in plain_network(Transformer(1)).parameters())
    assert sum(sizes(Transformer(1).layout)) == plain - 4 * 128 == 529_793  # less the keys' idle biases


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_learns_a_planted_lag(name):
    torch.manual_seed(0)
    network, values = NETWORKS[name], torch.randn(1, 160)
    series, targets = (
        values[..., None].expand(-1, -1, network.kernel**2 * network.predictors),
        values + 0.5 * values.roll(1),
    )
    fitting, stopping = (
        Samples(windows(series, part), targets[:, part]) for part in np.split(np.arange(11, 160), [120])
    )
    trained = train(network, Schedule(0.02, epochs=40, patience=40), [0], fitting, stopping)
    assert trained.loss < 0.4 * stopping.targets.var()
