"""The networks against plain torch, and their search."""

import runpy
from pathlib import Path

import pytest
import torch
from well_network import TEST, TINY_NETWORK, fit, make_network

from phreatic.config.file import read_config
from phreatic.config.forecast import ABLATIONS, Forecast
from phreatic.forecast.models.catalogue import make_methods
from phreatic.forecast.networks.examples import Examples
from phreatic.forecast.networks.gru import GRU
from phreatic.forecast.networks.stgpm import STGPM

ROOT = Path(__file__).parents[2]
make_problem = runpy.run_path(str(ROOT / "benchmarks" / "stgpm.py"))["make_problem"]


@pytest.fixture(scope="module")
def network():
    return make_network(years=4)


def assert_same_with_gradients(ours, theirs, our_weights, their_weights):
    torch.testing.assert_close(ours, theirs)
    direction = torch.randn_like(ours)
    torch.testing.assert_close(
        torch.autograd.grad(ours, our_weights, direction),
        torch.autograd.grad(theirs, their_weights, direction),
    )


def test_the_gru_is_torchs():
    gru = GRU(3, 5, num_layers=2).double()
    sequence = torch.randn(7, 3, 4, dtype=torch.double, requires_grad=True)
    weights = [sequence, *gru.parameters()]
    assert_same_with_gradients(gru(sequence), torch.nn.GRU.forward(gru, sequence.mT)[0].mT, weights, weights)


def test_stgpm_is_the_plain_network():
    ours, plain, examples = make_problem(hidden=6)
    batch = examples.batch(torch.tensor([0, 30, 200]), torch.tensor([4, 0, 9]), random=True)
    weights = ([weight for _, weight in sorted(network.named_parameters())] for network in (ours, plain))
    assert_same_with_gradients(ours.eval()(batch), plain.eval()(batch), *weights)


def test_neighbours_are_drawn_by_weight_over_two_hops():
    torch.manual_seed(0)
    ring = torch.tensor([[1, 2, 2], [2, 0, 0], [0, 1, 1]]), torch.tensor([[0.8, 0.2, 0.0]] * 3)
    examples = Examples(torch.arange(3.0).reshape(1, 3, 1), torch.tensor([0]), *ring, sampled=2)
    first = torch.zeros(4000, dtype=torch.long)
    nodes = examples.batch(first, first, random=True).nodes[..., 0]

    assert (nodes[1:3] == 1).float().mean() == pytest.approx(0.8, abs=0.02)
    assert (nodes[3:] == (nodes[1:3].repeat_interleave(2, dim=0) + 1) % 3).float().mean() == pytest.approx(
        0.8, abs=0.02
    )


@pytest.mark.parametrize("aggregator", ["pool", "mean", "lstm"])
@pytest.mark.parametrize(("graph", "three_scales"), [(True, True), (False, True), (True, False)])
def test_what_each_variant_can_see(aggregator, graph, three_scales):
    batch = make_problem(hidden=6)[2].batch(torch.tensor([100]), torch.tensor([0]))
    network = STGPM(
        batch.sequence.shape[1], batch.nodes.shape[-1], 16, 1, aggregator, graph, three_scales
    ).eval()
    sequence, nodes = torch.autograd.grad(network(batch._make(x.requires_grad_() for x in batch)), batch)
    assert nodes[4:].any() == graph
    assert sequence[:26].any() == three_scales


def test_the_search_picks_the_rate_that_learns_and_ablations_keep_it(network):
    settings = TINY_NETWORK | {"learning_rate": [1e-7, 0.02], "batch_size": 32}
    fitted = fit(*network, models="stgpm", ablations=True, network=settings)
    search, scores = fitted.search.set_index("model"), fitted.scores.query("test == 'test' and horizon == 1")
    variants = scores[scores["ablation_of"] == "stgpm"]

    assert search.loc["stgpm", "selected"].tolist() == [False, True]
    assert search.loc[list(ABLATIONS), "learning_rate"].tolist() == [0.02] * 4
    assert tuple(variants["model"]) == ABLATIONS and variants["weight"].eq(0).all()
    assert scores.query("model != 'blend'")["rmse_m"].is_unique


def test_training_stops_when_validation_stalls(network):
    settings = TINY_NETWORK | {"epochs": 100, "patience": 2, "learning_rate": 0.1}
    fitted = fit(*network, models="gru", network=settings)
    assert len(fitted.losses) == fitted.search["epochs"].item() + 2 < 100


def test_the_papers_overlay_gives_its_grids():
    overlay = read_config(ROOT / "config" / "papers" / "jinan.yaml")["forecast"]
    methods = make_methods(["stgpm", "gru"], Forecast(test=TEST, **overlay).network_settings, seed=0)
    assert [len(method.grid) for method in methods.values()] == [3 * 4 * 3, 3 * 4 * 2 * 3]
