"""How a head follows pumping or a river: a weighted sum of reservoirs, from hours to decades.

With weights of one sign, such a sum approximates the responses of Theis, Hantush and a leaky river bank,
and the gamma response of von Asmuth et al. (2002, Water Resources Research 38, 1287).
"""

import numpy as np

from phreatic.compiled import compiled
from phreatic.hydrology.aquifer import reservoir_day

RESIDENCE_DAYS = np.array([0.5, 3, 12, 45, 150, 500, 1500, 4500, 13000])
"""Each has a single reservoir, and then two in a row, which answer late."""
MEAN_DELAY_DAYS = np.concatenate([RESIDENCE_DAYS, 2 * RESIDENCE_DAYS])


def run_responses(series: np.ndarray, days: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
    """Every response to `series` (run, day) on the rising `days`, shaped (run, day, response).

    `start` is (run, response). Without it, the responses begin at the first year's mean.
    """
    if days[0] < 0 or days[-1] >= series.shape[1]:
        raise IndexError("The days must lie within the series.")
    if start is None:
        start = series[:, :365].mean(axis=1, keepdims=True)
    state = np.array(np.broadcast_to(start, (len(series), len(MEAN_DELAY_DAYS))), float, order="C")
    kept = np.empty((len(series), len(days), len(MEAN_DELAY_DAYS)))
    rate = -np.expm1(-1 / RESIDENCE_DAYS)
    _run(np.require(series, float, ["C", "W"]), np.require(days, "int64", ["C", "W"]), rate, state, kept)
    return kept


@compiled
def _run(series: np.ndarray, days: np.ndarray, rate: np.ndarray, state: np.ndarray, kept: np.ndarray) -> None:
    count = len(rate)
    for run in range(len(series)):
        at = 0
        for day in range(days[-1] + 1):
            for one in range(count):
                state[run, one] = reservoir_day(state[run, one], series[run, day], rate[one])
                state[run, count + one] = reservoir_day(state[run, count + one], state[run, one], rate[one])
            if day == days[at]:
                for one in range(2 * count):
                    kept[run, at, one] = state[run, one]
                at += 1
