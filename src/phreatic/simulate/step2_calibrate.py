"""Fit every member of one well's ensemble to its readings, all in the same passes over the weather."""

from typing import NamedTuple

import numpy as np

from phreatic.hydrology.stores import HEAD_STORES, MAX_LANES, STORES, run_stores, settled_stores
from phreatic.simulate.drivers import Drivers, Effect
from phreatic.simulate.ensemble import Ensemble, Land
from phreatic.simulate.gains import SEASON_SD, Regression, Solution
from phreatic.simulate.step1_records import Record
from phreatic.simulate.structures import FOLLOWED, MOST_FREE, SEARCHED, USUAL, parameter_values

MOST_READINGS = 350
LEAD_IN_DAYS = 2200
"""The search runs the weather from so long before the first reading."""
STEPS, FINAL_STEPS = 6, 8
"""Of the search before a test, and of the one on all readings. More steps predict no better."""
POSITION_SD = 1.5
RECENT_DAYS = 730
"""Heads are set to the level of about so many days, since ground and pumping change."""
WEIGHT_POWER = 3.0
"""A member's weight falls with this power of its mean squared error."""
DAMPING = 0.005
_NUDGE, _LONGEST_STEP = 0.02, 1.5
_AQUIFER, _LAYERS = STORES[HEAD_STORES].index("aquifer"), ["_layer" in name for name in STORES[HEAD_STORES]]
_MEMBER = np.arange(len(USUAL))[:, None]
_NUDGES = np.zeros((MOST_FREE + 1, *USUAL.shape))
_NUDGES[np.arange(1, MOST_FREE + 1), _MEMBER, SEARCHED] = _NUDGE


class Calibration(NamedTuple):
    ensemble: Ensemble
    position: np.ndarray | None
    """Where the search ended, for a later one to start from."""
    cost: float


class _Trial(NamedTuple):
    """The first axis is the member."""

    position: np.ndarray
    scale: np.ndarray
    """Standardises each store, and is 0 for those that the member does not follow."""
    fitted: np.ndarray
    """(member, row): what the stores add to the head."""
    slopes: np.ndarray
    """(member, row, parameter): how the whitened head changes with each position."""
    cost: np.ndarray


def calibrate(
    record: Record,
    drivers: Drivers,
    effects: dict[str, Effect],
    spread_m: float,
    start: np.ndarray | None = None,
    steps: int = STEPS,
) -> Calibration:
    """The ensemble's level is left to the caller, who knows the well's noise."""
    record = record.take(record.evenly(MOST_READINGS))
    regression = Regression(record, drivers, effects, spread_m)
    if drivers.weather is None:
        solution = regression.solve_alone()
        land, position, fitted, cost = None, None, np.zeros((1, 1)), solution.cost
    else:
        at = record.day - drivers.first_day
        first = max(at[0] - LEAD_IN_DAYS, 0)
        weather = np.ascontiguousarray(drivers.weather[:1, :, first : at[-1] + 1])
        trial, solution = _search(regression, weather, at - first, USUAL if start is None else start, steps)
        position, fitted, cost = trial.position, trial.fitted, trial.cost
        parameters = parameter_values(position).T
        gain_m = solution.gains[:, -FOLLOWED.shape[1] :] * trial.scale * spread_m
        land = Land(parameters, settled_stores(weather, parameters), gain_m.T)

    gains = solution.gains[:, : regression.design.shape[1]]
    misfit = (regression.target - gains @ regression.design.T - fitted).var(axis=1)
    weight = (misfit + 1 / len(record.day)) ** -WEIGHT_POWER
    weight /= weight.sum()
    recent = record.days_each() * np.exp((record.day - record.day[-1]) / RECENT_DAYS)
    responses = regression.responses(solution, weight, recent / recent.sum())
    season_m = spread_m * gains[:, 1 : 1 + len(SEASON_SD)].T
    ensemble = Ensemble(
        effects, int(record.day[-1]), land, responses, season_m, np.zeros(len(weight)), weight
    )
    return Calibration(ensemble, position, float(cost @ weight))


