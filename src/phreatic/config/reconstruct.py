"""The reconstruction of monthly levels."""

from typing import Literal

from pydantic import PositiveFloat, field_validator

from phreatic.config.base import OneOrMore, Period, Section
from phreatic.config.network import NETWORKS, Network, NetworkName

BASELINES = ("climatology", "pooled_climatology", "regression")
WELL_MODELS = ("pooled", *BASELINES)


Predictor = Literal["tws", "gws", "soil", "snow", "rain", "drainage", "evaporation", "temperature", "season"]
Model = Literal["pooled", NetworkName]


class Reconstruct(Section):
    training: Period
    """First and last month of the readings that the models learn from."""
    retrieval: Period
    """First and last month to estimate. It may run past training, to the latest GRACE month."""
    predictors: OneOrMore[Predictor] = ["tws", "soil", "rain", "drainage", "season"]
    """What the models see. Only those named need cover both periods."""
    interpolation: OneOrMore[Literal["kriging", "idw"]] = ["kriging", "idw"]
    """How wells are carried to pixels. Each model is fitted under each method."""
    models: OneOrMore[Model] = ["pooled"]
    """The candidates. Climatology and a regression on storage always stand beside them."""
    max_distance_km: PositiveFloat | None = 150
    """Pixels farther than this from every well are left blank. `null` keeps them all."""
    network: Network = Network()
    """Size and training of the per-pixel networks."""

    @field_validator("predictors")
    @classmethod
    def _more_than_season(cls, names: list[str]) -> list[str]:
        if names == ["season"]:
            raise ValueError("season alone is climatology, which is always fitted; add tws or gws")
        return names

    @property
    def networks(self) -> list[str]:
        return [model for model in self.models if model in NETWORKS]
