"""The rows of trends.csv, under one standard: a change is clear if its interval leaves out zero."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

# A measured trend stands for the whole period if it covers this share of the model's months.
SPANNING_SHARE = 0.8
OF_LEVELS = ("measured_level", "level")
M_PER_YEAR_PER_MM_PER_MONTH = 12 / 1000


@dataclass(frozen=True)
class Trend:
    area: str
    quantity: str
    first: pd.Period
    last: pd.Period
    rate: float
    """Metres a year for a level, and millimetres of water a year for storage."""
    lower: float
    upper: float
    row: pd.Series

    @property
    def is_clear(self) -> bool:
        return self.lower * self.upper > 0

    @property
    def verb(self) -> str:
        return "fell" if self.rate < 0 else "rose"

    @property
    def years(self) -> float:
        return (self.last - self.first).n / 12

    @property
    def period(self) -> str:
        return f"from {self.first.year} to {self.last.year}"

    @property
    def aquifer(self) -> str:
        """Empty where the study has one."""
        return self.row["aquifer"] if pd.notna(self.row.get("aquifer")) else ""

    @property
    def is_regional(self) -> bool:
        return self.area == ("region" + f" ({self.aquifer})" * bool(self.aquifer))


def trends_of(table: pd.DataFrame | None) -> list[Trend]:
    """Those that have a value."""
    trends = []
    for _, row in table.dropna(subset="trend_mm_per_month").iterrows() if table is not None else ():
        per_year = M_PER_YEAR_PER_MM_PER_MONTH if row["quantity"] in OF_LEVELS else 12
        rates = per_year * np.array([row[f"{end}_mm_per_month"] for end in ("trend", "lower", "upper")])
        first, last = (pd.Period(row[end], "M") for end in ("first_month", "last_month"))
        trends.append(Trend(row["area"], row["quantity"], first, last, rates[0], rates[1], rates[2], row))
    return trends


def in_order(measured: Trend | None, model: Trend | None) -> list[Trend]:
    """Readings lead where they span the model's years. Elsewhere a clear change leads an unclear one."""
    if not (measured and model):
        return [trend for trend in (measured, model) if trend]
    spans = measured.years >= SPANNING_SHARE * model.years
    return [measured, model] if spans or (measured.is_clear and not model.is_clear) else [model, measured]
