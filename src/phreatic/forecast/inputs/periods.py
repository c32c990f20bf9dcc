"""The chronological split into training, validation and test weeks."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.files.stored import Stored

MAX_VALIDATION_WEEKS = 260
MIN_TRAINING_WEEKS = 26
MIN_VALIDATION_WEEKS = 13


@dataclass(frozen=True)
class WeekSplit(Stored):
    """Week numbers at which validation and test begin, and of the first week after the test."""

    validation: int
    test: int
    end: int


def split_weeks(
    read: pd.DataFrame, test: tuple[date, date] | None, validation_share: float, horizon: int
) -> WeekSplit:
    """`read` tells which weeks (rows, by their Monday) have a reading at which well.

    A week that holds any day of the test period belongs to it. Without `test`, it is the last year,
    or the last fifth of a record under five years.
    """
    test = test or (read.index[-min(52, len(read) // 5 + 1)].date(), read.index[-1].date())
    first, last = (pd.Timestamp(day) for day in test)
    start = int(read.index.searchsorted(first - pd.Timedelta(days=6)))
    end = int(read.index.searchsorted(last, side="right"))
    wells_read = read.to_numpy().sum(axis=1)
    record = (
        f"the readings run from the week of {read.index[0]:%Y-%m-%d} to that of {read.index[-1]:%Y-%m-%d}"
    )
    if not wells_read[start:end].any():
        raise InputError(
            f"forecast.test: no reading from {test[0]} to {test[1]}; {record}. Choose days within them."
        )
    so_far = wells_read[:start].cumsum()
    validation = int(np.searchsorted(so_far, (1 - validation_share) * so_far.max(initial=0), side="right"))
    validation = max(validation, start - MAX_VALIDATION_WEEKS, MIN_TRAINING_WEEKS + horizon)
    validation = min(validation, start - MIN_VALIDATION_WEEKS - horizon)
    if validation < MIN_TRAINING_WEEKS + horizon:
        needed = MIN_TRAINING_WEEKS + MIN_VALIDATION_WEEKS + 2 * horizon
        raise InputError(
            f"forecast.test: the {start} weeks before {test[0]} are too few to train and validate on; "
            f"{record}. A horizon of {horizon} weeks needs {needed} or more. Start the test later."
        )
    return WeekSplit(validation, start, end)
