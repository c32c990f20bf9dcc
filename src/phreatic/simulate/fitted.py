"""A fitted simulator, which can be saved and asked about any drivers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from phreatic.errors import InputError
from phreatic.evaluation.distribution import Distribution
from phreatic.files.stored import Stored
from phreatic.simulate.answers import Answers
from phreatic.simulate.products import Attribution, Droughts, Outlook, OutlookHindcast, ScenarioChange
from phreatic.simulate.step1_records import Network, dates_of
from phreatic.simulate.step3_validate import WellFit, score_table
from phreatic.tables.cells import match_ids
from phreatic.tables.layout import listed
from phreatic.weather.record import Weather

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class FittedSimulator(Stored):
    """Holds its readings and weather, so a saved model answers every question by itself."""

    network: Network
    fits: list[WellFit]
    wells: np.ndarray
    """The positions of the wells that it answers for."""
    outlook_months: int = 6
    seed: int = 0

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each well: its status, and how a fit to its earlier years did in its later ones."""
        return score_table(self.network, self.fits).iloc[self.wells].reset_index(drop=True)

    @property
    def weather(self) -> Weather:
        return self.network.weather

    @property
    def effects(self) -> dict[str, str]:
        """What each predictor does to heads, as stated or as the readings decided."""
        used = {name: effect for fit in self.fits for name, effect in fit.fit.ensemble.effects.items()}
        return {name: used[name] for name in self.weather.predictors if name in used}

    def sel(self, wells: Any) -> Self:
        """Answer only for one well or a list of them. The others still help to fill their gaps."""
        wanted = pd.Index([wells] if isinstance(wells, str | int) else list(wells)).astype("str")
        if (at := match_ids(wanted, self.network.ids)).min(initial=0) < 0 or not len(at):
            raise InputError(
                f"There is no well {listed(wanted[at < 0])}. The wells are {listed(self.network.ids)}."
            )
        return replace(self, wells=at)

    def simulate(self, weather: Any = None) -> Distribution:
        """Daily heads from the drivers alone, on the days of `weather`; by default the recorded weather.

        The record supplies the days before `weather`, and any variable that it lacks.
        """
        return self.answers.heads(None if weather is None else self._at_wells(weather))

    def fill(self) -> Distribution:
        """Daily heads given all readings, the neighbours' too: gaps filled, and the record extended."""
        return self.answers.filled()

    def attribute(self) -> Attribution:
        """Each driver's share of the head, and recharge."""
        return self.answers.attribution()

    def droughts(self) -> Droughts:
        """The Standardised Groundwater Index of the filled record, its droughts, and the latest status."""
        return self.answers.droughts()

    def outlook(self, months: int | None = None) -> Outlook:
        """Mean heads of the coming months, from the latest readings and each earlier year's weather."""
        return self.answers.outlook(self._months(months))

    def hindcast(self, months: int | None = None) -> OutlookHindcast:
        """The outlook's record in each well's test years, beside climatology and damped persistence."""
        return self.answers.hindcast(self._months(months))

    def scenario(self, weather: Any = None, start: Any = None, **changes: float) -> ScenarioChange:
        """The change from the baseline under `changes`, such as `precipitation=0.8` or `warming_c=2`.

        Or give another `weather`, or a list of them, such as projections. Changes begin on `start`.
        """
        given = [] if weather is None else weather if isinstance(weather, list | tuple) else [weather]
        if not given and not changes:
            raise InputError("A scenario needs a change, such as precipitation=0.8, or another weather.")
        weathers = [self._at_wells(one) for one in given] or [self.weather]
        scaled = [one.scaled(start=start, **changes) for one in weathers]
        return self.answers.scenario(scaled, None if start is None else pd.Timestamp(str(start)))

    def plot(self, well: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw one well's readings and its heads from the drivers alone; by default the first well's."""
        one = replace(self, wells=self.wells[:1]) if well is None else self.sel(well)
        ax, record = one.simulate().plot(ax=ax), self.network.records[one.wells[0]]
        ax.plot(
            dates_of(record.day),
            record.head_m,
            "k.",
            markersize=1 if len(record.day) > 500 else 3,
            label="readings",
        )
        ax.legend(frameon=False, ncols=3)
        return ax

    def __repr__(self) -> str:
        scores, days, count = self.scores, self.weather.days, len(self.wells)
        lines = [
            f"Simulator of {count:,} well{'s' * (count != 1)}, {days[0]:%Y-%m-%d} to {days[-1]:%Y-%m-%d}",
            ", ".join(f"{status}: {wells:,}" for status, wells in scores["status"].value_counts().items()),
        ]
        if scores["nse"].notna().any():
            nse, usual = scores["nse"].median(), scores["climatology_nse"].median()
            lines.append(
                f"median NSE in later years that the fit did not see: {nse:.2f} (climatology: {usual:.2f})"
            )
        said = {
            "raises": "raises heads",
            "lowers": "lowers heads",
            "pumping": "lowers heads as pumping, in proportion",
            "basin_pumping": "lowers heads as a basin's pumping, whose effect levels off",
        }
        return "\n  ".join(lines + [f"{name} {said[effect]}" for name, effect in self.effects.items()])

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.network, self.fits, self.wells, self.seed)

    def _months(self, months: int | None) -> int:
        if months is not None and months not in range(1, 13):
            raise InputError(f"months is {months!r}. Give a whole number from 1 to 12.")
        return int(months or self.outlook_months)

    def _at_wells(self, given: Any) -> Weather:
        weather = Weather.of(given)
        if not weather.variables.keys() & self.weather.variables.keys():
            raise InputError(
                f"This weather has {listed(weather.variables)}, and the model was fitted to "
                f"{listed(self.weather.variables)}. Give at least one of those."
            )
        return (
            weather
            if weather.well_station.index.equals(self.network.ids)
            else weather.for_wells(self.network.sites)
        )
