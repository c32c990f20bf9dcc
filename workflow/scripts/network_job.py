"""What the rules that train networks share."""

from pathlib import Path
from typing import Any

from phreatic.files.netcdf import read_netcdf
from phreatic.reconstruct.networks.trainer import Trainer
from phreatic.training.devices import choose_device


def open_trainer(rule: Any) -> Trainer:
    return Trainer(
        model=rule.wildcards.model,
        predictors=read_netcdf(rule.input.predictors)["value"],
        targets_m=read_netcdf(rule.input.targets)["level_anomaly"],
        schedule=rule.params.schedule,
        folder=Path(rule.params.chunks),
        code=rule.params.code,
        device=choose_device(rule.resources.gpu),
        precision=rule.params.precision,
        threads=rule.threads,
    )
