from pathlib import Path

import pytest
import yaml
from pydantic import ValidationError

from phreatic.config.network import NETWORKS, Network
from phreatic.config.reconstruct import Reconstruct
from phreatic.config.sources import Storage

OVERLAY = Path(__file__).parents[2] / "config" / "papers" / "yellow-river.yaml"


def test_the_defaults_are_the_papers_overlay():
    overlay = yaml.safe_load(OVERLAY.read_text())
    Storage(**overlay["storage"])
    paper = Reconstruct(
        training=("2018-10", "2023-10"), retrieval=("2003-04", "2018-09"), **overlay["reconstruct"]
    )
    assert paper.networks == list(NETWORKS)
    assert [paper.network.candidates(model) for model in NETWORKS] == list(
        map(Network().candidates, NETWORKS)
    )


def test_a_setting_reaches_only_the_networks_that_have_it():
    def changed(**settings):
        return [
            model
            for model in NETWORKS
            if Network(**settings).candidates(model) != Network().candidates(model)
        ]

    assert changed(kernel=5) == ["dsff_transformer", "dsff_transformer_kfea"]
    assert changed(ratio=8) == ["transformer_kfea", "dsff_transformer_kfea"]
    assert changed(lstm_dim=8) == changed(learning_rate={"lstm": 0.1}) == ["lstm"]
    assert changed(learning_rate="1e-2") == list(NETWORKS)  # YAML reads 1e-2 as text


def test_a_search_tries_each_combination_once():
    network = Network(search={"learning_rate": [0.1, 0.01], "dim": [8, 16, 8], "ratio": 4, "kernel": [3, 5]})
    assert [len(network.candidates(model)) for model in NETWORKS] == [4, 4, 8, 8, 2]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"dim": 30}, "dim 30 is not a multiple of heads 4"),
        ({"search": {"heads": [2, 3]}}, "dim 128 is not a multiple of heads 3"),
        ({"learning_rate": {"lsmt": 0.1}}, "lsmt"),
        ({"search": {"dim": list(range(4, 512, 4)), "ratio": list(range(1, 20))}}, "keep to 1000"),
    ],
)
def test_impossible_settings_are_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        Network(**settings)
