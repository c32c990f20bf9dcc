"""Periods in words."""

from typing import Any

import pandas as pd


def span(dates: Any, spelling: str = "%Y-%m") -> str:
    return " to ".join(pd.Timestamp(date).strftime(spelling) for date in (dates.min(), dates.max()))
