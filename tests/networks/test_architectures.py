import pytest
import torch
from plain_networks import plain_network

from phreatic.reconstruct.networks.lstm import Lstm
from phreatic.reconstruct.networks.transformer import Transformer
from phreatic.training.dropout import STARTS, Dropout, mask_pool
from phreatic.training.engine import Samples, Schedule, train
from phreatic.training.weights import sizes

NETWORKS = {
    "transformer": Transformer(3, 16, 3, 4),
    "one layer": Transformer(3, 6, 1, 2),
    "transformer_kfea": Transformer(3, 16, 2, 4, ratio=4),
    "dsff_transformer": Transformer(3, 16, 2, 2, kernel=3),
    "dsff_transformer_kfea": Transformer(1, 9, 2, 3, kernel=5, ratio=2),
    "lstm": Lstm(3, 8, 2),
}
each_network = pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)


def random_models(network, count=3):
    torch.manual_seed(0)
    models = [plain_network(network) for _ in range(count)]
    for parameter in (p for model in models for p in model.parameters() if p.requires_grad):
        parameter.data += 0.1 * torch.randn_like(parameter)  # no two layers alike, and no bias of zero
    return models, torch.randn(count, 7, 12, network.kernel**2 * network.predictors)


def stacked(models, of=torch.Tensor.detach):
    found = [model.counterparts(of) for model in models]
    return {name: torch.stack([weights[name] for weights in found]) for name in found[0]}


@each_network
def test_outputs_and_gradients_equal_those_of_torch_nn(network):
    models, inputs = random_models(network)
    weights = {name: weight.requires_grad_() for name, weight in stacked(models).items()}
    assert {name: weight.shape[1:] for name, weight in weights.items()} == {
        name: parameter[:2] for name, parameter in network.layout.items()
    }
    expected = torch.stack([model(windows) for model, windows in zip(models, inputs, strict=True)])
    found = network(weights, inputs)
    torch.testing.assert_close(found, expected)
    direction = torch.randn_like(found)
    expected.backward(direction)
    found.backward(direction)
    gradients = {name: weight.grad for name, weight in weights.items()}
    torch.testing.assert_close(gradients, stacked(models, lambda p: p.grad), atol=2e-5, rtol=1e-4)


@each_network
def test_bfloat16_follows_float32(network):
    models, inputs = random_models(network)
    results = []
    for dtype in (torch.float32, torch.bfloat16):
        weights = {name: weight.to(dtype).requires_grad_() for name, weight in stacked(models).items()}
        estimates = network(weights, inputs.to(dtype))
        gradients = torch.autograd.grad(estimates.sum(), list(weights.values()))
        results.append((estimates.float(), torch.cat([gradient.flatten() for gradient in gradients]).float()))
    for exact, rounded in zip(*results, strict=True):
        assert (exact - rounded).norm() < 0.08 * exact.norm()


@each_network
def test_the_gradient_with_dropout_is_that_of_the_dropped_network(network):
    models, inputs = random_models(network, count=2)
    weights = {name: weight.double().requires_grad_() for name, weight in stacked(models).items()}
    starts = STARTS - torch.randint(1, 5, (len(network.masks), 2))
    pool = mask_pool(0, 0.3, 7 * max(network.masks), torch.float64, inputs.device)

    def run(*values):
        dropout = Dropout(pool, starts)
        estimates = network(dict(zip(weights, values, strict=True)), inputs.double(), dropout)
        assert dropout.drawn == len(starts)
        return estimates

    assert not torch.allclose(run(*weights.values()), network(weights, inputs.double()))
    assert torch.autograd.gradcheck(run, tuple(weights.values()), eps=1e-7, fast_mode=True)


def test_attention_is_the_last_months_by_lag():
    network = NETWORKS["transformer"]
    (model,), inputs = random_models(network, count=1)
    tokens, expected = model.embed(inputs[0]) + model.positions, []
    for layer in model.encoder.layers:
        expected.append(layer.self_attn(tokens, tokens, tokens)[1][:, -1].mean(0).flip(0))
        tokens = layer(tokens)
    torch.testing.assert_close(network.explain(stacked([model]), inputs)[1][0], torch.stack(expected))


def test_the_papers_transformer_has_half_a_million_weights():
    plain = sum(parameter.numel() for parameter in plain_network(Transformer(1)).parameters())
    assert sum(sizes(Transformer(1).layout)) == plain - 4 * 128 == 529_793  # less the keys' idle biases


@each_network
def test_learns_a_planted_lag(network):
    torch.manual_seed(0)
    inputs = torch.randn(1, 90, 12, 1).expand(-1, -1, -1, network.kernel**2 * network.predictors)
    targets = inputs[:, :, -1, 0] + 0.5 * inputs[:, :, -2, 0]
    fitting, stopping = (Samples(inputs[:, part], targets[:, part]) for part in (slice(70), slice(70, None)))
    trained = train(network, Schedule(0.02, epochs=40, patience=40), [0], fitting, stopping)
    assert trained.loss < 0.4 * stopping.targets.var()
