"""The dates of a pandas table."""

import numpy as np
import pandas as pd

from phreatic.errors import InputError


def dated(table: pd.DataFrame, what: str) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's time on the local clock, from a `date` column or the index, and the other columns."""
    if table.index.nlevels > 1 or table.index.name == "well_id":
        table = table.reset_index()
    column = next((name for name in table if str(name).lower() in ("date", "time", "datetime")), None)
    dates = table.index if column is None else pd.Index(table[column])
    if isinstance(dates, pd.PeriodIndex):
        dates = dates.to_timestamp()
    try:
        # Text in any other order may have the day or the month first.
        times = pd.to_datetime(dates.astype("str") if dates.dtype.kind != "M" else dates, format="ISO8601")
        if dates.dtype.kind in "iuf":
            raise ValueError
    except ValueError:
        raise InputError(
            f"{what} needs dates in its index or in a date column. Convert them with pandas.to_datetime."
        ) from None
    others = table.drop(columns=[] if column is None else [column]).reset_index(drop=True)
    return times.tz_localize(None).to_numpy("M8[s]"), others
