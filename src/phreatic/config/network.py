"""The per-pixel networks."""

from phreatic.config.base import Section

NETWORKS = ("transformer", "transformer_kfea", "dsff_transformer", "dsff_transformer_kfea", "lstm")


class Network(Section):
    dim: int = 128
    layers: int = 4
    heads: int = 4
    epochs: int = 200
    patience: int = 75
