"""The fitted forecaster, which the chain gives and users keep."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from phreatic.errors import InputError
from phreatic.evaluation.distribution import Distribution
from phreatic.files.stored import Stored
from phreatic.forecast.inputs.assembly import PanelPlan
from phreatic.forecast.sameness import RecentInputs
from phreatic.forecast.step5_score import Hindcast
from phreatic.forecast.step6_issue import ForecastEnsemble, IssuedForecast
from phreatic.weather.record import Weather
from phreatic.wells.observations import Wells
from phreatic.wells.resample import WeeklyMeans
from phreatic.wells.weekly import screened_weeks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLEND = "blend"


@dataclass(frozen=True, eq=False, repr=False)
class FittedForecaster(Stored):
    """Models fitted on all readings, and how they did in the test period, which they had not then seen."""

    scores: pd.DataFrame
    """By `model`, `test` and `horizon`. Read `skill` in the rows of the blend and the test period first."""
    hindcasts: dict[str, Hindcast]
    """Each model's forecasts of the test period, and the blend's."""
    wells: pd.DataFrame
    """Each well's `status`, with the `reason` where it is set aside."""
    graph: pd.DataFrame
    """Each well's neighbours."""
    shap: pd.DataFrame
    """What moved a sample of the first week's forecasts."""
    search: pd.DataFrame
    """The settings that the networks tried."""
    losses: pd.DataFrame
    """The networks' loss in each epoch."""
    recent: RecentInputs
    """The last weeks that it was fitted on."""
    latest: IssuedForecast
    """The forecast from those."""
    settings: dict[str, Any]
    """As the config would hold them."""
    screen: bool
    """Whether readings are screened for faults."""
    plan: PanelPlan
    ensemble: ForecastEnsemble

    @property
    def hindcast(self) -> pd.DataFrame:
        """The blend's forecasts of the test period, beside the heads that were then read."""
        return self.hindcasts[BLEND].to_frame()

    @property
    def well_scores(self) -> pd.DataFrame:
        """The blend's test scores by well and horizon."""
        return self.hindcasts[BLEND].well_scores()

    def forecast(self, wells: Any = None, weather: Any = None) -> Distribution:
        """The weekly mean heads after the last reading. Nothing is refitted.

        Without arguments, the readings are those of the fit. Otherwise give the whole record with its new
        readings and wells, and the weather up to them, in any form that `Forecaster.fit` takes.
        """
        return self._issued(wells, weather).heads

    def forecast_table(self, wells: Any = None, weather: Any = None) -> pd.DataFrame:
        """The same as rows, with the flags of stale, short and low wells: the workflow's forecast.csv."""
        return self._issued(wells, weather).table.copy()

    def issue(self, weekly: WeeklyMeans, weather: Weather | None) -> IssuedForecast:
        """The forecast from readings that are already screened and averaged."""
        panel = self.plan.panel(weekly, weather)
        self.recent.require_same(panel)
        return self.ensemble.issue(panel)

    def plot(self, well: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw one well's recent heads and its forecast; by default the first well's."""
        from matplotlib.dates import ConciseDateFormatter  # slow to load

        well = self.recent.heads_m.columns[0] if well is None else well
        ax = self.latest.heads.plot(well, ax)
        ax.plot(self.recent.heads_m[well].dropna(), ".-", color="black", lw=0.6, ms=2, label="read")
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
        ax.legend(frameon=False)
        return ax

    def __repr__(self) -> str:
        weeks, horizon = self.hindcasts[BLEND].weeks, self.plan.horizon
        scores = self.scores.query("test == 'test' and model == @BLEND")
        shown = scores[scores["horizon"].isin([1, 4, horizon])].set_index("horizon")
        place = f"{len(ids):,} wells" if len(ids := self.recent.heads_m.columns) > 1 else ids[0]
        last = self.recent.heads_m.index[-1]
        return (
            f"<FittedForecaster of {place}, read until the week of {last:%Y-%m-%d}>\n"
            f"Blend of {', '.join(self.ensemble.models)}.\n"
            f"Test in the weeks of {weeks[1]:%Y-%m-%d} to {weeks[-1]:%Y-%m-%d}, by weeks ahead:\n"
            f"{shown[['skill', 'rmse_m', 'coverage']].round(3)}"
        )

    def _issued(self, wells: Any, weather: Any) -> IssuedForecast:
        if wells is None and weather is not None:
            raise InputError("New weather needs the readings too. Give both: forecast(wells, weather).")
        if wells is None:
            return self.latest
        wells = Wells.of(wells)
        weekly, _ = screened_weeks(wells.readings, wells.sites, self.screen)
        return self.issue(weekly, None if weather is None else Weather.of(weather))
