"""The per-pixel networks."""

from itertools import product
from typing import Annotated, Any, Literal, Self, cast

from pydantic import BeforeValidator, Field, model_validator

from phreatic.config.base import OneOrMore, Section
from phreatic.reconstruct.networks.architectures import ARCHITECTURES, NetworkName, Settings

NETWORKS = tuple(ARCHITECTURES)
MAX_CANDIDATES = 1000


def _for_each_network(value: Any) -> Any:
    return value if isinstance(value, dict) else dict.fromkeys(NETWORKS, value)


Dim = Annotated[int, Field(ge=2, le=512)]
Layers = Annotated[int, Field(ge=1, le=12)]
Heads = Annotated[int, Field(ge=1, le=32)]
Kernel = Literal[3, 5]
Ratio = Annotated[int, Field(ge=1, le=512)]
LearningRate = Annotated[float, Field(gt=0, le=1)]


class Search(Section):
    learning_rate: Annotated[
        dict[NetworkName, OneOrMore[LearningRate]], BeforeValidator(_for_each_network)
    ] = {}
    """Rates to try: one list for all networks, or a list for each by name."""
    dim: OneOrMore[Dim] | None = None
    """Transformer widths to try. A setting that is left out keeps its value in `network`."""
    layers: OneOrMore[Layers] | None = None
    """Numbers of encoder layers to try."""
    heads: OneOrMore[Heads] | None = None
    """Numbers of attention heads to try."""
    kernel: OneOrMore[Kernel] | None = None
    """DSFF neighbourhoods to try."""
    ratio: OneOrMore[Ratio] | None = None
    """KFEA compression ratios to try."""
    pixels: Annotated[int, Field(ge=1)] = 32
    """How many pixels, spread over the region, each combination is tried on."""


class Network(Section):
    dim: Dim = 128
    """Width of the Transformers; a multiple of `heads`. The feed-forward layer is twice as wide."""
    layers: Layers = 4
    """Encoder layers of the Transformers."""
    heads: Heads = 4
    """Attention heads of the Transformers."""
    kernel: Kernel = 3
    """Side of the square of pixels that DSFF sees."""
    ratio: Ratio = 16
    """By how much KFEA compresses the channels."""
    lstm_dim: Dim = 64
    """Width of the LSTM."""
    lstm_layers: Layers = 2
    """Layers of the LSTM."""
    epochs: Annotated[int, Field(ge=1, le=10_000)] = 200
    """The most passes over a pixel's months. The weights of its best pass are kept."""
    patience: Annotated[int, Field(ge=1, le=10_000)] = 75
    """A pixel stops after this many epochs without a lower error on the last fifth of its months."""
    learning_rate: Annotated[dict[NetworkName, LearningRate], BeforeValidator(_for_each_network)] = {}
    """Adam's rate: one number, or one for each network by name. Where none is given, the paper's:
    0.0001, but 0.00005 for `transformer_kfea` and 0.002 for `lstm`. Narrow networks need more."""
    dropout: Annotated[float, Field(ge=0, le=0.9)] = 0.1
    """Share of activations dropped in training."""
    search: Search | None = None
    """A grid search. Each fit takes the combination with the lowest error on its early-stopping months."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of the products in training. `auto` is bfloat16 from width 32 up, where the hardware has it.
    On a CPU, the LSTM's products are always in float32."""
    device: Literal["auto", "cpu"] = "auto"
    """`auto` trains on a GPU if there is one. With `cpu`, no job asks a cluster for a GPU."""
    jobs: Annotated[int, Field(ge=1, le=1000)] = 1
    """Training jobs for each network and interpolation. More share the pixels among a cluster's nodes."""

    def candidates(self, model: NetworkName) -> list[Settings]:
        """The settings that shape `model`: one set, or with a search every combination to try."""
        search, architecture = self.search or Search(), ARCHITECTURES[model]
        rate = self.learning_rate.get(model, architecture.paper_learning_rate)
        axes: dict[str, list[Any]] = {"learning_rate": search.learning_rate.get(model, [rate])}
        for setting, key in architecture.config_keys.items():
            axes[setting] = getattr(search, key, None) or [getattr(self, key)]
        return [
            cast(Settings, dict(zip(axes, values, strict=True)))
            for values in product(*map(dict.fromkeys, axes.values()))
        ]

    @model_validator(mode="after")
    def _check_candidates(self) -> Self:
        candidates = max(map(self.candidates, NETWORKS), key=len)
        if len(candidates) > MAX_CANDIDATES:
            raise ValueError(f"search has {len(candidates)} combinations; keep to {MAX_CANDIDATES}")
        for settings in self.candidates("transformer"):
            if settings["dim"] % settings["heads"]:
                raise ValueError(
                    "dim {dim} is not a multiple of heads {heads}; change one".format(**settings)
                )
        return self
