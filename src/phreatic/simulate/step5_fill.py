"""Daily heads given all readings: a well's own, and those of the wells that move with it.

The well's residuals are regressed on its neighbours' residuals and heads. A Kalman smoother then carries
what is left across each gap, so the filled record passes through the readings.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from phreatic.arrays import rows_by_gaps
from phreatic.interpolation.distance import nearest
from phreatic.simulate.noise import Kalman, Noise
from phreatic.simulate.step1_records import Network, Record
from phreatic.simulate.step3_validate import WellFit, unread_share, widening_between
from phreatic.simulate.step4_heads import Heads

CANDIDATES, NEIGHBOURS = 80, 10
MEMORY_DAYS = (5, 30)
"""Heads are also felt with these delays."""
CLOSEST, CLOSEST_PENALTIES, FURTHER_PENALTIES = 3, (200, 10, 10, 10), (300, 300, 300, 300)
"""Ridge penalties of a neighbour's residual, and of its head as it is and as it is felt later."""
OWN_PENALTY, STRICTNESS = 10, (0.1, 0.3, 1, 3, 30)
GAP_NOISE = Noise(0.05, np.array([0.2, 0.5, 0.5, 1]))
"""Weighs the regression towards the movements that last as long as gaps do."""
MIN_READINGS, MOST_READINGS, FOLDS, BLOCK_DAYS = 20, 800, 5, 30
WIDENING = 1.2
"""Errors in hidden stretches of real records, over those that the noise predicts."""
_FELT = 1 + len(MEMORY_DAYS)
_PER_NEIGHBOUR = 1 + _FELT


class Alone(NamedTuple):
    """A well filled from its own readings, on every day."""

    heads: Heads
    residual_m: np.ndarray
    away_days: np.ndarray
    """To the nearest reading."""
    usual_gap_days: float

    def read_about(self, at: np.ndarray) -> np.ndarray:
        return self.away_days[at] <= max(self.usual_gap_days, 5)


class Filled(NamedTuple):
    head_m: np.ndarray
    sd_m: np.ndarray
    noise: Noise
    """What the neighbours leave unexplained."""
    neighbours: np.ndarray


def smoother(noise: Noise, record: Record, day: np.ndarray) -> Kalman:
    unread = np.full(len(day), np.inf)
    unread[record.day - day[0]] = 0
    return Kalman(noise, day, unread, 10 * noise.wander_m2.sum())


def fill_alone(record: Record, fitted: WellFit, heads: Heads, day: np.ndarray) -> Alone:
    at, residual_m = record.day - day[0], np.zeros((len(day), 1))
    residual_m[at, 0] = record.head_m - heads.head_m[at]
    residual_m = smoother(fitted.fit.noise, record, day).smooth(residual_m)[:, 0]
    following = np.searchsorted(record.day, day)
    away = np.abs(record.day[np.clip([following - 1, following], 0, len(at) - 1)] - day).min(axis=0)
    usual_gap = float(np.median(np.diff(at))) if len(at) > 1 else 0.0
    small = Heads(heads.head_m, *(part.astype("float32") for part in heads[1:]))
    return Alone(small, residual_m.astype("float32"), away.astype("float32"), usual_gap)


def candidate_wells(network: Network, wells: np.ndarray) -> np.ndarray:
    """(well, candidate): the nearest wells or, without coordinates, those next to it in the list."""
    points = network.sites[["lon", "lat"]].to_numpy(float, copy=True)
    unplaced = np.isnan(points).any(axis=1)
    points[unplaced] = np.column_stack([np.linspace(0, 1, unplaced.sum()), np.zeros(unplaced.sum())])
    return nearest(points[wells], points, CANDIDATES + 1)[1]


def fill(
    network: Network, well: int, fitted: WellFit, candidates: np.ndarray, alone: Callable[[int], Alone]
) -> Filled:
    record, own, day = network.records[well], alone(well), network.day
    at, head_m, noise = record.day - day[0], own.heads.head_m, fitted.fit.noise
    residual_m, rows = record.head_m - head_m[at], record.evenly(MOST_READINGS)
    weigher = Kalman(GAP_NOISE, record.day[rows], level_m2=1e6)
    others = {other: alone(other) for other in candidates.tolist() if other != well}
    # A well that was not read in the same years shows nothing of how the two move together.
    others = {other: one for other, one in others.items() if one.read_about(at[rows]).sum() >= MIN_READINGS}
    chosen = _moving_together(others, at[rows], residual_m[rows], weigher)

    filled_m, variance_m2 = head_m + own.residual_m, smoother(noise, record, day).variance_m2()
    if chosen:
        features = [column for other in chosen for column in _features(others[other])]
        features += _felt(head_m)  # a neighbour's head holds the weather too, which these can cancel
        columns = np.ascontiguousarray(np.transpose([*features, np.zeros(len(day))]))
        columns[at, -1] = residual_m
        columns[:, :-1] -= columns[at[rows], :-1].mean(axis=0)
        read_share = np.array([others[other].read_about(at[rows]).mean() for other in chosen])
        regression = _Ridge(weigher.whiten(columns[at[rows]])[1:], read_share)
        left_m = regression.left_out(columns[at, :-1], residual_m, rows)
        noise = Noise.fit(record.day, left_m, fitted.fit.noise.wander_m2.sum() / len(rows) ** 2)
        kalman = smoother(noise, record, day)
        smoothed = kalman.smooth(columns)
        gains, share = _gains_by_day(regression, own, [others[other] for other in chosen])
        helped_m = head_m + smoothed[:, -1] + np.einsum("dc,dc->d", (columns - smoothed)[:, :-1], gains)
        # Where no neighbour was read, the well's own noise is the better guide.
        filled_m += np.minimum(5 * share, 1) * (helped_m - filled_m)
        variance_m2 += share * (kalman.variance_m2() - variance_m2)
    # Far from the readings the parameters' doubt returns, and the interval nears that of the drivers alone.
    variance_m2 += noise.reading_m2 + unread_share(own.away_days) * own.heads.doubt_m2
    sd_m = widening_between(WIDENING, fitted.widening, own.away_days) * np.sqrt(variance_m2)
    filled_m[at], sd_m[at] = record.head_m, 0
    return Filled(filled_m, sd_m, noise, np.array(chosen, int))


