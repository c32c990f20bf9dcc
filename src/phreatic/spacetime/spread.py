"""How much each well moves: the unit in which the model compares wells."""

import numpy as np
from scipy.special import digamma

from phreatic.interpolation.distance import nearest
from phreatic.spacetime import terms
from phreatic.spacetime.readings import Readings

WINDOW_MONTHS = 60
# A window's weight is half of a fully read one's when it holds this many readings after its first.
HALF_WEIGHT_READINGS = 3
NEIGHBOURS, NEIGHBOURS_WEIGHT = 6, 0.1
# The variance of the logarithm of a well's variance from one window to the next, until wells show their own.
LOG_VARIANCE, LOG_VARIANCE_WINDOWS = 0.4, 10
RESPONSE_MONTHS = 8
LEAST_VARIANCE_M2 = 1e-6


def well_spreads_m(readings: Readings, points: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Each well's movement against that which the terms' total `variances` would give in the same months.

    Wells are compared within windows of five years, so that one read in a drought alone is not taken for a
    livelier well than one read before it. A well with few readings leans on its neighbours.
    """
    window = (readings.month.max() - readings.month) // WINDOW_MONTHS
    covariance = _covariance(variances)
    logs, weights = np.zeros((2, window.max() + 1, readings.wells))
    for number in np.unique(window):
        rows = window == number
        read, level_m = np.zeros((2, readings.wells, WINDOW_MONTHS))
        cells = readings.well[rows], readings.month[rows] - readings.month[rows].min()
        read[cells], level_m[cells] = 1, readings.change_m[rows]
        count = read.sum(axis=1).clip(1)
        expected = read @ covariance.diagonal() - ((read @ covariance) * read).sum(axis=1) / count
        found_m2 = (level_m**2).sum(axis=1) - level_m.sum(axis=1) ** 2 / count
        logs[number] = np.log(found_m2.clip(LEAST_VARIANCE_M2) / expected.clip(1e-9))
        # The logarithm of a variance from few readings is too low on average, by this much.
        half_freedom = (count - 1).clip(1) / 2
        logs[number] += np.log(half_freedom) - digamma(half_freedom)
        weights[number] = (count - 1) / (count - 1 + HALF_WEIGHT_READINGS)
    weight, informed = weights.sum(axis=0), np.flatnonzero(weights.any(axis=0))
    if not len(informed):
        return np.ones(readings.wells)
    neighbours = informed[nearest(points, points[informed], NEIGHBOURS + 1)[1]]
    closeness = weight[neighbours] * (neighbours != np.arange(readings.wells)[:, None]) + 1e-9
    of_well = np.zeros(readings.wells)
    for _ in range(30):  # the effects of windows and of wells, in turn
        of_window = ((logs - of_well) * weights).sum(axis=1) / weights.sum(axis=1).clip(1e-9)
        around = np.average(of_well[neighbours], axis=1, weights=closeness)
        of_well = ((logs - of_window[:, None]) * weights).sum(axis=0) + NEIGHBOURS_WEIGHT * around
        of_well /= weight + NEIGHBOURS_WEIGHT
    squares = (weights * (logs - of_window[:, None] - of_well) ** 2).sum(axis=0)
    further = np.count_nonzero(weights, axis=0) - 1
    # Wells that were read in several windows show how far one window can mislead.
    log_variance = (squares[further > 0].sum() + LOG_VARIANCE_WINDOWS * LOG_VARIANCE) / (
        further.clip(0).sum() + LOG_VARIANCE_WINDOWS
    )
    # A spread in doubt is larger on average than its most likely value.
    # With no readings of its own, it is as doubtful as wells differ from their neighbours.
    between_wells = np.average((of_well - around) ** 2, weights=weight) + LOG_VARIANCE
    doubt = (
        (weight * log_variance + NEIGHBOURS_WEIGHT**2 * between_wells) / (weight + NEIGHBOURS_WEIGHT) ** 2 / 2
    )
    return np.exp((of_well + np.average(of_window, weights=weights.sum(axis=1)) + doubt) / 2)


def _covariance(variances: np.ndarray) -> np.ndarray:
    """Of a level over one window."""
    month = np.arange(WINDOW_MONTHS)
    calendar = terms.calendar_regressors(month, month.mean())[:, 1:]
    covariance = (calendar * variances[list(terms.CALENDAR.values())[1:]]) @ calendar.T
    responses = variances[terms.RESPONSE :].sum() * np.exp(-np.abs(month[:, None] - month) / RESPONSE_MONTHS)
    return covariance + responses + terms.covariance(variances, month, month)
