"""How the errors at different wells and horizons go together, as they did in the validation weeks."""

from dataclasses import dataclass

import numpy as np

from phreatic.files.stored import Stored
from phreatic.forecast.inputs.panel import Panel
from phreatic.forecast.inputs.record import ForecastRecord
from phreatic.forecast.inputs.scaling import rows_of
from phreatic.forecast.step4_intervals import ForecastIntervals

MAX_DRAWS = 130


@dataclass(frozen=True, eq=False, repr=False)
class JointErrors(Stored):
    wells: np.ndarray
    draws: np.ndarray
    """Shaped (draw, horizon, well), with a root mean square of one over the draws. Each is one origin's."""

    def at(self, panel: Panel) -> np.ndarray:
        """The draws at the panel's wells. A new well errs as its nearest neighbour does."""
        row = rows_of(self.wells, panel.wells)
        return self.draws[..., np.where(row < 0, row[panel.neighbour[:, 0]], row)]


def joint_errors(
    record: ForecastRecord, change: np.ndarray, intervals: ForecastIntervals, seed: int
) -> JointErrors:
    """From a hindcast that begins with the validation origins."""
    panel, targets = record.panel, record.validation_changes
    change, week = change[: len(targets)], np.arange(len(panel.weeks))[record.validation_origins, None]
    errors = (targets - change) / intervals.size(panel, change, week)
    known = np.isfinite(errors).any(axis=-1)
    # The last origins lack their far horizons, which lie in the test period.
    known[max(len(known) - panel.horizon, 1) :] &= not known[: -panel.horizon].any()
    origins = np.flatnonzero(known.any(axis=1))
    origins = origins[:: -(-len(origins) // MAX_DRAWS)]

    draws, rng = _bridged(errors[origins]), np.random.default_rng(seed)
    # A well that was not read borrows the errors of a random one that was. That keeps the network's mean
    # correlation, and errs toward wide intervals.
    for draw, read in zip(draws, known[origins], strict=True):
        draw[~read] = draw[rng.choice(np.flatnonzero(read), (~read).sum())]
    draws /= np.sqrt(np.mean(draws**2, axis=0)).clip(1e-9)
    return JointErrors(panel.wells, draws.swapaxes(1, 2).astype("float32"))


def _bridged(errors: np.ndarray) -> np.ndarray:
    """A horizon without a reading takes the error at the nearest one with."""
    horizon = np.arange(errors.shape[-1])
    nearest_first = np.argsort(np.abs(horizon[:, None] - horizon), axis=0, kind="stable")
    bridged = errors.copy()
    for others in nearest_first[1:]:
        bridged = np.where(np.isnan(bridged), errors[..., others], bridged)
    return bridged