def _felt(head_m: np.ndarray) -> list[np.ndarray]:
    head_m = head_m - head_m[0]
    return [head_m, *(lfilter([1 - kept], [1, -kept], head_m) for kept in np.exp(-1 / np.array(MEMORY_DAYS)))]


def _features(other: Alone) -> list[np.ndarray]:
    return [other.residual_m, *_felt(other.heads.head_m + other.residual_m)]


def _moving_together(
    others: dict[int, Alone], at: np.ndarray, residual_m: np.ndarray, weigher: Kalman
) -> list[int]:
    """The wells whose residuals best follow this one's."""
    if not others:
        return []
    whitened = weigher.whiten(np.array([other.residual_m[at] for other in others.values()] + [residual_m]).T)[
        1:
    ]
    size = np.linalg.norm(whitened, axis=0) + 1e-9
    agreement = whitened[:, -1] @ whitened[:, :-1] / (size[-1] * size[:-1])
    best = np.argsort(-agreement)[:NEIGHBOURS]
    return np.array(list(others))[best[agreement[best] > 1 / np.sqrt(len(at))]].tolist()


class _Ridge:
    """The last column on the others, with the strictness that best predicts stretches of time left out."""

    def __init__(self, whitened: np.ndarray, read_share: np.ndarray) -> None:
        """`read_share` is the share of the rows about which each neighbour was read."""
        neighbours = len(read_share)
        self.fold_ends = np.linspace(0, len(whitened), FOLDS + 1).astype(int)
        self.scale = 1 / (np.sqrt(np.mean(whitened[:, :-1] ** 2, axis=0)) + 1e-9)
        # Where a neighbour is not read its residual is flat, which must not make it look small.
        self.scale[: neighbours * _PER_NEIGHBOUR : _PER_NEIGHBOUR] *= np.sqrt(read_share)
        parts = np.split(whitened * np.append(self.scale, 1), self.fold_ends[1:-1])
        folds = np.array([part.T @ part for part in parts])
        self.products = folds.sum(axis=0)
        rest, penalty = self.products - folds, np.diag(self._penalties(neighbours))
        tried = [
            np.linalg.solve(rest[:, :-1, :-1] + times * penalty, rest[:, :-1, -1:]) for times in STRICTNESS
        ]
        gains = np.concatenate(tried, axis=2)
        best = np.einsum("fcp,fcp->p", gains, folds[:, :-1, :-1] @ gains - 2 * folds[:, :-1, -1:]).argmin()
        self.strictness, self.fold_gains = STRICTNESS[best], gains[..., best] * self.scale

    def _penalties(self, neighbours: int) -> np.ndarray:
        each = [CLOSEST_PENALTIES if rank < CLOSEST else FURTHER_PENALTIES for rank in range(neighbours)]
        return np.concatenate([*each, np.full(_FELT, OWN_PENALTY)])

    def left_out(self, columns: np.ndarray, target: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The errors of gains that were fitted without each stretch, joined up where the stretches meet."""
        errors = target[:, None] - columns @ self.fold_gains.T
        fold = np.searchsorted(rows[self.fold_ends[1:-1]], np.arange(len(target)))
        steps = np.diff(errors, axis=0, prepend=errors[:1])
        return steps[np.arange(len(target)), fold].cumsum()

    def solve(self, present: np.ndarray) -> tuple[np.ndarray, float]:
        """The gains with only the `present` neighbours, and the sum of squares that they explain."""
        used = np.flatnonzero(np.append(np.repeat(present, _PER_NEIGHBOUR), np.ones(_FELT)))
        gains, right = np.zeros(len(self.scale)), self.products[used, -1]
        penalty = self.strictness * np.diag(self._penalties(present.sum()))
        gains[used] = np.linalg.solve(self.products[np.ix_(used, used)] + penalty, right)
        return gains * self.scale, float(gains[used] @ right) * present.any()


def _gains_by_day(regression: _Ridge, own: Alone, neighbours: list[Alone]) -> tuple[np.ndarray, np.ndarray]:
    """Each day's gains on the neighbours read about then, and the share of all neighbours' help in them."""
    days = len(own.away_days)
    starts, unread = np.arange(0, days, BLOCK_DAYS), own.away_days > 0
    near_days = [np.minimum(0.6 * own.away_days, max(other.usual_gap_days, 5)) for other in neighbours]
    too_far = unread * (np.array([other.away_days for other in neighbours]) - near_days)
    present = np.add.reduceat(too_far, starts, axis=1).T <= 0
    solved = np.empty((len(starts), len(regression.scale) + 1))
    for blocks, pattern in rows_by_gaps(present):
        solved[blocks, :-1], solved[blocks, -1] = regression.solve(pattern)
    solved[:, -1] = (solved[:, -1] / max(regression.solve(np.ones(len(neighbours), bool))[1], 1e-30)).clip(
        0, 1
    )
    # Gains change gradually from block to block, so that the record has no steps.
    place = (np.arange(days) / BLOCK_DAYS - 0.5).clip(0, len(starts) - 1)
    block = place.astype(int)
    daily = solved[block] + (place - block)[:, None] * np.diff(solved, axis=0, append=solved[-1:])[block]
    return daily[:, :-1], daily[:, -1]