def halfway_back(position: np.ndarray | None) -> np.ndarray | None:
    """A start for more readings: it keeps what a search has found, and leaves the niche that it ended in."""
    return None if position is None else (position + USUAL) / 2


def _search(
    regression: Regression, weather: np.ndarray, at: np.ndarray, position: np.ndarray, steps: int
) -> tuple[_Trial, Solution]:
    """Levenberg-Marquardt steps. A member whose step fails keeps its place and takes a shorter one."""
    best, solution = _try(regression, weather, at, position, None)
    damping = np.full(len(position), DAMPING * regression.count)
    for step in range(steps):
        moved = best.position.copy()
        moved[_MEMBER, SEARCHED] += _step(regression, best, solution, damping)
        trial, solved = _try(regression, weather, at, moved, solution, slopes=step < steps - 1)
        worse = trial.cost >= best.cost
        for new, old in zip((*trial, *solved), (*best, *solution), strict=True):
            new[worse] = old[worse]
        best, solution, damping = trial, solved, damping * np.where(worse, 6, 1 / 3)
    return best, solution


def _try(
    regression: Regression,
    weather: np.ndarray,
    at: np.ndarray,
    position: np.ndarray,
    last: Solution | None,
    slopes: bool = True,
) -> tuple[_Trial, Solution]:
    members, sets = len(position), len(_NUDGES) if slopes else 1
    lanes = min(members * sets, MAX_LANES)
    parameters = (
        parameter_values(position + _NUDGES[:sets]).swapaxes(0, 1).reshape(-1, lanes, position.shape[1])
    )
    kept = run_stores(weather, parameters.mT, at)
    kept = kept.reshape(*kept.shape[:3], -1, sets).transpose(1, 0, 3, 2, 4)  # (row, run, member, store, set)
    stores = kept[..., 0].astype(float, order="C").reshape(len(at), members, -1)
    stores -= stores.mean(axis=0)
    size = np.sqrt(np.einsum("rms,rms->ms", stores, stores) / len(at)) + 1e-3
    size[:, _LAYERS] = size[:, _AQUIFER, None]
    scale = FOLLOWED / size
    solution = regression.solve(stores * scale, last)
    gain = solution.gains[:, -scale.shape[1] :] * scale
    if slopes:
        heads = gain.astype("float32").reshape(*kept.shape[1:3], 1, -1) @ kept
        heads = heads.reshape(len(at), members, sets)
        slope = regression.whiten(heads[..., 1:] - heads[..., :1]) / _NUDGE
    else:
        slope = np.empty((members, len(at), MOST_FREE))
    cost = solution.cost + (((position - USUAL) / POSITION_SD) ** 2).sum(axis=1)
    return _Trial(position, scale, np.einsum("rms,ms->mr", stores, gain), slope, cost), solution


def _step(regression: Regression, trial: _Trial, solution: Solution, damping: np.ndarray) -> np.ndarray:
    """The gains that are not held at zero will adjust, so what they can do is taken out of the slopes."""
    active, slopes = solution.gains != 0, trial.slopes
    shared = (
        np.concatenate([regression.fixed.T @ slopes, solution.stores.mT @ slopes], axis=1) * active[..., None]
    )
    normal = np.where(active[:, None] & active[..., None], solution.normal, np.eye(active.shape[1]))
    variance = solution.variance[:, None, None]
    curvature = (slopes.mT @ slopes - shared.mT @ np.linalg.solve(normal, shared)) / variance
    curvature += (POSITION_SD**-2 + damping[:, None, None]) * np.eye(MOST_FREE)
    pull = (trial.position - USUAL)[_MEMBER, SEARCHED, None] / POSITION_SD**2
    step = np.linalg.solve(curvature, slopes.mT @ solution.error[..., None] / variance - pull)
    return step[..., 0].clip(-_LONGEST_STEP, _LONGEST_STEP)
