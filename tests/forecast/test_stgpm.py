"""The networks against plain torch, and their search."""

import runpy
from pathlib import Path

import pytest
import torch
from well_network import TEST, TINY_NETWORK, make_network, make_record

from phreatic.config.file import read_config
from phreatic.config.forecast import ABLATIONS, Forecast, ForecastNetwork
from phreatic.forecast.fitting import fit_models
from phreatic.forecast.models import make_model
from phreatic.forecast.networks.examples import Examples
from phreatic.forecast.networks.gru import GRU
from phreatic.forecast.networks.model import search_grid
from phreatic.forecast.networks.stgpm import STGPM
from phreatic.forecast.panel import Panel

ROOT = Path(__file__).parents[2]
make_problem = runpy.run_path(str(ROOT / "benchmarks" / "stgpm.py"))["make_problem"]


@pytest.fixture(scope="module")
def panel():
    return Panel(make_record(*make_network(years=4))[0])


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
@pytest.mark.parametrize("ablation", ["", "no_graph", "one_scale"])
def test_what_each_variant_can_see(aggregator, ablation):
    batch = make_problem(hidden=6)[2].batch(torch.tensor([100]), torch.tensor([0]))
    network = STGPM(batch.sequence.shape[1], batch.nodes.shape[-1], 16, 1, aggregator, ablation).eval()
    sequence, nodes = torch.autograd.grad(network(batch._make(x.requires_grad_() for x in batch)), batch)
    assert nodes[4:].any() == (ablation != "no_graph")
    assert sequence[:26].any() == (ablation != "one_scale")


def test_the_search_picks_the_rate_that_learns_and_ablations_keep_it(panel):
    settings = ForecastNetwork(
        **TINY_NETWORK | {"learning_rate": [1e-7, 0.02], "batch_size": 32}
    ).model_dump()
    fits = dict(fit_models(["stgpm", *ABLATIONS], panel, 0, settings))

    assert fits["stgpm"].tables["search"]["selected"].tolist() == [False, True]
    assert all(fits[name].tables["search"]["learning_rate"].tolist() == [0.02] for name in ABLATIONS)
    assert len({fit.changes["hindcast"].sum().item() for fit in fits.values()}) == 5


def test_training_stops_when_validation_stalls(panel):
    settings = ForecastNetwork(**TINY_NETWORK | {"epochs": 100, "patience": 2, "learning_rate": 0.1})
    model = make_model("gru", 0, settings.model_dump())
    model.validate(panel)
    assert len(model.history()["losses"]) == model.chosen["epochs"] + 2 < 100


def test_the_papers_overlay_gives_its_grids():
    overlay = read_config(ROOT / "config" / "papers" / "jinan.yaml")["forecast"]
    settings = Forecast(test=TEST, **overlay).network.model_dump()
    assert [len(search_grid(model, settings)) for model in ("stgpm", "gru")] == [3 * 4 * 3, 3 * 4 * 2 * 3]
