"""The reconstruction of monthly levels."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, PositiveFloat, field_validator

from phreatic.config.base import OneOrMore, Section
from phreatic.config.network import NETWORKS, Network

BASELINES = ("climatology", "pooled_climatology", "regression")
WELL_MODELS = ("pooled", *BASELINES)


def _month(value: Any) -> str:
    # YAML turns an unquoted 2015.10 into the number 2015.1, which cannot be told from January.
    found = not isinstance(value, float) and re.fullmatch(
        r"(\d{4})[-/.](\d\d?)([-/.]\d\d?)?", str(value).strip()
    )
    if not found or not 1 <= int(found[2]) <= 12:
        raise ValueError(f"{value} is not a month; write it as YYYY-MM")
    return f"{found[1]}-{int(found[2]):02d}"


def _in_order(period: tuple[str, str]) -> tuple[str, str]:
    if period[0] > period[1]:
        raise ValueError(f"{period[0]} is after {period[1]}; give the first month, then the last")
    return period


Month = Annotated[str, BeforeValidator(_month)]
Period = Annotated[tuple[Month, Month], AfterValidator(_in_order)]
Predictor = Literal["tws", "gws", "soil", "snow", "rain", "drainage", "evaporation", "temperature", "season"]
Model = Literal[
    "pooled", "transformer", "transformer_kfea", "dsff_transformer", "dsff_transformer_kfea", "lstm"
]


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

    @field_validator("predictors", "interpolation", "models")
    @classmethod
    def _once_each(cls, names: list[str]) -> list[str]:
        return list(dict.fromkeys(names))

    @field_validator("predictors")
    @classmethod
    def _more_than_season(cls, names: list[str]) -> list[str]:
        if names == ["season"]:
            raise ValueError("season alone is climatology, which is always fitted; add tws or gws")
        return names

    @property
    def networks(self) -> list[str]:
        return [model for model in self.models if model in NETWORKS]
