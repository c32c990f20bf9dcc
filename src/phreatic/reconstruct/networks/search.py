"""The paper's grid search, judged on each fit's early-stopping months instead of on the test months."""

import numpy as np
import pandas as pd
import torch

from phreatic.reconstruct.networks.architectures import Settings
from phreatic.reconstruct.networks.trainer import Chunk, Trainer


def search_grid(trainer: Trainer, candidates: list[Settings], pixels: int, label: str) -> pd.DataFrame:
    """Try every candidate on up to `pixels` pixels. No fit's choice sees the months that test it."""
    trials = {}
    for fit in trainer.fits:
        trainable = trainer.trainable(fit)
        sample = np.array(
            [run[len(run) // 2] for run in np.array_split(trainable, min(pixels, len(trainable)))]
        )
        for number, settings in enumerate(candidates):
            trials[fit, number] = trainer.plan(fit, settings, sample, keeps="nothing")
    trainer.run([chunk for chunks in trials.values() for chunk in chunks], label)
    table = pd.DataFrame(
        {"fit": fit, "candidate": number} | dict(candidates[number]) | _scores(chunks)
        for (fit, number), chunks in trials.items()
    )
    return table.assign(
        learning_rate=table["learning_rate"].map("{:g}".format),  # as text, or tables would round it away
        selected=table.index.isin(table.groupby("fit")["validation_rmse_m"].idxmin()),
    )


def _scores(chunks: list[Chunk]) -> dict[str, float]:
    trained = [chunk.read() for chunk in chunks]
    error = torch.cat([part.stopping_mse_m2 for part in trained])
    variance = torch.cat([part.stopping_variance_m2 for part in trained])
    return {
        "pixels": len(error),
        "validation_rmse_m": float(error.mean().sqrt()),
        "validation_r2": float(1 - error.sum() / variance.sum()) if variance.any() else np.nan,
    }


def chosen_settings(table: pd.DataFrame, candidates: list[Settings]) -> dict[str, Settings]:
    """Each fit's winner in a table from `search_grid`."""
    return {row.fit: candidates[row.candidate] for row in table[table["selected"]].itertuples()}
