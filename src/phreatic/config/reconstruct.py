"""The reconstruction of monthly levels."""

from typing import Any, Literal, get_args

from pydantic import PositiveFloat

from phreatic.config.base import OneOrMore, Period, Periods, Section
from phreatic.config.network import NETWORKS, Network, NetworkName
from phreatic.interpolation.choices import VariogramModel

Predictor = Literal["tws", "gws", "soil", "snow", "rain", "drainage", "evaporation", "temperature", "season"]
Model = Literal["pooled", NetworkName]


class Reconstruct(Section):
    training: Period | None = None
    """First and last month that validation and the networks use, and whose mean the anomalies refer to. The
    pooled model learns from every reading. Without it: all the readings that the predictors cover."""
    retrieval: Period | None = None
    """First and last month to estimate, beside `training`. Without it: all the months of the predictors."""
    predictors: OneOrMore[Predictor | str] = ["tws", "soil", "rain", "drainage", "season"]
    """What the models see; only those named need cover both periods. Any variable of `weather` may be named,
    such as `pumping` or `precipitation_mm`. Without this key, its rain and its `predictors` join the default
    ones. `season` alone learns from the readings, and reaches the years before GRACE."""
    changes: Periods = []
    """Pairs of months between which to map the change, as in `[[2005-03, 2018-03]]`. Without it: from the
    first year to the last month."""
    interpolation: OneOrMore[Literal["kriging", "idw"]] = ["kriging", "idw"]
    """How wells are carried to pixels. Each model is fitted under each method."""
    variogram: VariogramModel = "spherical"
    """PyKrige's model of the variogram, for `kriging`."""
    models: OneOrMore[Model] = ["pooled"]
    """The candidates. Climatology, a straight line and a regression on storage always stand beside them."""
    max_distance_km: PositiveFloat | None = 150
    """Pixels farther than this from every well of their valley are left blank. `null` keeps them all."""
    network: Network = Network()
    """Size and training of the per-pixel networks."""

    @property
    def networks(self) -> list[str]:
        return [model for model in self.models if model in NETWORKS]

    @property
    def months(self) -> list[str] | None:
        """The ends of the periods, where `retrieval` settles which months are estimated."""
        return [*self.retrieval, *(self.training or ())] if self.retrieval else None

    @property
    def own_drivers(self) -> list[str] | None:
        """The predictors that come from the weather. None stands for its rain and further predictors."""
        named = [name for name in self.predictors if name not in get_args(Predictor)]
        return named if "predictors" in self.model_fields_set else None

    @property
    def of_training(self) -> dict[str, Any]:
        """The keywords of `reconstruct.plan.prepare_training`."""
        gridded = [name for name in self.predictors if name in get_args(Predictor)] or ["season"]
        return self.model_dump(include={"training", "max_distance_km"}) | {"names": gridded}

    @property
    def of_well_models(self) -> dict[str, Any]:
        """The keywords of `reconstruct.plan.complete_plan`."""
        return {
            "interpolations": self.interpolation,
            "variogram": self.variogram,
            "own_names": self.own_drivers,
        }
