"""The Kalman filter of each well's own movement, in time proportional to its readings.

A well's state is its wanders, then its coefficients. Readings are sorted by well and month, and those of
well `w` are `starts[w]` to `starts[w + 1]`. With `L` the Cholesky factor of the readings' own covariance,
`whiten` applies the inverse of `L`, and `weigh` that of its transpose (Durbin and Koopman 2012, Time Series
Analysis by State Space Methods, chapter 4).
"""

import numpy as np

from phreatic.compiled import compiled


@compiled
def factorise(
    starts: np.ndarray, design: np.ndarray, kept: np.ndarray, prior: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each reading's gain, and one over the standard deviation of its surprise.

    `design` (reading, state) turns a state into a level. `kept` (reading, wander) is the share of each wander
    that is left from the reading before, and `prior` (well, state) the variance of each state.
    """
    states, wanders = design.shape[1], kept.shape[1]
    gain, sharpness = np.empty_like(design), np.empty(len(design), np.float32)
    covariance, link = np.empty((states, states)), np.empty(states)
    for well in range(len(starts) - 1):
        covariance[:] = np.diag(prior[well])
        for reading in range(starts[well], starts[well + 1]):
            for wander in range(wanders):
                share = kept[reading, wander]
                for state in range(states):
                    covariance[wander, state] *= share
                    covariance[state, wander] *= share
                covariance[wander, wander] += prior[well, wander] * (1 - share * share)
            link[:] = 0
            for other in range(states):
                value = design[reading, other]
                for state in range(states):
                    link[state] += covariance[other, state] * value
            variance = noise[reading]
            for state in range(states):
                variance += link[state] * design[reading, state]
            for other in range(states):
                step = link[other] / variance
                gain[reading, other] = step
                for state in range(states):
                    covariance[other, state] -= step * link[state]
            sharpness[reading] = 1 / np.sqrt(variance)
    return gain, sharpness


@compiled
def whiten(
    starts: np.ndarray,
    design: np.ndarray,
    kept: np.ndarray,
    gain: np.ndarray,
    sharpness: np.ndarray,
    column: np.ndarray,
    field: np.ndarray,
) -> np.ndarray:
    """The standardised surprises (reading, series) in `field` (well, column, series).

    A reading's level is the field's value at its `column`, plus the regression whose coefficients are the
    field's last columns.
    """
    states, wanders, series = design.shape[1], kept.shape[1], field.shape[2]
    white = np.empty((len(design), series), np.float32)
    mean, surprise = np.empty((series, states), np.float32), np.empty(series, np.float32)
    for well in range(len(starts) - 1):
        mean[:, :wanders] = 0
        mean[:, wanders:] = -field[well, wanders - states :].T
        for reading in range(starts[well], starts[well + 1]):
            # Separate loops over the series let the processor work on several at once.
            for one in range(series):
                for state in range(wanders):
                    mean[one, state] *= kept[reading, state]
            for one in range(series):
                expected = np.float32(0)
                for state in range(states):
                    expected += design[reading, state] * mean[one, state]
                surprise[one] = field[well, column[reading], one] - expected
            for one in range(series):
                value = surprise[one]
                for state in range(states):
                    mean[one, state] += gain[reading, state] * value
                white[reading, one] = value * sharpness[reading]
    return white


@compiled
def weigh(
    starts: np.ndarray,
    design: np.ndarray,
    kept: np.ndarray,
    gain: np.ndarray,
    sharpness: np.ndarray,
    column: np.ndarray,
    white: np.ndarray,
    columns: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The transpose of `whiten`. It also leaves each reading's weight in `white`.

    The second array (well, wander, series) is the weights' quadratic form with each wander's correlation.
    """
    states, wanders, series = design.shape[1], kept.shape[1], white.shape[1]
    field = np.zeros((len(starts) - 1, columns, series), np.float32)
    power = np.zeros((len(starts) - 1, wanders, series), np.float32)
    later, weight = np.empty((series, states), np.float32), np.empty(series, np.float32)
    for well in range(len(starts) - 1):
        later[:] = 0
        for reading in range(starts[well + 1] - 1, starts[well] - 1, -1):
            for one in range(series):
                explained = np.float32(0)
                for state in range(states):
                    explained += gain[reading, state] * later[one, state]
                weight[one] = white[reading, one] * sharpness[reading] - explained
            for one in range(series):
                value = weight[one]
                for state in range(states):
                    later[one, state] += design[reading, state] * value
                white[reading, one] = value
                field[well, column[reading], one] += value
            for state in range(wanders):
                for one in range(series):
                    power[well, state, one] += weight[one] * (2 * later[one, state] - weight[one])
                    later[one, state] *= kept[reading, state]
        field[well, wanders - states :] = later[:, wanders:].T
    return field, power


@compiled
def carry(values: np.ndarray, kept: float) -> np.ndarray:
    """Each month of `values` (place, month, series) plus the share `kept` of the month before, in turn."""
    carried = values.copy()
    for place in range(values.shape[0]):
        for month in range(1, values.shape[1]):
            for one in range(values.shape[2]):
                carried[place, month, one] += np.float32(kept) * carried[place, month - 1, one]
    return carried
