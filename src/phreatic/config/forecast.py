"""Weekly forecasts."""

from datetime import date
from math import prod
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from phreatic.config.base import OneOrMore, Section

BASELINES = ("persistence", "climatology", "autoregression")
NETWORKS = ("stgpm", "gru", "lstm")
ABLATIONS = ("stgpm_no_graph", "stgpm_one_scale", "stgpm_no_branch_attention", "stgpm_no_cross_attention")

Width = Annotated[int, Field(ge=2, le=256)]


class ForecastNetwork(Section):
    """Where keys hold lists, every combination is tried on the validation weeks; the best is refitted."""

    hidden: OneOrMore[Width] = [32]
    """Width of every layer."""
    learning_rate: OneOrMore[Annotated[float, Field(gt=0, le=1)]] = [0.005]
    """Adam's step size."""
    batch_size: OneOrMore[Annotated[int, Field(ge=1, le=4096)]] = [128]
    """Examples in each step."""
    sampled_neighbours: OneOrMore[Annotated[int, Field(ge=1, le=10)]] = [3]
    """Neighbours that STGPM draws at each of its two hops."""
    aggregator: OneOrMore[Literal["pool", "mean", "lstm"]] = ["pool"]
    """How STGPM sums up the neighbours; `pool` is max pooling."""
    baseline_layers: OneOrMore[Annotated[int, Field(ge=1, le=4)]] = [1]
    """Layers of `gru` and `lstm`."""
    baseline_hidden: OneOrMore[Width] | None = None
    """Width of `gru` and `lstm`, if not `hidden`."""
    epochs: int = Field(50, ge=1, le=1000)
    """The most epochs to train for."""
    patience: int = Field(6, ge=1)
    """Training stops after this many epochs without a better validation loss."""
    samples_per_epoch: int = Field(4096, ge=16)
    """An epoch draws at most this many examples, which bounds the time that many wells take."""
    device: Literal["auto", "cpu"] = "auto"
    """`auto` asks for a GPU, and takes the CPU if there is none."""

    @property
    def trials(self) -> int:
        """An upper bound on the combinations that one model tries."""
        return prod(len(values) for _, values in self if isinstance(values, list))


class Forecast(Section):
    test: tuple[date, date]
    """First and last day of the hindcast period. Nothing that is scored on it is fitted on it."""
    horizon: int = Field(12, ge=1, le=26)
    """Weeks ahead."""
    models: OneOrMore[Literal["ridge", "shrunk_ridge", "trees", "stgpm", "gru", "lstm"]] = [
        "ridge",
        "shrunk_ridge",
        "trees",
    ]
    """The candidates for the blend. Persistence, climatology and an autoregression always join them."""
    validation_share: float = Field(0.4, ge=0.1, le=0.6)
    """The last share of the readings before the test, five years at most. It sets blend and intervals."""
    unseen_wells: int = Field(0, ge=0)
    """Wells drawn at random, kept out of every scored fit, and scored apart."""
    neighbours: int = Field(5, ge=1, le=20)
    """Nearest wells that each well is linked to."""
    imputation: Literal["last", "stl"] = "last"
    """What models see in a missing week: the last reading, or that moved along earlier years' STL season."""
    max_missing_share: float | None = Field(None, gt=0, le=1)
    """Set aside wells that lack this share of the weeks before the test period, or more."""
    max_gap_weeks: int | None = Field(None, ge=0)
    """Set aside wells with a longer gap before the test period."""
    ablations: bool = False
    """Also train STGPM without each of its modules in turn."""
    network: ForecastNetwork = ForecastNetwork()
    """Size and training of `stgpm`, `gru` and `lstm`."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.test and self.test[0] > self.test[1]:
            raise ValueError(
                f"test: {self.test[0]} is after {self.test[1]}; give the first day, then the last"
            )
        if self.ablations and "stgpm" not in self.models:
            raise ValueError("ablations take STGPM apart; add stgpm to models, or drop ablations")
        return self

    @property
    def record_settings(self) -> dict:
        """What shapes the data that all models share."""
        return self.model_dump(exclude={"models", "ablations", "network"})

    @property
    def network_settings(self) -> dict:
        """What shapes the networks, if there are any."""
        return self.network.model_dump(exclude={"device"}) if set(self.models) & set(NETWORKS) else {}

    @property
    def fitted_settings(self) -> dict:
        """All that a fitted model depends on."""
        return self.model_dump() | {"network": self.network_settings}

    @property
    def candidates(self) -> list[str]:
        return [*BASELINES, *dict.fromkeys(self.models)]

    @property
    def jobs(self) -> dict[str, list[str]]:
        """The models that each job fits. Quick ones share a job; ablations take STGPM's tuned settings."""
        jobs: dict[str, list[str]] = {model: [model] for model in self.models if model in NETWORKS}
        if self.ablations:
            jobs["stgpm"] += ABLATIONS
        return {"statistical": [model for model in self.candidates if model not in NETWORKS]} | jobs
