"""The paper's five networks. The config and the rules read this table too, so it imports no torch."""

from typing import Literal, NamedTuple, NotRequired, TypedDict

from phreatic.training.memory import CPU_BATCH_BYTES, HOST_BATCH_BYTES, MAX_BATCH

NetworkName = Literal["transformer", "transformer_kfea", "dsff_transformer", "dsff_transformer_kfea", "lstm"]

WINDOW = 12
"""How many months of predictors a network sees for each estimate."""
LONGEST_RECORD_MONTHS = 300  # about all that GRACE has
MAX_THREADS = 8  # of one job, since each needs memory of its own


class Settings(TypedDict):
    """A learning rate, and the shape of one network: the fields of `Transformer` or `Lstm`."""

    learning_rate: float
    dim: int
    layers: int
    heads: NotRequired[int]
    kernel: NotRequired[int]
    ratio: NotRequired[int]


class Architecture(NamedTuple):
    family: Literal["transformer", "lstm"]
    config_keys: dict[str, str]
    """For each setting of its shape, the key under `reconstruct.network` that gives it."""
    paper_learning_rate: float

    @property
    def has_attention(self) -> bool:
        return self.family == "transformer"


_ENCODER = {"dim": "dim", "layers": "layers", "heads": "heads"}
_DSFF, _KFEA = {"kernel": "kernel"}, {"ratio": "ratio"}
ARCHITECTURES: dict[NetworkName, Architecture] = {
    "transformer": Architecture("transformer", _ENCODER, 1e-4),
    "transformer_kfea": Architecture("transformer", _ENCODER | _KFEA, 5e-5),
    "dsff_transformer": Architecture("transformer", _ENCODER | _DSFF, 1e-4),
    "dsff_transformer_kfea": Architecture("transformer", _ENCODER | _DSFF | _KFEA, 1e-4),
    "lstm": Architecture("lstm", {"dim": "lstm_dim", "layers": "lstm_layers"}, 2e-3),
}


def host_memory_mb(candidates: list[Settings], threads: int) -> int:
    """What the networks need of the host, beside torch and the data, on a GPU or on `threads` cores."""
    needs = []
    for settings in candidates:
        dim, layers = settings["dim"], settings["layers"]
        weight_bytes = 4 * (8 * layers + 3) * dim**2  # a layer of either family has about 8 dim² weights
        activation_bytes = 4 * LONGEST_RECORD_MONTHS * WINDOW * layers * 30 * dim
        on_cores = threads * max(2 * CPU_BATCH_BYTES, 10 * weight_bytes + activation_bytes)
        on_gpu = 2 * min(MAX_BATCH * weight_bytes, HOST_BATCH_BYTES)
        needs.append(max(on_cores, on_gpu))
    return round(max(needs) / 1e6)
