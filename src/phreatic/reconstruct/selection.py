"""Which model, or blend of two, gives the published levels."""

import pandas as pd
import xarray as xr

from phreatic.evaluation.scores import skill
from phreatic.reconstruct.validation import common_ground

CLIMATOLOGIES = ("climatology", "pooled_climatology")
# Validation is noisy, so the more elaborate candidate must win by this much skill.
MARGIN = 0.02


def members(candidate: str) -> list[str]:
    """`kriging+idw/pooled+lstm` is the mean of `kriging/pooled` and `idw/lstm`."""
    methods, models = (part.split("+") for part in candidate.split("/"))
    return [f"{method}/{model}" for method, model in zip(methods, models, strict=True)]


def is_climatology(candidate: str) -> bool:
    return _model(candidate) in CLIMATOLOGIES


def select(comparison: xr.Dataset, has_storage: bool) -> tuple[str, xr.Dataset]:
    """The winner, and the comparison with the blend of the two best models added.

    Without storage in every month to estimate, the regression on it is scored but cannot win.
    """
    merit = _merits(comparison)
    eligible = (candidate for candidate in merit if has_storage or _model(candidate) != "regression")
    ranked = sorted(eligible, key=merit.__getitem__, reverse=True)
    seasonal = next(filter(is_climatology, ranked))
    best, *others = (candidate for candidate in ranked if not is_climatology(candidate))
    if runner_up := next((other for other in others if _model(other) != _model(best)), None):
        blend = "/".join(map("+".join, zip(best.split("/"), runner_up.split("/"), strict=True)))
        estimate_m = comparison["estimate_m"]
        mean_m = estimate_m.sel(candidate=[best, runner_up]).mean("candidate", skipna=False)
        estimate_m = xr.concat([estimate_m, mean_m.expand_dims(candidate=[blend])], "candidate")
        comparison = comparison.drop_dims("candidate").assign(estimate_m=estimate_m)
        merit = _merits(comparison)
        best = blend if merit[blend] > merit[best] + MARGIN else best
    return best if merit[best] > merit[seasonal] + MARGIN else seasonal, comparison


def _model(candidate: str) -> str:
    return candidate.partition("/")[2]


def _merits(comparison: xr.Dataset) -> dict[str, float]:
    """Median skill over wells, averaged over the tests by their numbers of wells."""
    observed_m, climatology_m = comparison["observed_m"].values, comparison["climatology_m"].values
    merit = {}
    for one in common_ground(comparison)["estimate_m"]:
        tests = [
            pd.Series(skill(estimate_m, observed_m, climatology_m)).dropna() for estimate_m in one.values
        ]
        total = sum(len(wells) * wells.median() for wells in tests if len(wells))
        merit[one.candidate.item()] = total / max(sum(map(len, tests)), 1)
    return merit
