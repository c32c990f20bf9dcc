"""A saved model holds for the quantities that it was trained on, in the units that they then had."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.files.stored import Stored
from phreatic.forecast.inputs.panel import Panel

WEEKS = 78
MIN_CHANGES = 20
MAX_RATIO = 1.8
RETRAIN = "Restore them, or retrain with the forecast target."


@dataclass(frozen=True, eq=False, repr=False)
class RecentInputs(Stored):
    """The last weeks of a panel, as tables by week and well."""

    heads_m: pd.DataFrame
    weather: dict[str, pd.DataFrame]
    """Each variable's weekly mean; NaN where days were missing."""

    @classmethod
    def of(cls, panel: Panel, last: pd.Timestamp | None = None) -> Self:
        stop = len(panel.weeks) if last is None else panel.weeks.searchsorted(last, side="right")
        rows, weather = slice(max(stop - WEEKS, 0), stop), {}
        for variable, missing_days in panel.missing_days.items():
            means = next(
                x for key, x in panel.drivers.items() if key.variable == variable and key.in_sequence
            )
            means = np.where(missing_days[rows] > 0, np.nan, means[rows])[:, panel.station]
            weather[variable] = pd.DataFrame(means, panel.weeks[rows], panel.wells)
        return cls(pd.DataFrame(panel.weekly.read_m.values[rows], panel.weeks[rows], panel.wells), weather)

    def require_same(self, panel: Panel) -> None:
        """New weeks, new wells and a new datum are welcome. Other variables or units are not."""
        if lacking := self.weather.keys() - panel.missing_days.keys():
            raise InputError(
                f"The saved model needs {', '.join(sorted(lacking))}, which the inputs no longer hold. "
                + RETRAIN
            )
        if added := panel.missing_days.keys() - self.weather.keys():
            raise InputError(
                f"The saved model was trained without {', '.join(sorted(added))}. Leave that out, or retrain "
                "with the forecast target."
            )
        now = self.of(panel, self.heads_m.index[-1])
        pairs = {"heads": (self.heads_m, now.heads_m)}
        pairs |= {f"values of {name}": (table, now.weather[name]) for name, table in self.weather.items()}
        for name, (before, after) in pairs.items():
            ratios = (
                (after.ffill().diff() / before.ffill().diff())
                .where(after.notna() & before.notna())
                .to_numpy()
            )
            ratios = ratios[np.isfinite(ratios)]
            if len(ratios) >= MIN_CHANGES and not 1 / MAX_RATIO < (ratio := np.median(ratios)) < MAX_RATIO:
                raise InputError(
                    f"The {name} are not those that the saved model was trained on: in the same weeks they "
                    f"now change {ratio:.2g} times as much, as with another unit or source. {RETRAIN}"
                )
